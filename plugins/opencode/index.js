// Handrail for OpenCode: forwards each event to the program and applies its reply.

import { consult, maskAttachment } from '../binary.js'

/** @import { BusEvent, Call, Client, Part, Result } from './host.js' */

/** @param {{client: Client, directory: string}} host */
export async function Handrail({ client, directory }) {
  const guard = new Guard(client, directory)
  return {
    event: guard.event.bind(guard),
    'chat.message': guard.input.bind(guard),
    'tool.execute.before': guard.call.bind(guard),
    'tool.execute.after': guard.result.bind(guard),
    'experimental.chat.messages.transform': guard.failures.bind(guard),
    'experimental.text.complete': guard.said.bind(guard),
  }
}

/** What is remembered of a session between hooks. */
class Session {
  lastReply = ''
  /** @type {Map<string, string>} Warnings about calls, by call id, until their results arrive. */
  warnings = new Map()
  /** @type {Set<string | undefined>} The guard's own refusals, which come back as failed calls. */
  refusals = new Set()
  /** @type {Map<string, object>} The changes to each failed call that has been checked, by part id. */
  failures = new Map()
  /** @type {{parentID?: string} | undefined} */
  info
}

class Guard {
  /** @type {Map<string, Session>} */
  #sessions = new Map()
  #client
  #directory

  /**
   * @param {Client} client
   * @param {string} directory
   */
  constructor(client, directory) {
    this.#client = client
    this.#directory = directory
  }

  /** @param {{event: BusEvent}} input */
  async event({ event: { type, properties } }) {
    if (type === 'session.deleted') this.#sessions.delete(properties.sessionID)
    if (type !== 'session.created' && type !== 'session.idle') return
    const { sessionID } = properties
    await this.#consult(type, { sessionID }, { text: this.#session(sessionID).lastReply })
  }

  /**
   * @param {{sessionID: string}} input
   * @param {{text: string}} output
   */
  async said({ sessionID }, { text }) {
    this.#session(sessionID).lastReply = text
  }

  /**
   * @param {{sessionID: string}} input
   * @param {{parts: Part[]}} output
   */
  async input(input, { parts }) {
    const texts = parts.filter(({ type }) => type === 'text')
    // The host has put the content of each attached file into a part of its own.
    for (const part of texts) {
      if (!part.synthetic || !part.text) continue
      part.text = (await maskAttachment('opencode', this.#directory, part.text)).text
    }
    const reply = await this.#consult('chat.message', input, { parts: texts })
    if (reply.unchecked) return
    if (reply.action === 'block') throw new Error(reply.toAgent)
    const last = texts.at(-1)
    if (last) last.text = joined(last.text, reply.toAgent)
  }

  /**
   * @param {Call} input
   * @param {{args: unknown}} output
   */
  async call(input, output) {
    const session = this.#session(input.sessionID)
    const reply = await this.#consult('tool.execute.before', input, output)
    // Not awaited: the abort waits for this very call.
    if (reply.endTurn) this.#client.session.abort({ path: { id: input.sessionID } }).catch(() => {})
    if (reply.action === 'block') {
      session.refusals.add(reply.toAgent)
      throw new Error(reply.toAgent)
    }
    if (reply.toAgent) session.warnings.set(input.callID, reply.toAgent)
  }

  /**
   * @param {Call} input
   * @param {Result} output
   */
  async result(input, output) {
    const reply = await this.#consult('tool.execute.after', input, output)
    if (reply.action === 'block') {
      for (const field of Object.keys(output)) Reflect.deleteProperty(output, field)
      const text = reply.toAgent
      Object.assign(output, {
        title: 'Withheld',
        metadata: {},
        output: text,
        content: [{ type: 'text', text }],
      })
      return
    }
    Object.assign(output, reply.replacement)
    const advice = joined(this.#takeWarning(input), reply.toAgent)
    if (advice && output.content) output.content.push({ type: 'text', text: advice })
    else if (advice) output.output = joined(output.output, advice)
  }

  /**
   * A failed call skips the hook for results, so its error is checked on its way to the model.
   * @param {object} _input
   * @param {{messages: {parts: Part[]}[]}} output
   */
  async failures(_input, { messages }) {
    for (const part of messages.flatMap(({ parts }) => parts)) {
      if (part.state?.status === 'error') Object.assign(part.state, await this.#checkFailure(part))
    }
  }

  /** @param {Part} part */
  async #checkFailure({ id, sessionID, tool = '', callID = '', state }) {
    const { failures, refusals } = this.#session(sessionID)
    if (refusals.has(state?.error) || failures.has(id)) return failures.get(id)

    const call = { tool, sessionID, callID, args: state?.input }
    const reply = await this.#consult('tool.execute.after', call, {
      error: state?.error,
      metadata: state?.metadata,
    })
    const error = joined(reply.replacement?.error ?? state?.error, this.#takeWarning(call), reply.toAgent)
    const changes =
      reply.action === 'block' ? { error: reply.toAgent, metadata: {} } : { ...reply.replacement, error }
    if (!reply.unchecked) failures.set(id, changes)
    return changes
  }

  /** @param {Call} call */
  #takeWarning({ sessionID, callID }) {
    const { warnings } = this.#session(sessionID)
    const warning = warnings.get(callID)
    warnings.delete(callID)
    return warning
  }

  /** @param {string} id */
  #session(id) {
    const session = this.#sessions.get(id) ?? new Session()
    this.#sessions.set(id, session)
    return session
  }

  /**
   * @param {string} hook
   * @param {{sessionID: string}} input
   * @param {object} output
   */
  async #consult(hook, input, output) {
    const reply = await consult('opencode', async () => {
      const session = this.#session(input.sessionID)
      session.info ??= (await this.#client.session.get({ path: { id: input.sessionID } })).data
      return { hook, input, output, directory: this.#directory, parentID: session.info?.parentID }
    })
    if (reply.toUser) {
      this.#client.tui
        .showToast({ body: { title: 'Handrail', message: reply.toUser, variant: 'warning' } })
        .catch(() => {})
    }
    return reply
  }
}

/** @param {(string | undefined)[]} paragraphs */
function joined(...paragraphs) {
  return paragraphs.filter(Boolean).join('\n\n')
}
