// Handrail for Pi: forwards each event to the program and applies its reply.

import { consult, maskAttachment } from '../binary.js'
import { registerCommand } from './command.js'
import { StatusLine, tell } from './display.js'

/** @import { Reply } from '../binary.js' */
/** @import { Api, Context, SettleEvent } from './host.js' */

/** @typedef {{role: string, output?: string}} Message */

const ATTACHED_FILES = /<file name="[^]*<\/file>/

/** @param {Api} pi */
export default function handrail(pi) {
  const guard = new Guard(pi)
  registerCommand(pi, guard.status)
  pi.on('session_start', guard.start.bind(guard))
  pi.on('input', guard.input.bind(guard))
  pi.on('context', guard.context.bind(guard))
  pi.on('session_before_compact', guard.compaction.bind(guard))
  pi.on('session_before_tree', guard.branchSummary.bind(guard))
  pi.on('tool_call', guard.call.bind(guard))
  pi.on('tool_result', guard.result.bind(guard))
  pi.on('agent_before_settle', guard.turnEnd.bind(guard))
}

class Guard {
  status = new StatusLine()
  /** The guard itself is ending the run, so it must not ask for more work. */
  #ending = false
  /** @type {Map<string, {text: string, isWithheld: boolean}>} The masked output of each `!` command, by the original. */
  #outputs = new Map()
  #pi

  /** @param {Api} pi */
  constructor(pi) {
    this.#pi = pi
  }

