// The settings that dsh lays over config.toml: the plugin's row in cordis.patch.yml, then the card's.

import { createRequire } from 'node:module'
import { messageOf, runSync } from '../binary.js'

/** @import { Context, Section } from './host.js' */

/**
 * Serves the card's namespace, and returns a function that gives the layers in force.
 * @param {Context} ctx
 * @param {Section} row
 * @returns {() => Section[]}
 */
export function serveSettings(ctx, row) {
  /** @type {() => Section} */
  let card = () => ({})
  ctx.inject(['settings'], ({ settings }) => {
    // A package added as a folder is a link, from which dsh's own packages cannot be imported.
    const schema = createRequire(ctx.baseUrl)('@deepseek-ai/schemastery').any()
    // Only changes are validated: bad settings that are already stored must not stop dsh from starting.
    let registered = false
    const scope = settings.register('handrail', schema, {
      base: { inherited: inherited(row) },
      validate: (value) => registered && effective([row, ownPart(value)]),
    })
    registered = true
    card = () => ownPart(scope.get())
  })
  return () => [row, card()]
}

/**
 * What the card shows where it sets nothing. It is kept apart so that it never overrides config.toml.
 * @param {Section} row
 */
function inherited(row) {
  try {
    const { hanging, budget, repeat } = effective([row])
    const rules = JSON.parse(runSync(['rules', '--json']))
    // With no list, every shell is checked, and dsh has these two.
    return { hanging: { tools: ['bash', 'pwsh'], ...hanging }, budget, repeat, rules }
  } catch (error) {
    return { error: messageOf(error) }
  }
}

/** @param {Section} value */
function ownPart({ inherited: _, ...own }) {
  return own
}

/**
 * Throws the program's own message if the layers are not valid.
 * @param {Section[]} layers
 */
function effective(layers) {
  const options = layers.flatMap((layer) => ['--with', JSON.stringify(layer)])
  return JSON.parse(runSync(['config', '--json', ...options]))
}
