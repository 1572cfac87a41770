// Makes the calls of a plan with an official MCP client, and prints what came back as JSON.
import * as v2 from '@modelcontextprotocol/client'
import { StdioClientTransport as StdioV2 } from '@modelcontextprotocol/client/stdio'
import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport as StdioV1 } from '@modelcontextprotocol/sdk/client/stdio.js'
import { StreamableHTTPClientTransport as HttpV1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js'

/**
 * @typedef {{ command: string, args: string[], env: Record<string, string> }} Program
 * @typedef {{ url: string, token: string }} Endpoint
 * @typedef {{ action: 'accept' | 'decline', content?: Record<string, string | boolean> }} Answer
 * @typedef {object} Plan
 * @property {boolean} modern Whether to speak 2026-07-28, or to use the first SDK and its protocol.
 * @property {Program | Endpoint} server
 * @property {{ name: string, arguments: Record<string, unknown> }[]} calls
 * @property {Answer[]} answers For the forms, in order.
 */

/** @type {Plan} */
const plan = JSON.parse(process.argv[2])
const identity = { name: 'test', version: '1' }
const capabilities = { elicitation: { form: {} } }

/** @returns {Answer} */
const answer = () => plan.answers.shift() ?? { action: 'decline' }

/**
 * @param {Endpoint} endpoint
 * @returns {[URL, { requestInit: RequestInit }]}
 */
const http = ({ url, token }) => [
  new URL(url),
  { requestInit: { headers: { Authorization: `Bearer ${token}` } } },
]

/** @param {Plan['server']} server */
async function connectModern(server) {
  const client = new v2.Client(identity, {
    capabilities,
    versionNegotiation: { mode: { pin: '2026-07-28' } },
  })
  client.setRequestHandler('elicitation/create', answer)
  await client.connect(
    'url' in server ? new v2.StreamableHTTPClientTransport(...http(server)) : new StdioV2(server),
  )
  return client
}

/** @param {Plan['server']} server */
async function connectClassic(server) {
  const client = new ClientV1(identity, { capabilities })
  client.setRequestHandler(ElicitRequestSchema, answer)
  await client.connect('url' in server ? new HttpV1(...http(server)) : new StdioV1(server))
  return client
}

const client = await (plan.modern ? connectModern : connectClassic)(plan.server)
const tools = (await client.listTools()).tools.map((tool) => tool.name)
const results = []
for (const call of plan.calls) results.push(await client.callTool(call))
await client.close()
console.log(JSON.stringify({ tools, results }))
