// What the person sees of Handrail in Pi: notices and the status line.

import { run } from '../binary.js'

/** @import { Context } from './host.js' */

/**
 * @param {Context} ctx
 * @param {string} text
 * @param {'info' | 'warning' | 'error'} level
 */
export function tell(ctx, text, level) {
  if (ctx.hasUI) ctx.ui.notify(text, level)
  else console.error(text)
}

export class StatusLine {
  #state = ''
  #last = ''

  /**
   * Reads the mode and the judge's state again, and forgets the last event.
   * @param {Context} ctx
   */
  async refresh(ctx) {
    if (!ctx.hasUI) return
    this.#last = ''
    this.#state = (await run(['status', '--short']).catch(() => 'not working, see /handrail')).trim()
    this.#draw(ctx)
  }

  /**
   * @param {Context} ctx
   * @param {string} event The last thing that the guard did.
   */
  report(ctx, event) {
    this.#last = event
    this.#draw(ctx)
  }

  /** @param {Context} ctx */
  #draw(ctx) {
    ctx.ui.setStatus('handrail', `Handrail: ${[this.#state, this.#last].filter(Boolean).join(' · ')}`)
  }
}
