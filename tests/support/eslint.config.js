// ESLint's recommended rules, for scripts that node runs.
const { configs } = require("@eslint/js");

const globals = Object.fromEntries(Object.getOwnPropertyNames(globalThis).map((name) => [name, "readonly"]));

module.exports = [configs.recommended, { languageOptions: { sourceType: "commonjs", globals } }];
