// The server's half of the settings card. It keeps nothing: each request reads or writes config.toml.

import { createRequire } from 'node:module'
import { isDeepStrictEqual } from 'node:util'
import { messageOf, run } from '../binary.js'

/** @import { Context, Section, SettingsScope } from './host.js' */
/** @import { Change, Fault, Outcome, View } from './web.js' */

/** The keys that the card may change. Anything that reaches the web app can send it a request. */
const EDITABLE = /^(mode|(hanging|budget|repeat|rule)\.[\w-]+)$/

/** The names that the shell tool of this machine answers to. */
const SHELL_NAMES = process.platform === 'win32' ? ['pwsh', 'powershell', 'shell'] : ['bash', 'shell']

/**
 * Serves the card, and returns a function that gives the layers which dsh lays over config.toml.
 * @param {Context} ctx
 * @param {Section} row The plugin's row in cordis.patch.yml.
 * @returns {() => Section[]}
 */
export function serveSettings(ctx, row) {
  /** @type {SettingsScope | undefined} */
  let scope
  /** @type {Promise<unknown>} Requests take turns, so that none reads or writes between another's steps. */
  let queue = Promise.resolve()

  ctx.inject(['settings'], ({ settings }) => {
    // A package added as a folder is a link, from which dsh's own packages cannot be imported.
    const schema = createRequire(ctx.baseUrl)('@deepseek-ai/schemastery').any()
    // dsh shows a card only for a registered namespace.
    scope = settings.register('handrail', schema, { base: {} })
    queue = moveToConfig(scope.get(), () => settings.replace('handrail', {})).catch((error) =>
      console.error(`Handrail could not move its settings out of settings.yaml: ${messageOf(error)}`),
    )
  })

  ctx.inject(['connection'], ({ connection }) => {
    /** @type {(endpoint: string, payload: any) => Promise<{ok: true, value: Outcome}>} */
    const handler = async (endpoint, payload) => {
      const changes = endpoint === 'save' ? payload.changes : []
      const outcome = queue.then(() => answer(row, changes))
      queue = outcome
      return { ok: true, value: await outcome }
    }
    connection.rpc.handle('/handrail', handler, { authority: 'loopback' })
  })

  // What has not been moved yet stays in force.
  return () => [row, scope?.get() ?? {}]
}

/**
 * Saves the `changes`, if all are valid, and describes the config afterwards. It never rejects.
 * @param {Section} row
 * @param {Change[]} changes
 * @returns {Promise<Outcome>}
 */
async function answer(row, changes) {
  try {
    const before = await describe(row)
    if (changes.length === 0) return { view: before, faults: {} }
    /** @type {Outcome['faults']} */
    const faults = {}
    for (const change of changes) {
      const fault = await faultOf(change, before)
      if (fault) faults[change.key] = fault
    }
    if (Object.keys(faults).length > 0) return { view: before, faults }
    for (const change of changes) await write(change)
    return { view: await describe(row), faults }
  } catch (error) {
    return { error: messageOf(error), faults: {} }
  }
}

/**
 * @param {Section} row
 * @returns {Promise<View>}
 */
async function describe(row) {
  /** @type {[any, any, any, {id: string, kind: string}[]]} */
  const [config, inForce, defaults, allRules] = await Promise.all([
    json(['config', '--json', '--file-only']),
    configWith(row),
    json(['config', '--json', '--defaults']),
    json(['rules', '--json']),
  ])
  const rules = allRules.filter(({ kind }) => kind === 'hang').map(({ id }) => id)
  const values = { config: flatten(config, rules), inForce: flatten(inForce, rules) }
  /** @type {View['overridden']} */
  const overridden = {}
  for (const [key, value] of Object.entries(values.inForce)) {
    if (!isDeepStrictEqual(value, values.config[key])) overridden[key] = 'elsewhere'
  }
  for (const key of Object.keys(flatten(row))) overridden[key] = 'profile'
  if (overridden['hanging.disabledRules'] === 'profile') {
    for (const id of rules) overridden[`rule.${id}`] = 'profile'
  }
  const tools = inForce.hanging.tools
  return {
    ...values,
    rules,
    overridden,
    defaults: flatten(defaults, rules),
    uncheckedShell: tools && !coversShell(tools) ? SHELL_NAMES[0] : undefined,
  }
}

