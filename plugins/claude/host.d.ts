// The parts of Claude Code's interface for mods that the mod uses.

export interface Engine {
  process: {
    run(command: string[], options: { stdin: string }): Promise<{ exitCode: number; stdout: string }>
  }
  session: { id(): Promise<string>; cwd(): Promise<string> }
}

export interface Block {
  type: string
  text?: string
  content?: unknown
  is_error?: boolean
  tool_use_id?: string
}

interface Events {
  'prompt.attachment': { type: string; text?: string }
  'session.append': { message: { type: string; content: Block[] } }
}

export type On = <Name extends keyof Events>(
  name: Name,
  handler: ($: Engine, event: Events[Name], next: (event: Events[Name]) => unknown) => unknown,
) => void
