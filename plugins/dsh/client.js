// The settings card in dsh's web UI. dsh serves this one file to the browser as a plain script.

/** @import { Drafts, Field, FieldProps, Require, Snapshot, WebContext } from './web.js' */

window.__ModuleLoader__.load({
  id: 'handrail',
  /** @param {Require} require */
  factory(require) {
    const { createElement: h, useId, useState, useSyncExternalStore } = require('react')
    const NAMESPACE = 'handrail'

    /** @type {Record<string, Record<string, Field>>} The config's own sections and keys. */
    const SECTIONS = {
      hanging: {
        mode: { kind: 'choice', options: ['deny', 'ask'] },
        disabledRules: { kind: 'rules' },
        allowPatterns: { kind: 'lines' },
        pty: { kind: 'switch' },
        tools: { kind: 'names' },
      },
      budget: {
        enabled: { kind: 'switch' },
        maxCalls: { kind: 'number', least: 1 },
        renew: { kind: 'choice', options: ['message', 'never'] },
        exclude: { kind: 'names' },
        include: { kind: 'names' },
      },
      repeat: {
        enabled: { kind: 'switch' },
        threshold: { kind: 'number', least: 2 },
        exclude: { kind: 'names' },
        include: { kind: 'names' },
      },
    }

    /** Each text in English and in Chinese. */
    const TEXTS = {
      summary: [
        'Stops commands that hang, loops and runaway sessions.',
        '拦截会卡住的命令、循环调用和失控的会话。',
      ],
      hanging: ['Commands that hang', '会卡住的命令'],
      budget: ['Call budget', '调用预算'],
      repeat: ['Repeated calls', '重复调用'],
      mode: ['When one is found', '发现时'],
      deny: ['Refuse it, with advice', '拒绝并给出建议'],
      ask: ['Ask me', '询问我'],
      disabledRules: ['Rules', '规则'],
      allowPatterns: ['Allow patterns', '放行模式'],
      'allowPatterns.hint': ['One regular expression a line.', '每行一个正则表达式。'],
      pty: ['Treat every shell as a terminal (PTY)', '将所有 shell 视为终端（PTY）'],
      'pty.hint': ['The persistent shell is recognised without this.', '持久 shell 会被自动识别，无需开启。'],
      tools: ['Shell tools to check', '要检查的 shell 工具'],
      enabled: ['On', '启用'],
      maxCalls: ['Calls allowed', '允许的调用次数'],
      renew: ['Start afresh', '重新计数'],
      message: ['With each message of mine', '每次我发送消息时'],
      never: ['Only in a new session', '仅在新会话中'],
      threshold: ['Identical calls allowed in a row', '允许连续相同调用的次数'],
      exclude: ['Tools not counted', '不计数的工具'],
      include: ['Count only these tools', '只统计这些工具'],
      'names.hint': ['Separate names with commas.', '用逗号分隔名称。'],
      'include.hint': ['Empty means all. * matches any text.', '留空表示全部。* 匹配任意文本。'],
      'number.invalid': ['Enter a whole number of {least} or more.', '请输入不小于 {least} 的整数。'],
      changed: ['Changed', '已修改'],
      reset: ['Reset', '重置'],
      unsaved: ['Unsaved', '未保存'],
      discard: ['Discard', '放弃'],
      save: ['Save', '保存'],
      saved: ['Saved. It applies from the next call.', '已保存，从下一次调用起生效。'],
      failed: ['Not saved: {cause}', '未保存：{cause}'],
      broken: ['Mend this, then restart dsh: {cause}', '请先修复此问题，然后重启 dsh：{cause}'],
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
      .handrail { list-style: none; font-size: 13px; line-height: 1.5; color: var(--dsw-alias-label-primary);
        border: 1px solid var(--dsw-alias-border-l2); border-radius: 12px; background: var(--dsw-alias-bg-layer-3) }
      .handrail summary { display: grid; grid-template-columns: 1fr auto auto; gap: 4px 12px; align-items: center;
        padding: 14px 16px; cursor: pointer }
      .handrail summary::after { content: ''; grid-area: 1 / 3 / 3; width: 6px; height: 6px; margin-right: 4px; rotate: 45deg;
        border: solid var(--dsw-alias-label-tertiary); border-width: 0 1.5px 1.5px 0 }
      .handrail [open] summary::after { rotate: 225deg }
      .handrail summary strong { font-size: 15px; font-weight: 600 }
      .handrail summary small { grid-row: 2; font-size: 13px }
      .handrail fieldset, .handrail footer { margin: 0 16px; padding: 12px 0; min-width: 0; border: 0;
        border-top: 1px solid var(--dsw-alias-border-l2) }
      .handrail legend { float: left; width: 100%; padding: 0; font-size: 14px; font-weight: 600 }
      .handrail small { font-size: 12px; color: var(--dsw-alias-label-tertiary) }
      .handrail mark { padding: 1px 8px; border-radius: 9px; font-size: 11px;
        color: var(--dsw-alias-label-secondary); background: var(--dsw-alias-bg-module-platform) }
      .handrail :is(select, textarea, [type=text], button) { padding: 6px 12px; font: inherit; color: inherit;
        border: 1px solid var(--dsw-alias-border-l2); border-radius: 8px; background: var(--dsw-alias-bg-layer-3) }
      .handrail textarea { resize: vertical; font-family: monospace }
      .handrail [type=checkbox] { margin: 0; accent-color: var(--dsw-alias-label-primary) }
      .handrail button { cursor: pointer }
      .handrail button:disabled { cursor: default; opacity: .4 }
      .handrail [type=submit] { color: var(--dsw-alias-bg-layer-3); background: var(--dsw-alias-label-primary) }
      .handrail [role=alert] { color: var(--dsw-alias-state-error-primary); white-space: pre-wrap; overflow-wrap: anywhere }
      .handrail :is(footer, .handrail-head, .handrail-rules label) { display: flex; gap: 8px; align-items: center }
      .handrail :is(footer small, .handrail-head label) { flex: 1 }
      .handrail-head label { font-weight: 500 }
      .handrail .handrail-head button { padding: 0; border: 0; font-size: 12px; background: none }
      .handrail-field { clear: both; display: grid; gap: 6px; padding-top: 12px }
      .handrail-rules { display: grid; grid-template-columns: repeat(auto-fill, minmax(230px, 1fr)); gap: 4px 12px }`

    /**
     * The value that a control's content stands for; `undefined` if it is not valid.
     * @param {Field} field
     * @param {any} content
     */
    function parse({ kind, least = 0 }, content) {
      if (kind === 'names') return content.split(/[\s,，]+/).filter(Boolean)
      if (kind === 'lines') return content.split('\n').filter((/** @type {string} */ line) => line.trim())
      if (kind !== 'number') return content
      return Number.isSafeInteger(Number(content)) && Number(content) >= least ? Number(content) : undefined
    }

    /**
     * @param {Field} field
     * @param {any} value
     */
    function format({ kind }, value) {
      if (kind !== 'names' && kind !== 'lines') return value
      return [value ?? []].flat().join(kind === 'lines' ? '\n' : ', ')
    }

    /** @param {FieldProps & {id: string}} props */
    function Control({ id, field, content, rules, edit, t }) {
      /** @param {{target: any}} event */
      const onChange = ({ target }) => edit(field.kind === 'switch' ? target.checked : target.value)
      switch (field.kind) {
        case 'switch':
          return h('input', { id, type: 'checkbox', checked: content === true, onChange })
        case 'choice':
          return h(
            'select',
            { id, value: content, onChange },
            field.options?.map((value) => h('option', { key: value, value }, t(value))),
          )
        case 'lines':
          return h('textarea', { id, value: content, rows: 3, spellCheck: false, onChange })
        case 'rules':
          return h(
            'div',
            { className: 'handrail-rules', role: 'group', 'aria-labelledby': `${id}-label` },
            rules.map((rule) =>
              h(RuleSwitch, { key: rule, rule, disabled: [content ?? []].flat(), edit, t }),
            ),
          )
        default:
          return h('input', { id, type: 'text', value: content, spellCheck: false, onChange })
      }
    }

    /** @param {Pick<FieldProps, 'edit' | 't'> & {rule: string, disabled: string[]}} props */
    function RuleSwitch({ rule, disabled, edit, t }) {
      const checked = !disabled.includes(rule)
      const onChange = () => edit(checked ? [...disabled, rule] : disabled.filter((other) => other !== rule))
      return h(
        'label',
        null,
        h('input', { type: 'checkbox', checked, onChange }),
        `rule.${rule}` in TEXTS && t(`rule.${rule}`),
        ' ',
        h('small', null, rule),
      )
    }

    /** @param {FieldProps} props */
    function Row(props) {
      const { name, field, content, changed, reset, t } = props
      const id = useId()
      const control = h(Control, { ...props, id })
      const hint = [`${name}.hint`, `${field.kind}.hint`].find((key) => key in TEXTS)
      const invalid = field.kind === 'number' && parse(field, content) === undefined
      return h(
        'div',
        { className: 'handrail-field' },
        h(
          'div',
          { className: 'handrail-head' },
          field.kind === 'switch' && control,
          h('label', { id: `${id}-label`, htmlFor: id }, t(name)),
          changed && h('mark', null, t('changed')),
          changed && h('button', { type: 'button', onClick: reset }, t('reset')),
        ),
        field.kind !== 'switch' && control,
        invalid && h('small', { role: 'alert' }, t('number.invalid', { least: field.least })),
        hint && h('small', null, t(hint)),
      )
    }

    /** @param {{section: string, value: NonNullable<Snapshot['value']>, drafts: Drafts, stage(path: string, content: unknown): void, t: FieldProps['t']}} props */
    function Section({ section, value, drafts, stage, t }) {
      const rules = (value.inherited.rules ?? []).filter(({ kind }) => kind === 'hang').map(({ id }) => id)
      const rows = Object.entries(SECTIONS[section]).map(([name, field]) => {
        const path = `${section}.${name}`
        const own = path in drafts ? drafts[path] : undefined
        const stored = own === null ? undefined : value[section]?.[name]
        const content = own ?? format(field, stored ?? value.inherited[section]?.[name])
        const changed = (own ?? stored) !== undefined
        return h(Row, {
          key: name,
          name,
          field,
          content,
          changed,
          rules,
          t,
          edit: (next) => stage(path, next),
          reset: () => stage(path, null),
        })
      })
      return h('fieldset', null, h('legend', null, t(section)), rows)
    }

    /** @param {Drafts} drafts */
    function operations(drafts) {
      return Object.entries(drafts).map(([dotted, content]) => {
        const path = dotted.split('.')
        return content === null
          ? { op: 'unset', path }
          : { op: 'set', path, value: parse(SECTIONS[path[0]][path[1]], content) }
      })
    }

    /** @param {WebContext} ctx */
    function apply(ctx) {
      const scope = ctx.settingsScope.bind({ namespace: NAMESPACE })
      const subscribe = scope.subscribe.bind(scope)

      /** @param {{t: FieldProps['t']}} props */
      function Card({ t }) {
        const { value, writable } = useSyncExternalStore(subscribe, () => scope.getSnapshot())
        const [drafts, setDrafts] = useState(/** @type {Drafts} */ ({}))
        const [outcome, setOutcome] = useState(/** @type {{key: string, cause?: string} | null} */ (null))
        if (!value) return null

        const ops = operations(drafts)
        const savable =
          writable && ops.length > 0 && ops.every((op) => op.op === 'unset' || op.value !== undefined)
        /** @param {Drafts} next */
        const draft = (next) => (setDrafts(next), setOutcome(null))

        /** One write for all fields, so that a refused value leaves everything as it was. @param {{preventDefault(): void}} event */
        async function onSubmit(event) {
          event.preventDefault()
          const cause = await ctx
            .get('connection')
            .api.settings.mutate({ ns: NAMESPACE, ops })
            .then(({ result }) => result.error?.message, String)
          if (!cause) setDrafts({})
          setOutcome({ key: cause ? 'failed' : 'saved', cause })
        }

        const { error } = value.inherited
        const notice = error ? { key: 'broken', cause: error } : outcome
        return h(
          'li',
          { className: 'handrail' },
          h('style', null, STYLE),
          h(
            'details',
            null,
            h(
              'summary',
              null,
              h('strong', null, 'Handrail'),
              h('small', null, t('summary')),
              ops.length > 0 && h('mark', null, t('unsaved')),
            ),
            h(
              'form',
              { onSubmit },
              !error &&
                Object.keys(SECTIONS).map((section) =>
                  h(Section, {
                    key: section,
                    section,
                    value,
                    drafts,
                    t,
                    stage: (path, content) => draft({ ...drafts, [path]: content }),
                  }),
                ),
              h(
                'footer',
                null,
                h('small', { role: notice?.cause ? 'alert' : 'status' }, notice && t(notice.key, notice)),
                h(
                  'button',
                  { type: 'button', disabled: ops.length === 0, onClick: () => draft({}) },
                  t('discard'),
                ),
                h('button', { type: 'submit', disabled: !savable }, t('save')),
              ),
            ),
          ),
        )
      }

      /** @param {number} language */
      const dictionary = (language) =>
        Object.fromEntries(Object.entries(TEXTS).map(([key, texts]) => [key, texts[language]]))
      ctx.effect(() => ctx.locale.register(NAMESPACE, { en: dictionary(0), zh: dictionary(1) }))
      const slot = 'settings.plugin.item'
      ctx.slots.inject(slot, () =>
        ctx.slots.register({ name: slot, key: NAMESPACE, locale: NAMESPACE }, Card),
      )
    }

    return { inject: ['slots', 'locale', 'connection', 'remote', 'settingsScope'], apply }
  },
})
