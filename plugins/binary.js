// Calls the handrail program. No host limits a handler's time, so the deadline is kept here.

import { spawn } from 'node:child_process'
import { readFileSync, statSync } from 'node:fs'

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

// Longer than the program's own deadline, whose refusal can say more. The bounds are there because a
// project's `.env` can set the variable, and must not be able to make every call fail: a timer that
// overflows fires at once.
const WANTED_DEADLINE_MS = Number(process.env.HANDRAIL_PLUGIN_TIMEOUT_MS) || 45_000
const DEADLINE_MS = Math.min(Math.max(WANTED_DEADLINE_MS, 5000), 600_000)
const IDLE_MS = 5 * 60_000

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

/** One process of the program. */
class Child {
  #path = program()
  #identity = identity(this.#path)
  #process
  #stdout = ''
  #stderr = ''
  /** @type {Error | undefined} Why it can give no more answers. */
  #failure
  /** @type {(() => void) | undefined} Called at the end of each line, and of the process. */
  #notify
  #exited = false
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer

  /** @param {string[]} args */
  constructor(args) {
    this.#process = spawn(this.#path, args, { windowsHide: true })
    this.#process.on('error', (error) => this.#fail(`${this.#path} could not be run (${error.message})`))
    this.#process.on('close', (code, killer) => {
      this.#exited = true
      if (code === 0) this.#notify?.()
      else this.#fail(this.#stderr.trim() || `${this.#path} ended with ${killer ?? `exit code ${code}`}`)
    })
    this.#process.stdout.setEncoding('utf8').on('data', (text) => {
      this.#stdout += text
      if (text.includes('\n')) this.#notify?.()
    })
    this.#process.stderr.setEncoding('utf8').on('data', (text) => (this.#stderr += text))
    // A program that stops reading early explains itself by its reply or its exit code.
    this.#process.stdin.on('error', () => {})
    // Only the deadline's timer keeps the host alive, so an idle process does not.
    for (const handle of [this.#process, ...this.#process.stdio]) Object(handle).unref?.()
  }

  /** Whether it still takes events, and its program has been neither replaced nor removed. */
  get usable() {
    if (this.#exited || this.#failure || this.#process.stdin.writableEnded) return false
    return program() === this.#path && identity(this.#path) === this.#identity
  }

  /** All that it prints. */
  output() {
    this.end()
    return this.#until(() => this.#exited)
  }

  /**
   * Sends a line, and returns the line that answers it.
   * @param {string} line
   * @param {AbortSignal} [signal]
   */
  async ask(line, signal) {
    const cancel = () => this.#fail('Cancelled')
    signal?.addEventListener('abort', cancel)
    this.#stderr = ''
    this.#process.stdin.write(`${line}\n`)
    try {
      return await this.#until(() => this.#exited || this.#stdout.endsWith('\n'))
    } finally {
      signal?.removeEventListener('abort', cancel)
      this.#timer = setTimeout(() => this.end(), IDLE_MS).unref()
    }
  }

  /** Lets it exit. */
  end() {
    this.#process.stdin.end()
  }

  /**
   * Waits until `isDone`, and takes what has been printed.
   * @param {() => boolean} isDone
   * @returns {Promise<string>}
   */
  #until(isDone) {
    clearTimeout(this.#timer)
    const deadline = setTimeout(
      () => this.#fail(`${this.#path} gave no answer in ${DEADLINE_MS} ms`),
      DEADLINE_MS,
    )
    return new Promise((resolve, reject) => {
      this.#notify = () => {
        if (!this.#failure && !isDone()) return
        clearTimeout(deadline)
        if (this.#failure) reject(this.#failure)
        else resolve(this.#stdout)
        this.#stdout = ''
      }
    })
  }

  /** @param {string} cause */
  #fail(cause) {
    this.#failure ??= new Error(cause)
    this.#process.kill('SIGKILL')
    this.#notify?.()
  }
}

/**
 * Changes when the file at `path` does.
 * @param {string} path
 */
function identity(path) {
  const file = statSync(path, { throwIfNoEntry: false })
  return `${file?.ino} ${file?.mtimeMs}`
}

/**
 * The processes that wait for an event. Starting one costs a host far more than the check does.
 * Each takes one event at a time, so a slow check holds up no other.
 * @type {Child[]}
 */
const idle = []

/** @param {string} host */
function takeChild(host) {
  for (let child = idle.pop(); child; child = idle.pop()) {
    if (child.usable) return child
    child.end()
  }
  return new Child(['hook', host, '--lines'])
}

/**
 * Runs the program and returns what it printed. Rejects with the cause unless it succeeds in time.
 * @param {string[]} args
 * @returns {Promise<string>}
 */
export function run(args) {
  return new Child(args).output()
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
    signal?.throwIfAborted()
    const child = takeChild(host)
    try {
      const reply = parseReply(await child.ask(input, signal))
      idle.push(child)
      return reply
    } catch (error) {
      child.end()
      throw error
    }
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

/**
 * Masks a text that reaches the model by no tool, such as an attached file. One that cannot be checked is withheld.
 * @param {'pi' | 'opencode'} host
 * @param {string} cwd
 * @param {string} text
 * @returns {Promise<{text: string, isWithheld: boolean}>}
 */
export async function maskAttachment(host, cwd, text) {
  const reply = await consult(host, () => ({ event: 'attachment', cwd, text }))
  if (reply.action === 'block') return { text: `${reply.toAgent}`, isWithheld: true }
  return { text: reply.replacement ?? text, isWithheld: false }
}
