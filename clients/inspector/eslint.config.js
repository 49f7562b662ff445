import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

// Text from a world must stay text, so nothing here may hand a string to the HTML parser.
const noMarkup = {
  selector:
    ":matches(Identifier, JSXIdentifier)[name=/^(dangerouslySetInnerHTML|(inner|outer|insertAdjacent)HTML)$/]",
  message: "Render text through JSX or textContent.",
};

export default typescript.config(
  js.configs.recommended,
  {
    files: ["src/**/*.{ts,tsx}"],
    extends: typescript.configs.recommendedTypeChecked,
    languageOptions: { parserOptions: { projectService: true } },
    rules: { "no-restricted-syntax": ["error", noMarkup] },
  },
  { files: ["**/*.js"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
);
