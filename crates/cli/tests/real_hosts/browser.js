// A person at dsh's web UI, in real Chromium. Each line of input is an action and its arguments as a
// JSON list; each gets one line of JSON back. Usage: node browser.js PLAYWRIGHT URL

import { createRequire } from 'node:module'
import { createInterface } from 'node:readline'

const [playwright, url] = process.argv.slice(2)
const { chromium } = createRequire(import.meta.url)(playwright)
const browser = await chromium.launch({
  executablePath: '/usr/bin/chromium',
  args: ['--disable-background-networking', '--disable-component-update', '--disable-quic'],
})

let page
const card = () => page.locator('.handrail')
const field = (label) => card().getByLabel(label, { exact: true })
const button = (name) => page.getByRole('button', { name, exact: true })

const actions = {
  async addWorkspace(path) {
    const request = { type: 'client-request', rpcId: '1', method: 'workspace.create', payload: { path } }
    const headers = { 'content-type': 'application/json' }
    await fetch(`${url}/api/workspace.create`, { method: 'POST', headers, body: JSON.stringify(request) })
  },
  async open(locale) {
    await page?.close()
    page = await browser.newPage({ locale, viewport: { width: 1100, height: 900 } })
    page.setDefaultTimeout(120_000)
    await page.goto(url)
  },
  async openCard(settings, plugins) {
    await button(settings).click()
    await page.getByText(plugins, { exact: true }).click()
    await card().locator('summary').click()
  },
  async say(text) {
    await page.getByPlaceholder('Describe what you want to build').fill(text)
    await button('Send message').click()
  },
  click: (name) => button(name).click(),
  toggle: (label) => field(label).click(),
  fill: (label, text) => field(label).fill(text),
  waitFor: (text) => page.getByText(text).first().waitFor(),
  describeCard: () => card().ariaSnapshot(),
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
