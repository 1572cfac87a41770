import js from '@eslint/js'
import globals from 'globals'

export default [
  { ignores: ['target/'] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: {
      eqeqeq: 'error',
      'no-unused-vars': ['error', { argsIgnorePattern: '^_' }],
      'no-var': 'error',
      'prefer-const': 'error',
    },
  },
  { files: ['plugins/dsh/client.js'], languageOptions: { sourceType: 'script', globals: globals.browser } },
]
