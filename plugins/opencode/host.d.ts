// The parts of OpenCode that the plugin uses.

export interface Client {
  session: {
    get(request: { path: { id: string } }): Promise<{ data?: { parentID?: string } }>
    abort(request: { path: { id: string } }): Promise<unknown>
  }
  tui: {
    showToast(request: { body: { title: string; message: string; variant: 'warning' } }): Promise<unknown>
  }
}

export interface Call {
  tool: string
  sessionID: string
  callID: string
  args?: unknown
}

/** A built-in tool's result has `output`; an MCP tool's has `content`. */
export interface Result {
  output?: string
  content?: object[]
}

export interface Part {
  id: string
  sessionID: string
  type: string
  text?: string
  synthetic?: boolean
  tool?: string
  callID?: string
  state?: { status: string; input: unknown; error?: string; metadata?: object }
}

export interface BusEvent {
  type: string
  properties: { sessionID: string }
}
