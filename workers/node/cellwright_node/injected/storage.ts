// Reads and writes one origin's storage, from an isolated world of one of its documents.

import type { StorageFunctions } from "./model/bridge";
import { awaitWrites, type Database, dump, restore, TooLarge } from "./state/databases";

const MAX_DATABASE_CHARS = 30 * 2 ** 20;
// Up to this size, copying databases costs about as much as asking whether they have changed.
const SMALL_CHARS = 32 * 2 ** 10;

const last: { local?: string; session?: string; databases?: string } = {};
const tooLarge = new Set<string>();
let skipped = false;

/**
 * What has changed since the last call in this document, or everything if `all`.
 * Large databases are copied only if `written`; otherwise this just waits for the page's writes to finish.
 */
async function readStorage(all: boolean, written: boolean) {
  const now = { local: items(localStorage), session: items(sessionStorage), databases: last.databases };
  const names = (await indexedDB.databases()).map((database) => database.name ?? "").sort();
  const copied = all || written || now.databases === undefined || now.databases.length < SMALL_CHARS;
  if (copied) now.databases = await dumpAll(names);
  else await Promise.all(names.map(awaitWrites));
  const changed = (part: keyof typeof now) => (all || now[part] !== last[part] ? now[part] : undefined);
  const session = changed("session");
  const reply = {
    origin: location.origin,
    local: changed("local"),
    session: session && JSON.parse(session),
    databases: changed("databases"),
    copied,
    skipped,
    leftOut: names.filter((name) => tooLarge.has(name)),
  };
  Object.assign(last, now);
  return reply;
}

async function writeStorage(local: string, databases: string): Promise<void> {
  // A woken tab may have been given its items already, and have changed them since.
  if (!localStorage.length) for (const [name, value] of JSON.parse(local)) localStorage.setItem(name, value);
  await Promise.all((JSON.parse(databases) as Database[]).map(restore));
}

export const { read, write } = { read: readStorage, write: writeStorage } satisfies StorageFunctions;

function items(storage: Storage): string {
  const names = Array.from({ length: storage.length }, (_, at) => storage.key(at) ?? "");
  return JSON.stringify(names.sort().map((name) => [name, storage.getItem(name)]));
}

async function dumpAll(names: string[]): Promise<string> {
  skipped = false;
  const texts = await Promise.all(names.map(dumpOne));
  // The smallest go first, so that a cache does not crowd out a login.
  let room = MAX_DATABASE_CHARS;
  for (const [at, text] of [...texts.entries()].sort(([, a], [, b]) => a.length - b.length)) {
    room -= text.length;
    if (room < 0) tooLarge.add(names[at] ?? "");
  }
  skipped ||= names.some((name) => tooLarge.has(name));
  return `[${texts.filter((text, at) => text && !tooLarge.has(names[at] ?? "")).join(",")}]`;
}

async function dumpOne(name: string): Promise<string> {
  if (tooLarge.has(name)) return "";
  try {
    return JSON.stringify(await dump(name, () => (skipped = true))) ?? "";
  } catch (error) {
    if (!(error instanceof TooLarge || error instanceof RangeError)) throw error;
    tooLarge.add(name);
    return "";
  }
}
