import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

const SOURCE = 'tasks/apply-guard/src';
const COMMAND_FOLDERS = ['terraform', 'scram', 'stack'];

export default defineConfig(
  globalIgnores(['dist', '.tools']),
  js.configs.recommended,
  typescript.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: { '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_' }] },
  },
  {
    files: [`${SOURCE}/**/*.ts`],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      'no-console': 'error',
    },
  },
  // Commands import neither each other nor a host.
  COMMAND_FOLDERS.map((folder) => ({
    files: [`${SOURCE}/${folder}/**/*.ts`],
    rules: {
      'no-restricted-imports': [
        'error',
        {
          patterns: ['hosts', ...COMMAND_FOLDERS.filter((other) => other !== folder)].map(
            (other) => `../**/${other}/*`,
          ),
        },
      ],
    },
  })),
);
