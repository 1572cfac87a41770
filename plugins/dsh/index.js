// Handrail for DeepSeek Harness: forwards each event to the program and applies its reply.

import { randomUUID } from 'node:crypto'
import { existsSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { consult } from '../binary.js'
import { serveSettings } from './settings.js'

/** @import { Reply } from '../binary.js' */
/** @import * as Dsh from './host.js' */

export const name = 'handrail'
export const inject = ['tools']

/**
 * @param {Dsh.Context} ctx
 * @param {Dsh.Section} [row]
 */
export function apply(ctx, row) {
  const guard = new Guard(ctx, serveSettings(ctx, row ?? {}))
  superviseCommands()
  // A listener that decides skips those behind it, so these go first.
  const first = { prepend: true }
  ctx.on('agent/session-start', guard.start.bind(guard))
  ctx.on('agent/pre-step', guard.input.bind(guard), first)
  ctx.on('tools/pre-execute', guard.call.bind(guard), first)
  ctx.on('tools/post-execute', guard.result.bind(guard), first)
  ctx.on('agent/turn-stopping', guard.turnEnd.bind(guard))
}

/** Has the shell tool's bash read the script that `handrail install` wrote, which leads to `handrail run`. */
function superviseCommands() {
  const script = fileURLToPath(new URL('../../../../handrail/shell/bash', import.meta.url))
  // The script reads the `BASH_ENV` that was set when it was written.
  if (existsSync(script)) process.env.BASH_ENV = script
}

class Guard {
  /** @type {WeakMap<Dsh.Exec, Reply>} The reply to each call, until its result arrives. */
  #replies = new WeakMap()
  /** @type {WeakMap<Dsh.Agent, string>} Why an agent's turn is to end before its next step. */
  #ending = new WeakMap()
  /** A question found nobody to answer it, as in the headless profile. */
  #unattended = false
  #ctx
  #settings

  /**
   * @param {Dsh.Context} ctx
   * @param {() => Dsh.Section[]} settings
   */
  constructor(ctx, settings) {
    this.#ctx = ctx
    this.#settings = settings
  }

  /** @param {{agent: Dsh.Agent}} event */
  async start({ agent }) {
    await this.#consult('agent/session-start', () => ({ agent: describeAgent(agent) }))
  }

  /**
   * @param {Dsh.Step} step
   * @param {() => Promise<Dsh.StepDecision>} next
   */
  async input({ agent, messages, signal }, next) {
    const ending = this.#ending.get(agent)
    this.#ending.delete(agent)
    if (!messages.some(({ source }) => source.kind === 'user')) {
      if (ending) throw new Error(ending)
      return next()
    }
    const reply = await this.#consult(
      'agent/pre-step',
      () => ({ agent: describeAgent(agent), messages }),
      signal,
    )
    if (reply.unchecked) return next()
    // A `reject` carries no reason, while an error is shown to the person.
    if (reply.action === 'block') throw new Error(reply.toUser ?? reply.toAgent)
    const decision = await next()
    if (decision.kind === 'reject' || !reply.toAgent) return decision
    return { ...decision, messages: [...decision.messages, note(reply.toAgent)] }
  }

  /**
   * @param {Dsh.Exec} exec
   * @param {() => Promise<Dsh.CallDecision>} next
   * @returns {Promise<Dsh.CallDecision>}
   */
  async call(exec, next) {
    const reply = await this.#judge(exec)
    this.#replies.set(exec, reply)
    if (reply.endTurn && exec.agent) this.#endTurn(exec, exec.agent, reply.toUser ?? `${reply.toAgent}`)
    return reply.action === 'block' ? { kind: 'deny', reason: reply.toAgent } : next()
  }

  /**
   * @param {Dsh.Exec} exec
   * @param {Dsh.Result} original
   * @param {() => Promise<Dsh.ResultDecision>} next
   * @returns {Promise<Dsh.ResultDecision>}
   */
  async result(exec, original, next) {
    const decision = await next()
    const call = this.#replies.get(exec)
    if (call?.action === 'block') return decision

    const result = decided(original, decision)
    // Not cancellable: a cancelled call's partial output is stored too.
    const reply = await this.#consult('tools/post-execute', () => ({ exec: this.#describe(exec), result }))
    if (reply.action === 'block') return { kind: 'block', feedback: [{ type: 'text', text: reply.toAgent }] }

    const notes = [call?.toAgent, reply.toAgent].flatMap((text) => (text ? [note(text)] : []))
    const additionalContexts = [...(decision.additionalContexts ?? []), ...notes]
    return { ...(reply.replacement ?? decision), additionalContexts }
  }

  /** @param {Dsh.Step} event */
  async turnEnd({ agent, signal }) {
    const describe = () => ({
      agent: describeAgent(agent),
      message: agent.session.events.findLast(({ type }) => type === 'assistant/message')?.data.message,
    })
    const reply = await this.#consult('agent/turn-stopping', describe, signal)
    if (reply.unchecked || !reply.toAgent) return
    if (reply.action === 'block') agent.steer(note(reply.toAgent))
  }

  /**
   * dsh shows nothing for a cancelled turn, so the turn's next step fails with the reason instead.
   * @param {Dsh.Exec} exec
   * @param {Dsh.Agent} agent
   * @param {string} reason
   */
  #endTurn(exec, agent, reason) {
    // A script that calls on after a refusal might never reach the next step.
    if (exec.parent && this.#ending.has(agent)) agent.cancel({ kind: 'hook', reason })
    this.#ending.set(agent, reason)
  }

  /**
   * The reply to a call, after the person has answered any question.
   * @param {Dsh.Exec} exec
   * @returns {Promise<Reply>}
   */
  async #judge(exec) {
    const { agent, callId, name: toolName, signal } = exec
    const approval = this.#unattended ? undefined : this.#ctx.get('approval')
    const describe = () => ({
      ...this.#describe(exec),
      policy: agent && approval?.effectivePolicy(agent.session),
    })
    const reply = await this.#consult('tools/pre-execute', describe, signal)
    if (reply.action !== 'confirm') return reply

    const answer =
      agent && (await approval?.request({ agent, toolName, callId, reason: reply.toUser, signal }))
    if (answer === 'allowed-once') return {}
    if (answer !== 'unavailable') return { ...reply, action: 'block' }
    this.#unattended = true
    return this.#judge(exec)
  }

  /** @param {Dsh.Exec} exec */
  #describe({ agent, callId, name, arguments: args }) {
    const properties = this.#ctx.tools.get(name, agent)?.parameters.properties
    const parameters = properties && Object.keys(properties)
    return { agent: agent && describeAgent(agent), callId, name, arguments: args, parameters }
  }

  /**
   * @param {string} event
   * @param {() => object} payload
   * @param {AbortSignal} [signal]
   */
  async #consult(event, payload, signal) {
    const reply = await consult(
      'dsh',
      () => ({ event, payload: payload(), settings: this.#settings() }),
      signal,
    )
    if (reply.toUser && reply.action !== 'confirm') console.error(reply.toUser)
    return reply
  }
}

/** @param {Dsh.Agent} agent */
function describeAgent({ id, session }) {
  return { id, session: { header: session.header } }
}

/**
 * The result as the other listeners left it.
 * @param {Dsh.Result} result
 * @param {Dsh.ResultDecision} decision
 * @returns {Dsh.Result}
 */
function decided({ isError, content, value }, decision) {
  if (decision.kind === 'block') return { isError: true, content: decision.feedback }
  return { isError, content: decision.content ?? content, value: decision.value ?? value }
}

/**
 * @param {string} text
 * @returns {Dsh.Message}
 */
function note(text) {
  const source = { kind: 'plugin', plugin: name }
  return { id: randomUUID(), role: 'user', content: [{ type: 'text', text }], source }
}
