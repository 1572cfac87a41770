// Handrail for Claude Code: masks the texts that no settings hook can change.

import { PROGRAM } from './program.js'

/** @import { Block, Engine, On } from './host.js' */

/** The output of a command that the person ran with `!` or `/`. */
const COMMAND_OUTPUT = /^\s*<(bash|local-command)-std(out|err)>/
/** The host's own notices, which hold nothing from a file. Sparing them saves a process for each. */
const NOTICES = /^(date|model|environment|.*_(delta|listing|reminder))$/

/** @param {On} on */
export function register(on) {
  on('prompt.attachment', async ($, event, next) => {
    if (!event.text || NOTICES.test(event.type)) return next(event)
    return next({ ...event, text: await masked($, event.text) })
  })
  on('session.append', async ($, event, next) => {
    const { message } = event
    if (message.type !== 'user' || !Array.isArray(message.content)) return next(event)
    const content = await Promise.all(message.content.map((block) => checked($, block)))
    const isSame = content.every((block, index) => block === message.content[index])
    return next(isSame ? event : { ...event, message: { ...message, content } })
  })
}

/**
 * @param {Engine} $
 * @param {Block} block
 * @returns {Promise<Block>}
 */
async function checked($, block) {
  if (block.type === 'tool_result' && block.is_error) {
    // The settings hook has judged this result, and has left its replacement to be fetched.
    const content = await ask($, { event: 'failed_result', tool_use_id: block.tool_use_id }).catch(
      () => undefined,
    )
    return content === undefined ? block : { ...block, content }
  }
  if (block.text && COMMAND_OUTPUT.test(block.text)) return { ...block, text: await masked($, block.text) }
  return block
}

/**
 * The host passes the original on if a handler throws, so a text that cannot be checked is withheld here.
 * @param {Engine} $
 * @param {string} text
 */
async function masked($, text) {
  try {
    const session_id = await $.session.id()
    return (await ask($, { event: 'attachment', session_id, cwd: await $.session.cwd(), text })) ?? text
  } catch {
    return 'Handrail could not check this text, so it is withheld. The user should run `handrail doctor`.'
  }
}

/**
 * The replacement that the program gives, if any.
 * @param {Engine} $
 * @param {object} event
 * @returns {Promise<string | undefined>}
 */
async function ask($, event) {
  const { exitCode, stdout } = await $.process.run([PROGRAM, 'hook', 'claude'], {
    stdin: JSON.stringify(event),
  })
  if (exitCode !== 0) throw new Error(`${PROGRAM} ended with exit code ${exitCode}`)
  return JSON.parse(stdout).replacement
}
