import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ["segment_browser.js"], languageOptions: { globals: globals.browser } },
];
