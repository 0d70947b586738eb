import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import hooks from "eslint-plugin-react-hooks";
import typescript from "typescript-eslint";

const asHtml = "/^(innerHTML|outerHTML|insertAdjacentHTML|dangerouslySetInnerHTML)$/";

export default defineConfig(
  { ignores: ["src/api/schema.ts"] },
  js.configs.recommended,
  typescript.configs.strict,
  hooks.configs.flat.recommended,
  {
    rules: {
      // A rule for the React Compiler. It rejects assignments to Preact's signals and refs.
      "react-hooks/immutability": "off",
      "no-restricted-syntax": [
        "error",
        { selector: `:matches(Identifier, JSXIdentifier)[name=${asHtml}]`, message: "Text from a job is never HTML." },
      ],
    },
  },
  {
    ignores: ["src/api/client.ts"],
    rules: { "no-restricted-globals": ["error", { name: "fetch", message: "Go through api/client.ts." }] },
  },
);
