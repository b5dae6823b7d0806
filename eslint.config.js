import js from "@eslint/js";
import typescript from "typescript-eslint";

export default typescript.config(
  { ignores: ["**/node_modules", "**/dist", ".venv", "functions/cellwright_api/static"] },
  { files: ["**/*.ts", "**/*.tsx"], extends: [js.configs.recommended, ...typescript.configs.recommended] },
);
