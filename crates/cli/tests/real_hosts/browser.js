// A person at dsh's web UI, in real Chromium. Each line of input is an action and its arguments as a
// JSON list; each gets one line of JSON back. Usage: node browser.js PLAYWRIGHT URL [SCREENSHOT_FOLDER]

import { createRequire } from 'node:module'
import { createInterface } from 'node:readline'

const [playwright, url, screenshots] = process.argv.slice(2)
const { chromium } = createRequire(import.meta.url)(playwright)
const browser = await chromium.launch({
  executablePath: '/usr/bin/chromium',
  args: ['--disable-background-networking', '--disable-component-update', '--disable-quic'],
})

let page
/** Lets the save that is being held back go on. */
let releaseSave
const card = () => page.locator('.handrail')
const field = (label) => card().getByLabel(label, { exact: true })
const button = (name) => page.getByRole('button', { name, exact: true })

/** What is wrong with the layout of the open card, in the browser. */
function layoutFaults(element) {
  const { innerWidth, innerHeight } = element.ownerDocument.defaultView
  const box = element.querySelector('details').getBoundingClientRect()
  const save = element.querySelector('[type=submit]').getBoundingClientRect()
  const sticksOut = (child) => child.getBoundingClientRect().right > Math.min(box.right, innerWidth) + 1
  return [
    box.width < 300 && `the card is ${box.width} px wide`,
    save.bottom > innerHeight && 'Save is out of view',
    ...[...element.querySelectorAll('details *')]
      .filter(sticksOut)
      .map((child) => `${child.tagName} sticks out`),
  ]
    .filter(Boolean)
    .join('; ')
}

const actions = {
  async addWorkspace(path) {
    const request = { type: 'client-request', rpcId: '1', method: 'workspace.create', payload: { path } }
    const headers = { 'content-type': 'application/json' }
    await fetch(`${url}/api/workspace.create`, { method: 'POST', headers, body: JSON.stringify(request) })
  },
  async open(locale, width) {
    await page?.close()
    page = await browser.newPage({ locale, viewport: { width: Number(width), height: 844 } })
    page.setDefaultTimeout(120_000)
    await page.goto(url)
  },
  async openCard(plugins) {
    // The Settings button, which has no name on a narrow screen.
    await page.locator('button[aria-haspopup=dialog]').first().click()
    await page.getByText(plugins, { exact: true }).click()
    await card().locator('summary').click()
    await card().locator('form').waitFor()
  },
  /** Closes Settings, answers the question that follows with `accept` or `dismiss`, and returns it. */
  async closeSettings(answer) {
    const question = new Promise((resolve) =>
      page.once('dialog', (dialog) => dialog[answer]().then(() => resolve(dialog.message()))),
    )
    await page.keyboard.press('Escape')
    return question
  },
  async say(text) {
    const box = page.getByPlaceholder('Describe what you want to build')
    // dsh empties the box when its new session is ready, which can be after the typing.
    for (let tries = 30; ; tries--) {
      await box.fill(text)
      try {
        return await button('Send message').click({ timeout: 4000 })
      } catch (error) {
        if (await button('Send message').isEnabled()) return button('Send message').click()
        if (tries === 0) throw error
      }
    }
  },
  async holdNextSave() {
    const released = new Promise((resolve) => (releaseSave = resolve))
    await page.route('**/handrail/save', (route) => released.then(() => route.continue()), { times: 1 })
  },
  releaseSave: () => releaseSave(),
  click: (name) => button(name).click(),
  toggle: (label) => field(label).click(),
  fill: (label, text) => field(label).fill(text),
  valueOf: (label) => field(label).inputValue(),
  waitFor: (text) => page.getByText(text).first().waitFor(),
  waitUntilOff: (name) => card().getByRole('checkbox', { name, exact: true, checked: false }).waitFor(),
  /** The error that is shown beside a field. */
  faultOf: (label) =>
    card()
      .locator('.handrail-field', { has: page.getByLabel(label, { exact: true }) })
      .getByRole('alert')
      .textContent(),
  /** The outline of Save, once the keyboard has reached it. */
  async focusRing() {
    await card().locator('footer button').first().focus()
    await page.keyboard.press('Tab')
    return card()
      .locator('[type=submit]:focus')
      .evaluate((save) => save.computedStyleMap().get('outline-style').toString())
  },
  layoutFaults: () => card().evaluate(layoutFaults),
  describeCard: () => card().ariaSnapshot(),
  async screenshot(name) {
    if (screenshots) await page.screenshot({ path: `${screenshots}/${name}.png` })
  },
}

for await (const line of createInterface({ input: process.stdin })) {
  const [action, ...args] = JSON.parse(line)
  try {
    console.log(JSON.stringify({ value: (await actions[action](...args)) ?? null }))
  } catch (error) {
    console.log(JSON.stringify({ error: `${error.message}\n${await page?.locator('body').ariaSnapshot()}` }))
  }
}
await browser.close()
