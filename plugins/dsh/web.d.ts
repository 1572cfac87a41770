// The parts of dsh's web client that the settings card uses, and the card's own shapes.

declare global {
  interface Window {
    __ModuleLoader__: { load(module: { id: string; factory(require: Require): object }): void }
  }
}

export type Require = (name: 'react') => typeof import('react')

export interface Rpc {
  call(channel: string, endpoint: string, payload: object): Promise<{ value?: Outcome }>
}

export interface WebContext {
  locale: { register(namespace: string, dictionaries: Record<'en' | 'zh', object>): () => void }
  slots: {
    inject(slot: string, register: () => unknown): void
    register(options: object, component: unknown): unknown
  }
  effect(start: () => () => void): void
  get(service: 'connection'): { rpc: Rpc }
}

/** Values by dotted key, such as `budget.maxCalls`. `rule.ID` says whether a rule is on. */
export type Values = Record<string, any>

export interface View {
  /** The ids of the hang rules. */
  rules: string[]
  /** What config.toml gives, defaults included. */
  config: Values
  /** The same with everything that overrides it. */
  inForce: Values
  defaults: Values
  /** What takes the place of config.toml for a key: the profile's row, or a pause, the project or a variable. */
  overridden: Record<string, 'profile' | 'elsewhere'>
  /** The name of dsh's shell tool, if the settings leave it unchecked. */
  uncheckedShell?: string
}

export interface Change {
  key: string
  /** `null` goes back to the default. */
  value: unknown
  /** The value that the person saw when they began to edit, or `null` for none. */
  was: unknown
}

/** Why a field was not saved. The code is the key of its text. */
export interface Fault {
  code: 'conflict' | 'noShell' | 'badPattern' | 'badItem' | 'badNumber' | 'rejected'
  item?: unknown
}

export interface Outcome {
  view?: View
  faults: Record<string, Fault>
  /** The program's own words, when it could not read or write the config. */
  error?: string
}

export interface Field {
  kind: 'switch' | 'choice' | 'number' | 'names' | 'lines'
  options?: string[]
  least?: number
  /** The key of the text below it. */
  hint?: string
}

export interface Draft {
  /** What the control holds; `null` goes back to the default. */
  content: any
  was: unknown
}

export interface State {
  view?: View
  drafts: Record<string, Draft>
  faults: Record<string, Fault>
  status?: 'saving' | 'saved' | 'refused' | 'failed'
  /** Why the config cannot be shown. */
  problem?: 'broken' | 'unreachable'
  /** The program's own words on a problem or a failed save. */
  details?: string
}

export type Translate = (key: string, values?: object) => string

export interface RowProps {
  name: string
  state: State & { view: View }
  t: Translate
}
