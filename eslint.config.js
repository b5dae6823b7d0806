import js from "@eslint/js";
import typescript from "typescript-eslint";

export default typescript.config(
  { ignores: ["**/node_modules", "**/dist", ".venv", ".tools", "site", "functions/cellwright_api/static", "clients/typescript/src/schema.ts", "**/bridge.d.ts"] },
  { files: ["**/*.ts", "**/*.tsx"], extends: [js.configs.recommended, ...typescript.configs.recommended] },
);
