// The parts of dsh's web client that the settings card uses, and the card's own shapes.

declare global {
  interface Window {
    __ModuleLoader__: { load(module: { id: string; factory(require: Require): object }): void }
  }
}

export type Require = (name: 'react') => typeof import('react')

export interface Snapshot {
  /** The card's own sections, beside what they are laid over. */
  value?: {
    inherited: { error?: string; rules?: { id: string; kind: string }[] } & Record<string, any>
  } & Record<string, any>
  writable: boolean
}

export interface WebContext {
  settingsScope: {
    bind(spec: { namespace: string }): {
      getSnapshot(): Snapshot
      subscribe(listener: () => void): () => void
    }
  }
  locale: { register(namespace: string, dictionaries: Record<'en' | 'zh', object>): () => void }
  slots: {
    inject(slot: string, register: () => unknown): void
    register(options: object, component: unknown): unknown
  }
  effect(start: () => () => void): void
  get(service: 'connection'): {
    api: { settings: { mutate(request: object): Promise<{ result: { error?: { message: string } } }> } }
  }
}

export interface Field {
  kind: 'switch' | 'choice' | 'number' | 'names' | 'lines' | 'rules'
  options?: string[]
  least?: number
}

/** The content of each edited control by its dotted path; `null` goes back to the inherited value. */
export type Drafts = Record<string, unknown>

export interface FieldProps {
  name: string
  field: Field
  content: any
  changed: boolean
  rules: string[]
  edit(content: unknown): void
  reset(): void
  t(key: string, values?: object): string
}