/**
 * The editable settings by their dotted keys, with `rule.ID` for whether each of the `rules` is on.
 * @param {Record<string, any>} config
 * @param {string[]} [rules]
 */
function flatten(config, rules = []) {
  const entries = Object.entries(config).flatMap(([name, value]) =>
    value && typeof value === 'object'
      ? Object.entries(value).map(([key, inner]) => [`${name}.${key}`, inner])
      : [[name, value]],
  )
  const disabled = [config.hanging?.disabledRules, config.risk?.disabledRules].flat()
  entries.push(...rules.map((id) => [`rule.${id}`, !disabled.includes(id)]))
  return Object.fromEntries(entries.filter(([key]) => EDITABLE.test(key)))
}

/**
 * @param {Change} change
 * @param {View} view
 * @returns {Promise<Fault | undefined>}
 */
async function faultOf({ key, value, was }, view) {
  if (!EDITABLE.test(key)) return { code: 'rejected' }
  const now = view.config[key] ?? null
  if (!isDeepStrictEqual(now, was) && !isDeepStrictEqual(now, value)) return { code: 'conflict' }
  if (key.startsWith('rule.')) return key in view.config ? undefined : { code: 'rejected' }
  if (value === null) return undefined
  if (key === 'hanging.tools' && !coversShell(value)) return { code: 'noShell', item: SHELL_NAMES[0] }
  if (await isValid(key, value)) return undefined
  for (const item of Array.isArray(value) ? value : []) {
    if (await isValid(key, [item])) continue
    return { code: key === 'hanging.allowPatterns' ? 'badPattern' : 'badItem', item }
  }
  return { code: 'rejected' }
}

/**
 * @param {string} key
 * @param {unknown} value
 */
function isValid(key, value) {
  const settings = key.split('.').reduceRight((inner, name) => ({ [name]: inner }), value)
  return configWith(settings).then(
    () => true,
    () => false,
  )
}

/**
 * Whether a list of tool names, with `*` as the wildcard, names dsh's shell.
 * @param {unknown} tools
 */
function coversShell(tools) {
  return [tools].flat().some((pattern) => {
    const literal = String(pattern).replace(/[^\w*]/g, '\\$&')
    const matcher = new RegExp(`^${literal.replace(/\*+/g, '.*')}$`)
    return SHELL_NAMES.some((name) => matcher.test(name))
  })
}

/** @param {{key: string, value: unknown}} change */
function write({ key, value }) {
  if (key.startsWith('rule.')) return run([value === false ? 'disable' : 'enable', key.slice('rule.'.length)])
  return run(value === null ? ['config', 'unset', key] : ['config', 'set', key, JSON.stringify(value)])
}

/**
 * Moves what the card of Handrail 0.1.0 stored in dsh's settings.yaml into config.toml.
 * @param {Record<string, any>} stored
 * @param {() => Promise<unknown>} clear
 */
async function moveToConfig(stored, clear) {
  if (Object.keys(stored).length === 0) return
  const settings = structuredClone(stored)
  const { hanging } = settings
  if (hanging?.tools && !coversShell(hanging.tools)) {
    // In the shared file, this list would turn the hang checks off in every host.
    console.error(
      `Handrail dropped its list of shell tools, which names none: ${JSON.stringify(hanging.tools)}`,
    )
    delete hanging.tools
  }
  const config = await json(['config', '--json', '--file-only'])
  for (const list of ['disabledRules', 'allowPatterns']) {
    if (hanging?.[list]) hanging[list] = [...new Set([config.hanging[list], hanging[list]].flat())]
  }
  // Nothing is moved unless all of it is valid.
  await configWith(settings)
  for (const [key, value] of Object.entries(settings)) await write({ key, value })
  await clear()
  console.error('Handrail moved its settings from settings.yaml into config.toml, which every host reads.')
}

/**
 * The settings in force with `settings` laid over them. It rejects if those are invalid.
 * @param {unknown} settings
 */
function configWith(settings) {
  return json(['config', '--json', '--with', JSON.stringify(settings)])
}

/** @param {string[]} args */
async function json(args) {
  return JSON.parse(await run(args))
}
