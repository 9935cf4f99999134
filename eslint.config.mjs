import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["target/"] },
  js.configs.recommended,
  { ignores: ["daemon/**"], languageOptions: { globals: globals.node } },
  { files: ["daemon/**/*.js"], languageOptions: { globals: globals.browser } },
];
