import js from "@eslint/js";
import typescript from "typescript-eslint";

const markup = "/^(dangerouslySetInnerHTML|innerHTML|outerHTML|insertAdjacentHTML)$/";

export default [
  js.configs.recommended,
  ...typescript.configs.strict,
  {
    rules: {
      "no-restricted-syntax": ["error", { selector: `[name=${markup}]`, message: "Event text is shown as text." }],
    },
  },
];
