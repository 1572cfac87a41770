// `/handrail`: each subcommand is the program's own.

import { createInterface } from 'node:readline/promises'
import { messageOf, run, runInTerminal } from '../binary.js'
import { tell } from './display.js'

/** @import { Api, Context } from './host.js' */
/** @import { StatusLine } from './display.js' */

/**
 * A subcommand that is `interactive` needs the terminal when it is given no arguments.
 * @type {Record<string, {description: string, runs?: string[], interactive?: boolean}>}
 */
const SUBCOMMANDS = {
  status: { description: 'Show the mode, the judge and the config' },
  rules: { description: 'List the checks and your own rules' },
  add: { description: 'Add a rule', interactive: true },
  config: { description: 'Edit the config', runs: ['config', 'edit'], interactive: true },
  reload: { description: 'Read the config again and report any fault', runs: ['config', 'check'] },
  enable: { description: 'Switch a rule on: enable ID' },
  disable: { description: 'Switch a rule off: disable ID' },
  mode: { description: 'Show or set the mode: guard or observe' },
  trace: { description: "Show this session's latest decisions" },
  why: { description: 'Explain the latest stop' },
  allow: { description: 'Always allow what was stopped last, or a command', interactive: true },
  pause: { description: 'Stop nothing for a time, such as 10m' },
  resume: { description: 'End a pause' },
  undo: { description: 'Put back what the latest destructive call took' },
  report: { description: 'Sum up the last week' },
  login: { description: "Save the judge's API key", interactive: true },
  logout: { description: 'Delete the saved key' },
}

/**
 * @param {Api} pi
 * @param {StatusLine} status
 */
export function registerCommand(pi, status) {
  pi.registerCommand('handrail', {
    description: `Control Handrail: ${Object.keys(SUBCOMMANDS).join(', ')}`,
    getArgumentCompletions: (prefix) =>
      Object.entries(SUBCOMMANDS)
        .filter(([name]) => name.startsWith(prefix) && name !== prefix)
        .map(([name, { description }]) => ({ value: name, label: name, description })),
    async handler(line, ctx) {
      try {
        tell(ctx, (await execute(words(line), ctx)).trimEnd(), 'info')
      } catch (error) {
        tell(ctx, messageOf(error), 'error')
      }
      await status.refresh(ctx)
    },
  })
}

/**
 * @param {string[]} commandLine
 * @param {Context} ctx
 */
async function execute([name = 'status', ...args], ctx) {
  if (!Object.hasOwn(SUBCOMMANDS, name)) {
    throw new Error(`Usage: /handrail ${Object.keys(SUBCOMMANDS).join(' | ')}`)
  }
  if (name === 'trace' && args.length === 0) args.push('--session', ctx.sessionManager.getSessionId())
  if (args.length > 0) {
    if (name === 'login') throw new Error('Run /handrail login by itself: it asks for the key and hides it.')
    return run([name, ...args])
  }

  const { runs = [name], interactive } = SUBCOMMANDS[name]
  if (!interactive) return run(runs)
  if (ctx.mode !== 'tui') throw new Error(`This needs a terminal. Run \`handrail ${runs.join(' ')}\` in one.`)
  if (!ctx.isIdle()) throw new Error('Wait until the agent has finished.')
  await lendTerminal(runs, ctx)
  return run(['status'])
}

/**
 * Suspends Pi's interface while the program talks to the person, so that a key never passes through Pi.
 * @param {string[]} args
 * @param {Context} ctx
 */
function lendTerminal(args, ctx) {
  return ctx.ui.custom((tui, _theme, _keys, done) => {
    // Ctrl+C is meant for the program, but reaches Pi as well.
    const ignore = () => {}
    process.on('SIGINT', ignore)
    tui.stop()
    runInTerminal(args)
      .then((succeeded) => (succeeded ? undefined : waitForEnter()))
      .catch((error) => tell(ctx, messageOf(error), 'error'))
      .finally(() => {
        process.off('SIGINT', ignore)
        tui.start()
        tui.requestRender(true)
        done(undefined)
      })
    return { render: () => [], invalidate() {} }
  })
}

/** Leaves the program's message on the screen until it has been read. */
async function waitForEnter() {
  const prompt = createInterface({ input: process.stdin, output: process.stdout })
  // Ctrl+C and Ctrl+D reject the question, and mean the same as Enter.
  await prompt.question('Press Enter to return to Pi. ').catch(() => {})
  prompt.close()
}

/**
 * Splits at spaces, keeping a word that is wrapped in quotes whole.
 * @param {string} line
 */
function words(line) {
  return Array.from(
    line.matchAll(/"([^"]*)"|'([^']*)'|\S+/g),
    ([word, double, single]) => double ?? single ?? word,
  )
}
