// Calls the handrail program. No host limits a handler's time, so the deadline is kept here.

import { spawn, spawnSync } from 'node:child_process'
import { readFileSync } from 'node:fs'

/**
 * What `handrail hook` answers. With no action there is no objection.
 * @typedef {object} Reply
 * @property {'warn' | 'confirm' | 'block'} [action]
 * @property {string} [rule] The strictest rule that fired.
 * @property {string} [toAgent] What the model reads. Every confirm and block has it.
 * @property {string} [toUser] What the person reads. Every confirm has it.
 * @property {any} [replacement] The fields of the result, with their secrets masked.
 * @property {boolean} [endTurn]
 * @property {boolean} [unchecked] The program gave no answer, so the block was made here.
 */

const PROTOCOL = 1

// Longer than the program's own deadline, whose refusal can say more.
const DEADLINE_MS = Number(process.env.HANDRAIL_PLUGIN_TIMEOUT_MS) || 45_000

/** The program that `handrail install` recorded, or else the one on the PATH. */
function program() {
  try {
    return String(JSON.parse(readFileSync(new URL('installed.json', import.meta.url), 'utf8')).program)
  } catch {
    return 'handrail'
  }
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error)
}

/**
 * Runs the program and returns what it printed. Rejects with the cause unless it succeeds in time.
 * With `oneLine`, the first line is the whole answer, which saves waiting for the process to end.
 * @param {string[]} args
 * @param {{input?: string, signal?: AbortSignal, oneLine?: boolean}} [options]
 * @returns {Promise<string>}
 */
export function run(args, { input, signal, oneLine } = {}) {
  return new Promise((resolve, reject) => {
    const path = program()
    const child = spawn(path, args, { signal, windowsHide: true })
    const timer = setTimeout(() => {
      child.kill('SIGKILL')
      reject(new Error(`${path} gave no answer in ${DEADLINE_MS} ms`))
    }, DEADLINE_MS).unref()
    child.on('error', (error) => {
      clearTimeout(timer)
      reject(new Error(`${path} could not be run (${error.message})`))
    })

    let [stdout, stderr] = ['', '']
    child.stdout.setEncoding('utf8').on('data', (text) => {
      stdout += text
      if (oneLine && text.includes('\n')) resolve(stdout)
    })
    child.stderr.setEncoding('utf8').on('data', (text) => (stderr += text))
    child.on('close', (code, killer) => {
      clearTimeout(timer)
      if (code === 0) resolve(stdout)
      else reject(new Error(stderr.trim() || `${path} ended with ${killer ?? `exit code ${code}`}`))
    })
    // A program that stops reading early explains itself by its reply or its exit code.
    child.stdin.on('error', () => {}).end(input)
  })
}

/**
 * Like {@link run}, for the host interfaces that cannot wait.
 * @param {string[]} args
 */
export function runSync(args) {
  const { error, status, stdout, stderr } = spawnSync(program(), args, {
    encoding: 'utf8',
    timeout: DEADLINE_MS,
    killSignal: 'SIGKILL',
    windowsHide: true,
  })
  if (error || status !== 0) throw error ?? new Error(stderr.trim())
  return stdout
}

/**
 * Lends the terminal to the program for as long as the person needs, and returns whether it succeeded.
 * @param {string[]} args
 * @returns {Promise<boolean>}
 */
export function runInTerminal(args) {
  return new Promise((resolve, reject) => {
    spawn(program(), args, { stdio: 'inherit' })
      .on('error', reject)
      .on('close', (code) => resolve(code === 0))
  })
}

/**
 * Asks the guard about an event. It never rejects: whatever goes wrong is a block that names the mend.
 * @param {'dsh' | 'pi' | 'opencode'} host
 * @param {() => object | Promise<object>} describe Builds the event, and may fail too.
 * @param {AbortSignal} [signal]
 * @returns {Promise<Reply>}
 */
export async function consult(host, describe, signal) {
  try {
    const input = JSON.stringify(await describe())
    return parseReply(await run(['hook', host], { input, signal, oneLine: true }))
  } catch (error) {
    if (signal?.aborted) return { action: 'block', toAgent: 'Cancelled.', unchecked: true }
    const notice =
      `Handrail cannot do its checks, so calls are refused and results withheld: ${messageOf(error)}. ` +
      `To mend it, run \`handrail install ${host}\` and then \`handrail doctor\` in a terminal.`
    return { action: 'block', toAgent: `${notice} Stop and tell the user.`, toUser: notice, unchecked: true }
  }
}

/**
 * @param {string} output
 * @returns {Reply}
 */
function parseReply(output) {
  const reply = output.startsWith('{') ? JSON.parse(output) : {}
  if (reply.version !== PROTOCOL) throw new Error(`${program()} did not answer in this plugin's format`)
  return reply
}
