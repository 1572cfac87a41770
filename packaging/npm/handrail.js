#!/usr/bin/env node
// Starts the native program from this platform's package. Hooks never come through here.

import { spawnSync } from 'node:child_process'
import { createRequire } from 'node:module'

const { arch, platform } = process
const require = createRequire(import.meta.url)
const native = `${require('./package.json').name}-${platform}-${arch}`

/**
 * @param {string} cause
 * @returns {never}
 */
function fail(cause) {
  console.error(`handrail: ${cause}`)
  process.exit(2)
}

function findProgram() {
  try {
    return require.resolve(`${native}/bin/handrail${platform === 'win32' ? '.exe' : ''}`)
  } catch {
    return fail(
      `the package ${native} is not installed. It is an optional dependency, so install again without --omit=optional. ` +
        'There is one for x64 and arm64 on macOS, Windows, and Linux with glibc.',
    )
  }
}

const program = findProgram()
const args = process.argv.slice(2)
// Where it can, the program takes this process's place, and so gets its signals.
if (platform !== 'win32') process.execve?.(program, [program, ...args], process.env)

const { error, status, signal } = spawnSync(program, args, { stdio: 'inherit' })
if (error) fail(`cannot start ${program}: ${error.message}`)
if (signal) process.kill(process.pid, signal)
process.exit(status ?? 2)
