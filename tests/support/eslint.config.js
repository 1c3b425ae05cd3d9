// ESLint's recommended rules, for the page and for the scripts that node runs.
const { configs } = require("@eslint/js");
const globals = require("globals");

const page = ["templates/ui/**"];

module.exports = [
  configs.recommended,
  { ignores: page, languageOptions: { sourceType: "commonjs", globals: globals.node } },
  { files: page, languageOptions: { sourceType: "module", globals: globals.browser } },
  // These also hold functions that run in the browser.
  { files: ["tests/ui/**", "bench/ui.js"], languageOptions: { globals: globals.browser } },
];
