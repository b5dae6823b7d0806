// Copies whole IndexedDB databases out and in.

import { decode, encode, isPlain } from "./values";

interface Path {
  keyPath?: string;
  keyPathArray?: string[];
}
interface Row {
  key?: unknown;
  keyEncoded?: unknown;
  value?: unknown;
  valueEncoded?: unknown;
}
interface Store extends Path {
  name: string;
  autoIncrement: boolean;
  indexes: (Path & { name: string; multiEntry: boolean; unique: boolean })[];
  records: Row[];
}
export interface Database {
  name: string;
  version: number;
  stores: Store[];
}

const MAX_RECORDS = 50_000;

export class TooLarge extends Error {}

/** Resolves once every write that the page has begun is done. */
export async function awaitWrites(name: string): Promise<void> {
  await inTransaction(name, () => undefined);
}

/** The database, or nothing if it has just been deleted. `onSkip` hears of each record that cannot be copied. */
export async function dump(name: string, onSkip: () => void): Promise<Database | undefined> {
  const read = await inTransaction(name, (store) => ({
    described: describe(store),
    keys: store.getAllKeys(null, MAX_RECORDS + 1),
    values: store.getAll(null, MAX_RECORDS + 1),
    inline: store.keyPath !== null,
  }));
  if (!read) return undefined;
  for (const { described, keys, values, inline } of read.stores) {
    if (keys.result.length > MAX_RECORDS) throw new TooLarge();
    for (const [at, value] of values.result.entries()) {
      const key = keys.result[at];
      try {
        described.records.push({
          ...(inline ? {} : isPlain(key) ? { key } : { keyEncoded: await encode(key) }),
          ...(isPlain(value) ? { value } : { valueEncoded: await encode(value) }),
        });
      } catch {
        onSkip();
      }
    }
  }
  return { name, version: read.version, stores: read.stores.map((store) => store.described) };
}

export async function restore(database: Database): Promise<void> {
  // A transaction ends when it is left idle, so every value is made first.
  const stores = await Promise.all(
    database.stores.map(async (store) => ({ store, rows: await Promise.all(store.records.map(decodeRow)) })),
  );
  const opening = indexedDB.open(database.name, database.version);
  opening.onupgradeneeded = () => {
    for (const { store, rows } of stores) {
      const options = { autoIncrement: store.autoIncrement, keyPath: store.keyPathArray ?? store.keyPath };
      const made = opening.result.createObjectStore(store.name, options);
      for (const index of store.indexes) made.createIndex(index.name, index.keyPathArray ?? index.keyPath ?? "", index);
      for (const { key, value } of rows) made.put(value, made.keyPath === null ? key : undefined);
    }
  };
  (await outcome(opening)).close();
}

async function decodeRow(row: Row) {
  return {
    key: ("key" in row ? row.key : await decode(row.keyEncoded)) as IDBValidKey | undefined,
    value: "value" in row ? row.value : await decode(row.valueEncoded),
  };
}

async function inTransaction<T>(name: string, start: (store: IDBObjectStore) => T) {
  const opening = indexedDB.open(name);
  // Opening a database that has just been deleted would make it again.
  opening.onupgradeneeded = () => opening.transaction?.abort();
  const database = await outcome(opening).catch((error: DOMException) => {
    if (error.name !== "AbortError") throw error;
  });
  if (!database) return undefined;
  const names = [...database.objectStoreNames];
  const transaction = names.length ? database.transaction(names) : undefined;
  const stores = transaction ? names.map((store) => start(transaction.objectStore(store))) : [];
  // A transaction with no request would finish without waiting for its turn.
  transaction?.objectStore(names[0] ?? "").getKey(0);
  // It closes when the transaction is done, and meanwhile holds up the page's upgrades as little as can be.
  database.close();
  if (transaction) {
    await new Promise((resolve, reject) => {
      transaction.oncomplete = resolve;
      transaction.onabort = () => reject(transaction.error);
    });
  }
  return { version: database.version, stores };
}

function describe(store: IDBObjectStore): Store {
  const indexes = [...store.indexNames].map((name) => {
    const { keyPath, multiEntry, unique } = store.index(name);
    return { name, multiEntry, unique, ...path(keyPath) };
  });
  return { name: store.name, autoIncrement: store.autoIncrement, ...path(store.keyPath), indexes, records: [] };
}

function path(keyPath: string | string[] | null): Path {
  return keyPath === null ? {} : Array.isArray(keyPath) ? { keyPathArray: keyPath } : { keyPath };
}

function outcome<T>(request: IDBRequest<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}
