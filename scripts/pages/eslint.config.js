import js from '@eslint/js';

export default [
  js.configs.recommended,
  {
    rules: {
      eqeqeq: 'error',
      'no-eval': 'error',
      'no-shadow': 'error',
      'no-var': 'error',
      'prefer-const': 'error',
      // tsc knows the browser's names, and demands the JSDoc types.
      'no-undef': 'off',
    },
  },
];
