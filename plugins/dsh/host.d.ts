// The parts of DeepSeek Harness that the plugin uses.

export interface Block {
  type: string
  text?: string
}

export interface Message {
  id: string
  role: string
  content: Block[]
  source: { kind: string; plugin?: string }
}

export interface Session {
  header: object
  events: { type: string; data: { message?: Message } }[]
}

export interface Agent {
  id: string
  session: Session
  cancel(cause: { kind: 'hook'; reason: string }): void
  inject(message: Message): void
  steer(message: Message): void
}

export interface Step {
  agent: Agent
  messages: Message[]
  signal: AbortSignal
}
export interface Exec {
  callId: string
  name: string
  arguments: unknown
  agent?: Agent
  /** Set in a call that a code-mode script makes. */
  parent?: unknown
  signal: AbortSignal
}
export interface Result {
  isError: boolean
  content: Block[]
  value?: unknown
}

export type StepDecision = { kind: 'reject' } | { kind: 'enter'; messages: Message[] }
export type CallDecision = { kind: 'allow' } | { kind: 'deny' | 'ask'; reason?: string }
export type ResultDecision = { additionalContexts?: Message[] } & (
  { kind: 'accept'; content?: Block[]; value?: unknown } | { kind: 'block'; feedback: Block[] }
)

export interface Approval {
  effectivePolicy(session: Session): 'ask' | 'never'
  request(question: {
    agent: Agent
    toolName: string
    callId: string
    reason?: string
    signal: AbortSignal
  }): Promise<'allowed-once' | 'rejected' | 'cancelled' | 'unavailable'>
}

export type Section = Record<string, unknown>

export interface SettingsScope {
  get(): Section
}

export interface Context {
  baseUrl: string
  tools: { get(name: string, agent?: Agent): { parameters: { properties?: object } } | undefined }
  settings: {
    register(namespace: string, schema: unknown, options: { base: Section }): SettingsScope
    replace(namespace: string, section: Section): Promise<void>
  }
  connection: {
    rpc: {
      handle(
        channel: string,
        handler: (endpoint: string, payload: unknown) => Promise<unknown>,
        options: { authority: 'loopback' },
      ): void
    }
  }
  get(service: 'approval'): Approval | undefined
  inject(services: string[], apply: (ctx: Context) => void): void
  on(event: string, listener: (...args: any[]) => unknown, options?: { prepend: boolean }): void
}
