// The settings card in dsh's web UI: a live view of config.toml, through settings.js.
// dsh serves this one file to the browser as a plain script.

/** @import { ReactNode } from 'react' */
/** @import { Fault, Field, Require, RowProps, Rpc, State, Translate, WebContext } from './web.js' */

window.__ModuleLoader__.load({
  id: 'handrail',
  /** @param {Require} require */
  factory(require) {
    const { createElement: h, useEffect, useId, useState, useSyncExternalStore } = require('react')
    const NAMESPACE = 'handrail'
    const REFRESH_MS = 2000
    const SECTIONS = ['general', 'hanging', 'budget', 'repeat']

    /** @type {Record<string, Field>} The config's own keys, in the card's order. */
    const FIELDS = {
      mode: { kind: 'choice', options: ['guard', 'observe'], hint: 'mode.hint' },
      'hanging.mode': { kind: 'choice', options: ['deny', 'ask'] },
      'hanging.allowPatterns': { kind: 'lines', hint: 'patterns.hint' },
      'hanging.pty': { kind: 'switch', hint: 'pty.hint' },
      'hanging.tools': { kind: 'names', hint: 'tools.hint' },
      'budget.enabled': { kind: 'switch' },
      'budget.maxCalls': { kind: 'number', least: 1 },
      'budget.renew': { kind: 'choice', options: ['message', 'never'] },
      'budget.exclude': { kind: 'names', hint: 'exclude.hint' },
      'budget.include': { kind: 'names', hint: 'include.hint' },
      'repeat.enabled': { kind: 'switch' },
      'repeat.threshold': { kind: 'number', least: 2 },
      'repeat.exclude': { kind: 'names', hint: 'exclude.hint' },
      'repeat.include': { kind: 'names', hint: 'include.hint' },
    }

    /** Each text in English and in Chinese. */
    const TEXTS = {
      summary: [
        'Stops commands that hang, loops and runaway sessions.',
        '拦截会卡住的命令、循环调用和失控的会话。',
      ],
      general: ['General', '常规'],
      hanging: ['Commands that hang', '会卡住的命令'],
      budget: ['Call budget', '调用预算'],
      repeat: ['Repeated calls', '重复调用'],
      rules: ['Rules', '规则'],
      mode: ['Mode', '模式'],
      'mode.hint': [
        "This card edits Handrail's config.toml, which all your agent hosts share.",
        '此卡片直接编辑 Handrail 的 config.toml，所有智能体宿主共用该文件。',
      ],
      guard: ['Guard', '防护'],
      observe: ['Only observe', '仅观察'],
      observing: ['Handrail is only observing: it stops nothing.', 'Handrail 当前仅观察，不会拦截任何调用。'],
      'hanging.mode': ['When one is found', '发现时'],
      deny: ['Refuse it, with advice', '拒绝并给出建议'],
      ask: ['Ask me', '询问我'],
      'hanging.allowPatterns': ['Allow patterns', '放行模式'],
      'patterns.hint': ['One regular expression a line.', '每行一个正则表达式。'],
      'hanging.pty': ['Treat every shell as a terminal (PTY)', '将所有 shell 视为终端（PTY）'],
      'pty.hint': ['The persistent shell is recognised without this.', '持久 shell 会被自动识别，无需开启。'],
      'hanging.tools': ['Shell tools to check', '要检查的 shell 工具'],
      'tools.hint': [
        'Empty means every shell. Separate names with commas.',
        '留空表示所有 shell。用逗号分隔名称。',
      ],
      'budget.enabled': ['Limit the number of calls', '限制调用次数'],
      'budget.maxCalls': ['Calls allowed', '允许的调用次数'],
      'budget.renew': ['Start afresh', '重新计数'],
      message: ['With each message of mine', '每次我发送消息时'],
      never: ['Only in a new session', '仅在新会话中'],
      'budget.exclude': ['Tools not counted', '不计数的工具'],
      'budget.include': ['Count only these tools', '只统计这些工具'],
      'repeat.enabled': ['Stop repeated calls', '拦截重复调用'],
      'repeat.threshold': ['Identical calls allowed in a row', '允许连续相同调用的次数'],
      'repeat.exclude': ['Tools that may repeat', '允许重复的工具'],
      'repeat.include': ['Watch only these tools', '只检查这些工具'],
      'exclude.hint': ['Separate names with commas. * matches any text.', '用逗号分隔名称。* 匹配任意文本。'],
      'include.hint': ['Empty means all. * matches any text.', '留空表示全部。* 匹配任意文本。'],
      'profile.hint': [
        "This profile's cordis.patch.yml overrides config.toml here. Change it in that file.",
        '此配置档的 cordis.patch.yml 在这里覆盖了 config.toml，请在该文件中修改。',
      ],
      profile: ['Profile', '配置档'],
      elsewhere: ['Overridden', '已被覆盖'],
      'elsewhere.hint': [
        'A pause, the project’s .handrail.toml or a variable overrides config.toml here. “handrail status” says which.',
        '暂停、项目的 .handrail.toml 或环境变量在这里覆盖了 config.toml。运行“handrail status”可查看详情。',
      ],
      changed: ['Changed', '已修改'],
      reset: ['Reset', '重置'],
      resetField: ['Reset {label}', '重置{label}'],
      unsaved: ['Unsaved', '未保存'],
      discard: ['Discard', '放弃'],
      save: ['Save', '保存'],
      saving: ['Saving…', '正在保存…'],
      saved: ['Saved. It applies from the next call.', '已保存，从下一次调用起生效。'],
      refused: ['Nothing was saved. Correct the marked fields.', '未保存，请修正标出的字段。'],
      failed: ['Saving failed. Your changes are still here.', '保存失败，你的修改仍保留在这里。'],
      closing: [
        'Your changes to Handrail are not saved, so they are not in force. Save them now?',
        '你对 Handrail 的修改尚未保存，因此没有生效。现在保存吗？',
      ],
      notSaved: [
        'Your changes to Handrail could not be saved. Open its settings again to see why.',
        '你对 Handrail 的修改未能保存，请重新打开它的设置查看原因。',
      ],
      broken: [
        'Handrail cannot read its settings, so calls are refused. Run “handrail doctor” in a terminal. It reported:',
        'Handrail 无法读取设置，因此会拒绝所有调用。请在终端运行“handrail doctor”。原始报告：',
      ],
      unreachable: [
        'dsh does not answer, so these settings may be out of date.',
        'dsh 没有响应，这些设置可能已过时。',
      ],
      conflict: [
        'This was changed elsewhere while you edited it. Save again to keep yours, or discard to see the other.',
        '你编辑期间，此项已在别处被修改。再次保存将保留你的值，放弃则显示别处的值。',
      ],
      noShell: [
        'This leaves out “{item}”, the shell tool here, so no command is checked. Add it, or empty the list.',
        '列表中没有本机的 shell 工具“{item}”，因此不会检查任何命令。请添加它，或清空列表。',
      ],
      badPattern: ['This is not a valid regular expression: {item}', '这不是有效的正则表达式：{item}'],
      badItem: ['This is not a valid name: {item}', '这不是有效的名称：{item}'],
      badNumber: ['Enter a whole number of {item} or more.', '请输入不小于 {item} 的整数。'],
      rejected: ['Handrail does not accept this value.', 'Handrail 不接受此值。'],
      'rule.editor': ['Text editors', '文本编辑器'],
      'rule.pager': ['Pagers', '分页器'],
      'rule.tui': ['Full-screen programs', '全屏程序'],
      'rule.repl': ['Interactive interpreters', '交互式解释器'],
      'rule.remote-shell': ['Remote shells', '远程 shell'],
      'rule.container-tty': ['Container terminals', '容器终端'],
      'rule.git-editor': ['git opening an editor', 'git 打开编辑器'],
      'rule.git-interactive': ['Interactive git', '交互式 git'],
      'rule.watch': ['File watchers', '文件监视'],
      'rule.server': ['Servers', '常驻服务'],
      'rule.follow': ['Endless output', '持续输出'],
      'rule.prompt': ['Questions', '交互提问'],
      'rule.login': ['Logins', '登录'],
      'rule.tty-prompt': ['Terminal prompts', '终端提示'],
      'rule.endless': ['Endless loops', '无限循环'],
      'rule.stdin': ['Waiting for input', '等待标准输入'],
    }

    const STYLE = `
      .handrail { list-style: none; font-size: 13px; line-height: 1.5; overflow-wrap: anywhere;
        color: var(--dsw-alias-label-primary);
        border: 1px solid var(--dsw-alias-border-l2); border-radius: 12px; background: var(--dsw-alias-bg-layer-3) }
      .handrail summary { display: grid; grid-template-columns: minmax(0, 1fr) auto auto; gap: 4px 12px; align-items: center;
        padding: 14px 16px; cursor: pointer }
      .handrail summary::after { content: ''; grid-area: 1 / 3 / 3; width: 6px; height: 6px; margin-right: 4px; rotate: 45deg;
        border: solid var(--dsw-alias-label-tertiary); border-width: 0 1.5px 1.5px 0 }
      .handrail [open] summary::after { rotate: 225deg }
      .handrail summary strong { font-size: 15px; font-weight: 600 }
      .handrail summary small { grid-row: 2; font-size: 13px }
      .handrail fieldset, .handrail footer { margin: 0 16px; padding: 12px 0; min-width: 0; border: 0;
        border-top: 1px solid var(--dsw-alias-border-l2) }
      .handrail legend { float: left; width: 100%; padding: 0; font-size: 14px; font-weight: 600 }
      .handrail small { font-size: 12px; color: var(--dsw-alias-label-secondary) }
      .handrail mark { padding: 1px 8px; border-radius: 9px; font-size: 11px;
        color: var(--dsw-alias-label-secondary); background: var(--dsw-alias-bg-module-platform) }
      .handrail :is(select, textarea, [type=text], button) { box-sizing: border-box; min-width: 0; padding: 6px 12px; font: inherit; color: inherit;
        border: 1px solid var(--dsw-alias-border-l2); border-radius: 8px; background: var(--dsw-alias-bg-layer-3) }
      .handrail textarea { resize: vertical; font-family: monospace }
      .handrail [type=checkbox] { margin: 0; accent-color: var(--dsw-alias-label-primary) }
      .handrail button { cursor: pointer }
      .handrail :disabled { cursor: default; opacity: .5 }
      .handrail :focus-visible { outline: 2px solid var(--dsw-alias-label-primary); outline-offset: 2px }
      .handrail [aria-invalid=true] { border-color: var(--dsw-alias-state-error-primary) }
      .handrail :is(input, select, textarea, button) { scroll-margin: 90px 0 }
      .handrail [type=submit] { color: var(--dsw-alias-bg-layer-3); background: var(--dsw-alias-label-primary) }
      .handrail [role=alert] { color: var(--dsw-alias-state-error-primary); white-space: pre-wrap }
      .handrail-notice { margin: 0 16px 12px }
      .handrail-notice code { display: block; font-size: 12px; white-space: pre-wrap }
      .handrail footer { position: sticky; bottom: -24px; margin: 0; padding: 12px 16px; border-radius: 0 0 12px 12px;
        background: var(--dsw-alias-bg-layer-3) }
      .handrail :is(button, mark) { flex: none; white-space: nowrap }
      .handrail :is(footer, .handrail-head, .handrail-rules label) { display: flex; gap: 8px; align-items: center }
      .handrail :is(footer small, .handrail-head label) { flex: 1 }
      .handrail-head label { font-weight: 500 }
      .handrail .handrail-head button { padding: 0; border: 0; font-size: 12px; background: none }
      .handrail-field { clear: both; display: grid; gap: 6px; padding-top: 12px }
      .handrail-rules { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(230px, 100%), 1fr)); gap: 4px 12px }
      /* On a phone, dsh's own menu leaves a card about 100 px, so the open card takes the whole screen. */
      @media (max-width: 640px) {
        .handrail details:not([open]) summary { padding: 10px 8px; gap: 4px }
        .handrail details:not([open]) summary mark { grid-row: 3; justify-self: start }
        .handrail details[open] { position: fixed; inset: 0; z-index: 2; overflow-y: auto; background: var(--dsw-alias-bg-layer-3) }
        .handrail details[open] summary { position: sticky; top: 0; z-index: 1; background: var(--dsw-alias-bg-layer-3) }
        .handrail footer { bottom: 0 }
        .handrail-rules label { min-height: 28px }
      }`

    /**
     * The value that a control's content stands for; `null` for the default.
     * @param {string} name
     * @param {any} content
     */
    function parse(name, content) {
      if (content === null) return null
      const kind = FIELDS[name]?.kind
      if (kind === 'number') return Number(content)
      if (kind === 'lines') return content.split('\n').filter((/** @type {string} */ line) => line.trim())
      if (kind !== 'names') return content
      const names = content.split(/[\s,，]+/).filter(Boolean)
      return name === 'hanging.tools' && names.length === 0 ? null : names
    }

    /**
     * @param {string} name
     * @param {any} value
     */
    function format(name, value) {
      const kind = FIELDS[name]?.kind
      if (kind === 'number') return String(value)
      if (kind !== 'names' && kind !== 'lines') return value
      return (value ?? []).join(kind === 'lines' ? '\n' : ', ')
    }

    /**
     * @param {string} name
     * @param {any} content
     * @returns {Fault | undefined}
     */
    function numberFault(name, content) {
      const least = FIELDS[name]?.least
      const number = parse(name, content)
      if (least === undefined || number === null) return undefined
      return Number.isSafeInteger(number) && number >= least ? undefined : { code: 'badNumber', item: least }
    }

    /** The card's state. It outlives the card, so that closing Settings loses no edit. */
    class Form {
      /** @type {State} */
      state = { drafts: {}, faults: {} }
      /** @type {Set<() => void>} */
      #listeners = new Set()
      /** @type {Promise<unknown>} Requests take turns, so that an old view never replaces a newer one. */
      #queue = Promise.resolve()
      #isRefreshing = false
      #rpc

      /** @param {Rpc} rpc */
      constructor(rpc) {
        this.#rpc = rpc
      }

      /** @param {() => void} listener */
      subscribe = (listener) => {
        this.#listeners.add(listener)
        return () => void this.#listeners.delete(listener)
      }

      get isDirty() {
        return Object.keys(this.state.drafts).length > 0
      }

      /**
       * @param {string} name
       * @param {unknown} content
       */
      edit(name, content) {
        const { view, status } = this.state
        const drafts = { ...this.state.drafts }
        const was = name in drafts ? drafts[name].was : (view?.config[name] ?? null)
        // During a save, the view is about to change, so even a return to its value is an edit.
        if (status !== 'saving' && content === format(name, view?.config[name])) delete drafts[name]
        else drafts[name] = { content, was }

        const faults = { ...this.state.faults }
        const fault = numberFault(name, content)
        if (fault) faults[name] = fault
        else delete faults[name]
        this.#update({ drafts, faults, status: status === 'saving' ? status : undefined })
      }

      discard() {
        this.#update({ drafts: {}, faults: {}, status: undefined })
      }

      async refresh() {
        if (this.#isRefreshing || this.state.status === 'saving') return
        this.#isRefreshing = true
        const outcome = await this.#call('read', {})
        this.#isRefreshing = false
        if (!outcome) this.#update({ problem: 'unreachable' })
        else if (outcome.view) this.#update({ view: outcome.view, problem: undefined })
        else this.#update({ view: undefined, problem: 'broken', details: outcome.error })
      }

      /** Saves every draft or none, and returns whether it did. */
      async save() {
        const sent = this.state.drafts
        if (Object.keys(sent).some((name) => numberFault(name, sent[name].content))) {
          this.#update({ status: 'refused' })
          return false
        }
        this.#update({ status: 'saving' })
        const changes = Object.entries(sent).map(([key, { content, was }]) => {
          return { key, value: parse(key, content), was }
        })
        const outcome = await this.#call('save', { changes })
        if (!outcome?.view) {
          this.#update({ status: 'failed', details: outcome?.error })
          return false
        }
        const { view, faults } = outcome
        const isSaved = Object.keys(faults).length === 0
        /** @type {State['drafts']} What is left: all that was refused, and what was typed meanwhile. */
        const drafts = {}
        for (const [name, draft] of Object.entries(this.state.drafts)) {
          if (isSaved && draft === sent[name]) continue
          const isSeen = isSaved ? name in sent : faults[name]?.code === 'conflict'
          drafts[name] = isSeen ? { ...draft, was: view.config[name] ?? null } : draft
        }
        const status = Object.keys(drafts).length === 0 ? 'saved' : undefined
        this.#update({ view, drafts, faults, status: isSaved ? status : 'refused' })
        return isSaved
      }

      /**
       * @param {string} endpoint
       * @param {object} payload
       */
      #call(endpoint, payload) {
        const send = async () => (await this.#rpc.call(`/${NAMESPACE}`, endpoint, payload)).value
        const outcome = this.#queue.then(send).catch(() => undefined)
        this.#queue = outcome
        return outcome
      }

      /** @param {Partial<State>} changes */
      #update(changes) {
        this.state = { ...this.state, ...changes }
        for (const listener of this.#listeners) listener()
      }
    }

    /**
     * What a control holds: its draft, or else the value in force.
     * @param {string} name
     * @param {RowProps['state']} state
     */
    function contentOf(name, { view, drafts }) {
      if (!(name in drafts)) return format(name, view.inForce[name])
      return drafts[name].content ?? format(name, view.defaults[name])
    }

    /** @param {RowProps & {form: Form, shared?: object}} props */
    function Control({ name, state, t, form, shared }) {
      const { kind, options = [] } = FIELDS[name] ?? { kind: 'switch' }
      const value = contentOf(name, state)
      const props = {
        ...shared,
        disabled: name in state.view.overridden,
        /** @param {{target: any}} event */
        onChange: ({ target }) => form.edit(name, kind === 'switch' ? target.checked : target.value),
      }
      if (kind === 'switch') return h('input', { ...props, type: 'checkbox', checked: value === true })
      if (kind === 'lines') return h('textarea', { ...props, value, rows: 3, spellCheck: false })
      if (kind === 'choice') {
        const choices = options.map((option) => h('option', { key: option, value: option }, t(option)))
        return h('select', { ...props, value }, choices)
      }
      const inputMode = kind === 'number' ? 'numeric' : 'text'
      return h('input', { ...props, value, type: 'text', inputMode, spellCheck: false })
    }

    /**
     * Lays out a field: the parts of its `head` in a row, and the rest below.
     * @param {ReactNode[]} head
     * @param {ReactNode[]} below
     */
    function field(head, ...below) {
      const row = h('div', { className: 'handrail-head' }, ...head)
      return h('div', { className: 'handrail-field' }, row, ...below)
    }

    /** @param {RowProps & {form: Form}} props */
    function Row(props) {
      const { name, state, t, form } = props
      const { view, drafts, faults } = state
      const id = useId()
      const isSwitch = FIELDS[name].kind === 'switch'
      const overrider = view.overridden[name]
      const isChanged = !overrider && contentOf(name, state) !== format(name, view.defaults[name])
      const isUnchecked = name === 'hanging.tools' && view.uncheckedShell && !(name in drafts)
      const fault = isUnchecked ? { code: 'noShell', item: view.uncheckedShell } : faults[name]
      const hint = overrider ? `${overrider}.hint` : FIELDS[name].hint
      const shared = { id, 'aria-invalid': Boolean(fault), 'aria-describedby': `${id}-fault ${id}-hint` }
      const control = h(Control, { ...props, shared })
      const reset = {
        type: 'button',
        'aria-label': t('resetField', { label: t(name) }),
        onClick: () => form.edit(name, null),
      }
      return field(
        [
          isSwitch && control,
          h('label', { htmlFor: id }, t(name)),
          overrider && h('mark', null, t(overrider)),
          isChanged && h('mark', null, t('changed')),
          isChanged && h('button', reset, t('reset')),
        ],
        !isSwitch && control,
        fault && h('small', { id: `${id}-fault`, role: 'alert' }, t(fault.code, fault)),
        hint && h('small', { id: `${id}-hint` }, t(hint)),
      )
    }

    /** @param {Omit<RowProps, 'name'> & {form: Form}} props */
    function Rules(props) {
      const { state, t } = props
      const overrider = state.view.rules.map((id) => state.view.overridden[`rule.${id}`]).find(Boolean)
      const switches = state.view.rules.map((id) => {
        const name = `rule.${id}`
        const control = h(Control, { ...props, name })
        return h('label', { key: id }, control, name in TEXTS && t(name), ' ', h('small', null, id))
      })
      return field(
        [h('label', null, t('rules')), overrider && h('mark', null, t(overrider))],
        h('div', { className: 'handrail-rules', role: 'group', 'aria-label': t('rules') }, switches),
        overrider && h('small', null, t(`${overrider}.hint`)),
      )
    }

    /** @param {Omit<RowProps, 'name'> & {form: Form, section: string}} props */
    function Section({ section, ...props }) {
      const names = Object.keys(FIELDS).filter((name) =>
        section === 'general' ? !name.includes('.') : name.startsWith(`${section}.`),
      )
      const [first, ...others] = names.map((name) => h(Row, { ...props, key: name, name }))
      const rules = section === 'hanging' && h(Rules, props)
      return h('fieldset', null, h('legend', null, props.t(section)), first, rules, others)
    }

    /** @param {{state: State, t: Translate}} props */
    function Notice({ state: { view, problem, status, details }, t }) {
      const isObserving = view?.inForce.mode === 'observe'
      const text = problem ?? (status === 'failed' ? 'failed' : isObserving && 'observing')
      if (!text) return null
      const report = (text === 'broken' || text === 'failed') && details && h('code', { lang: 'en' }, details)
      return h('div', { className: 'handrail-notice', role: 'alert' }, t(text), report)
    }

    /** @param {{form: Form, t: Translate}} props */
    function Footer({ form, t }) {
      const { status } = form.state
      const isFault = status === 'refused' || status === 'failed'
      const disabled = !form.isDirty || status === 'saving'
      return h(
        'footer',
        null,
        h('small', { role: isFault ? 'alert' : 'status' }, status && t(status)),
        h('button', { type: 'button', disabled, onClick: () => form.discard() }, t('discard')),
        h('button', { type: 'submit', disabled }, t('save')),
      )
    }

    /** @param {Omit<RowProps, 'name'> & {form: Form}} props */
    function Settings(props) {
      /** @param {{preventDefault(): void, currentTarget: any}} event */
      async function onSubmit(event) {
        event.preventDefault()
        const element = event.currentTarget
        if (await props.form.save()) return
        requestAnimationFrame(() => {
          const invalid = element.querySelector('[aria-invalid=true]')
          invalid?.focus()
          invalid?.scrollIntoView({ block: 'center' })
        })
      }

      const sections = SECTIONS.map((section) => h(Section, { ...props, key: section, section }))
      return h('form', { onSubmit }, sections, h(Footer, props))
    }

    /** @param {{form: Form, t: Translate}} props */
    function Card({ form, t }) {
      const state = useSyncExternalStore(form.subscribe, () => form.state)
      const [isOpen, setOpen] = useState(false)

      // The file also changes through the command line, other tabs and editors.
      useEffect(() => {
        form.refresh()
        if (!isOpen) return undefined
        const timer = setInterval(() => document.hidden || form.refresh(), REFRESH_MS)
        return () => clearInterval(timer)
      }, [form, isOpen])

      // dsh cannot be asked to keep Settings open, so the question comes just after it has closed.
      useEffect(() => () => void setTimeout(offerToSave, 0, form, t), [form])

      const { view } = state
      const mark = form.isDirty ? 'unsaved' : view?.inForce.mode === 'observe' && 'observe'
      const title = [h('strong', null, 'Handrail'), h('small', null, t('summary'))]
      const details = h(
        'details',
        { onToggle: (/** @type {{currentTarget: any}} */ event) => setOpen(event.currentTarget.open) },
        h('summary', null, ...title, mark && h('mark', null, t(mark))),
        h(Notice, { state, t }),
        view && h(Settings, { state: { ...state, view }, form, t }),
      )
      return h('li', { className: 'handrail' }, h('style', null, STYLE), details)
    }

    /**
     * @param {Form} form
     * @param {Translate} t
     */
    async function offerToSave(form, t) {
      if (!form.isDirty || form.state.status === 'saving' || !confirm(t('closing'))) return
      if (!(await form.save())) alert(t('notSaved'))
    }

    /** @param {WebContext} ctx */
    function apply(ctx) {
      const form = new Form(ctx.get('connection').rpc)
      ctx.effect(() => {
        /** @param {Event} event */
        const warn = (event) => {
          if (form.isDirty) event.preventDefault()
        }
        addEventListener('beforeunload', warn)
        return () => removeEventListener('beforeunload', warn)
      })

      /** @param {number} language */
      const dictionary = (language) =>
        Object.fromEntries(Object.entries(TEXTS).map(([key, texts]) => [key, texts[language]]))
      ctx.effect(() => ctx.locale.register(NAMESPACE, { en: dictionary(0), zh: dictionary(1) }))
      const slot = 'settings.plugin.item'
      const card = (/** @type {{t: Translate}} */ { t }) => h(Card, { form, t })
      ctx.slots.inject(slot, () =>
        ctx.slots.register({ name: slot, key: NAMESPACE, locale: NAMESPACE }, card),
      )
    }

    return { inject: ['slots', 'locale', 'connection', 'remote'], apply }
  },
})
