// The parts of Pi that the extension uses.

export interface Component {
  render(): string[]
  invalidate(): void
}
export interface Tui {
  stop(): void
  start(): void
  requestRender(force: boolean): void
}

export interface Context {
  cwd: string
  mode: 'tui' | 'rpc' | 'json' | 'print'
  hasUI: boolean
  signal?: AbortSignal
  sessionManager: { getSessionId(): string }
  isIdle(): boolean
  ui: {
    confirm(title: string, message: string, options: { signal?: AbortSignal }): Promise<boolean>
    notify(message: string, level: 'info' | 'warning' | 'error'): void
    setStatus(key: string, text: string): void
    custom<T>(
      factory: (tui: Tui, theme: unknown, keys: unknown, done: (result: T) => void) => Component,
    ): Promise<T>
  }
}

export interface Message {
  customType: string
  content: string
  display: boolean
}

export interface SettleEvent {
  type: string
  outcome: string
  entries: object[]
  context: { contextMessages: { role: string }[] }
}

export interface Api {
  on(event: string, handler: (event: any, ctx: Context) => unknown): void
  sendMessage(message: Message, options: { deliverAs: 'steer' | 'nextTurn' }): void
  registerCommand(
    name: string,
    command: {
      description: string
      getArgumentCompletions(prefix: string): { value: string; label: string; description: string }[]
      handler(args: string, ctx: Context): Promise<void>
    },
  ): void
}
