/** Bundles the console and the live page into the folder that replicas serve. */

import { copyFile, cp } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const outdir = here("../../functions/cellwright_api/static");

await build({
  entryPoints: { console: here("src/main.tsx"), live: here("src/live/main.tsx") },
  outdir,
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  loader: { ".woff2": "file" },
  assetNames: "[name]",
  logLevel: "warning",
});
await cp(here("public"), outdir, { recursive: true });
await copyFile(here("../../node_modules/@fontsource-variable/inter/LICENSE"), `${outdir}/inter-license.txt`);
