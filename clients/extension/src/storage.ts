/** Runs in a site's tab, and reads its storage as a render node would. */

import { read } from "../../../workers/node/cellwright_node/injected/storage";

declare global {
  var readCellwrightStorage: typeof readStorage;
}

async function readStorage() {
  const { origin, local, session, databases, skipped, leftOut } = await read(true, true);
  const named = (items: [string, string][]) => items.map(([name, value]) => ({ name, value }));
  const areas = { localStorage: named(JSON.parse(local!)), sessionStorage: named(session) };
  // As text, the page's values cross to the extension exactly as they are.
  return { origin, json: JSON.stringify({ origin, ...areas, indexedDB: JSON.parse(databases!) }), skipped, leftOut };
}

globalThis.readCellwrightStorage = readStorage;