  /**
   * @param {{type: string}} event
   * @param {Context} ctx
   */
  async start(event, ctx) {
    await Promise.all([this.#consult(event, ctx), this.status.refresh(ctx)])
  }

  /**
   * @param {{type: string, text: string, source: string, streamingBehavior?: string}} event
   * @param {Context} ctx
   */
  async input({ type, text, source, streamingBehavior }, ctx) {
    const [reply] = await Promise.all([this.#consult({ type, text, source }, ctx), this.status.refresh(ctx)])
    if (!reply.unchecked && (await refused(reply, ctx))) return { action: 'handled' }
    if (reply.action === 'warn') this.#advise(reply, streamingBehavior ? 'steer' : 'nextTurn')

    // What the person typed stays as it is.
    const attached = ATTACHED_FILES.exec(text)?.[0]
    if (!attached) return undefined
    const masked = await maskAttachment('pi', ctx.cwd, attached)
    return { action: 'transform', text: text.replace(attached, () => masked.text) }
  }

  /**
   * The output of the person's `!` commands passes no other event on its way to the model.
   * @param {{messages: Message[]}} event
   * @param {Context} ctx
   */
  async context({ messages }, ctx) {
    const masked = await this.#maskAll(messages, ctx)
    return masked.some((message, index) => message !== messages[index]) ? { messages: masked } : undefined
  }

  /**
   * A request for a summary passes no `context` event.
   * @param {{preparation: {messagesToSummarize: Message[], turnPrefixMessages: Message[]}}} event
   * @param {Context} ctx
   */
  async compaction({ preparation }, ctx) {
    preparation.messagesToSummarize = await this.#maskAll(preparation.messagesToSummarize, ctx)
    preparation.turnPrefixMessages = await this.#maskAll(preparation.turnPrefixMessages, ctx)
  }

  /**
   * Pi summarises the very list that it shows here, so the list is changed in place.
   * @param {{preparation: {entriesToSummarize: {message?: Message}[]}}} event
   * @param {Context} ctx
   */
  async branchSummary({ preparation: { entriesToSummarize: entries } }, ctx) {
    for (const [index, entry] of entries.entries()) {
      if (entry.message) entries[index] = { ...entry, message: await this.#mask(entry.message, ctx) }
    }
  }

  /**
   * @param {{type: string}} event
   * @param {Context} ctx
   */
  async call(event, ctx) {
    const reply = await this.#consult(event, ctx, ctx.signal)
    this.#ending = reply.endTurn === true
    if (await refused(reply, ctx)) return { block: true, reason: reply.toAgent, terminate: this.#ending }
    if (reply.action === 'warn') this.#advise(reply, 'steer')
    return undefined
  }

  /**
   * Pi passes the original result on if this throws, and keeps a cancelled call's output.
   * @param {{type: string}} event
   * @param {Context} ctx
   */
  async result(event, ctx) {
    const reply = await this.#consult(event, ctx)
    if (reply.action === 'block') {
      return { content: [{ type: 'text', text: reply.toAgent }], details: {}, isError: true }
    }
    this.#advise(reply, 'steer')
    return reply.replacement
  }

  /**
   * @param {SettleEvent} event
   * @param {Context} ctx
   */
  async turnEnd({ type, outcome, entries, context }, ctx) {
    const ending = this.#ending
    this.#ending = false
    if (ending || outcome !== 'completed') return undefined
    const message = context.contextMessages.findLast(({ role }) => role === 'assistant')
    const reply = await this.#consult({ type, message }, ctx)
    if (reply.unchecked || !reply.toAgent) return undefined
    const added = { entries: [...entries, { type: 'custom_message', ...note(reply.toAgent) }] }
    return reply.action === 'block' ? { ...added, continue: true } : added
  }

  /**
   * @param {{type: string} & Record<string, unknown>} payload
   * @param {Context} ctx
   * @param {AbortSignal} [signal]
   */
  async #consult(payload, ctx, signal) {
    const describe = () => ({
      event: payload.type,
      payload,
      ctx: { cwd: ctx.cwd, hasUI: ctx.hasUI, sessionId: ctx.sessionManager.getSessionId() },
    })
    const reply = await consult('pi', describe, signal)
    bestEffort(() => {
      if (reply.toUser && reply.action !== 'confirm') tell(ctx, reply.toUser, 'warning')
      if (reply.rule) this.status.report(ctx, `${reply.action ?? 'noted'} ${reply.rule}`)
      else if (reply.replacement) this.status.report(ctx, 'masked a secret')
    })
    return reply
  }

  /**
   * @param {Message[]} messages
   * @param {Context} ctx
   */
  async #maskAll(messages, ctx) {
    const masked = []
    for (const message of messages) masked.push(await this.#mask(message, ctx))
    return masked
  }

  /**
   * The message itself, or a masked copy if it is a `!` command that printed a secret.
   * @param {Message} message
   * @param {Context} ctx
   */
  async #mask(message, ctx) {
    const { role, output } = message
    if (role !== 'bashExecution' || !output) return message
    const masked = this.#outputs.get(output) ?? (await maskAttachment('pi', ctx.cwd, output))
    // A check that has failed is tried again for the next request.
    if (!masked.isWithheld) this.#outputs.set(output, masked)
    return masked.text === output ? message : { ...message, output: masked.text }
  }

  /**
   * @param {Reply} reply
   * @param {'steer' | 'nextTurn'} deliverAs
   */
  #advise({ toAgent }, deliverAs) {
    if (toAgent) bestEffort(() => this.#pi.sendMessage(note(toAgent), { deliverAs }))
  }
}

/**
 * Whether the event is stopped, once the person has answered any question. Only a yes is a yes.
 * @param {Reply} reply
 * @param {Context} ctx
 */
async function refused({ action, toUser = '' }, ctx) {
  if (action !== 'confirm') return action === 'block'
  return !(await ctx.ui.confirm('Handrail', toUser, { signal: ctx.signal }).catch(() => false))
}

/** @param {string} content */
function note(content) {
  return { customType: 'handrail', content, display: true }
}

/**
 * Pi's handles throw once their session is replaced, and a lost notice must not cost a redaction.
 * @param {() => void} show
 */
function bestEffort(show) {
  try {
    show()
  } catch {
    // Nobody is left to tell.
  }
}
