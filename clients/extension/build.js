/** Bundles the extension into dist, which Chrome loads as it is. */

import { cp } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));

await build({
  entryPoints: [here("src/popup.tsx"), here("src/background.ts")],
  outdir: here("dist"),
  bundle: true,
  format: "esm",
  target: "chrome132",
  loader: { ".woff2": "file" },
  assetNames: "[name]",
  logLevel: "warning",
});
// Chrome runs this one in a page as a plain script, whose names must not clash when it is run again.
await build({
  entryPoints: [here("src/storage.ts")],
  outdir: here("dist"),
  bundle: true,
  format: "iife",
  logLevel: "warning",
});
await cp(here("public"), here("dist"), { recursive: true });
