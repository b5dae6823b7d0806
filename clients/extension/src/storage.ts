export interface Stored {
  /** An entry of `origins` in a Playwright `storage_state` file. */
  storage: { origin: string } & Record<string, unknown>;
  /** Databases that are too large, or that hold what JSON cannot. */
  skipped: string[];
}

/** Chrome sends this function's source to the page, so it can use nothing outside itself. */
export async function readStorage(): Promise<Stored> {
  const MAX_RECORDS = 5000;
  const MAX_CHARS = 2_000_000;

  const result = <T>(request: IDBRequest<T>) =>
    new Promise<T>((resolve, reject) => {
      request.onsuccess = () => resolve(request.result);
      request.onerror = () => reject(request.error);
    });
  const pathOf = (path: string | string[] | null) => (Array.isArray(path) ? { keyPathArray: path } : { keyPath: path });
  const isPlain = (value: unknown): boolean =>
    value === null || typeof value !== "object"
      ? typeof value !== "bigint"
      : ["[object Object]", "[object Array]"].includes({}.toString.call(value)) && Object.values(value).every(isPlain);

  async function readStore(store: IDBObjectStore) {
    const indexes = [...store.indexNames].map((name) => {
      const { keyPath, multiEntry, unique } = store.index(name);
      return { name, multiEntry, unique, ...pathOf(keyPath) };
    });
    const [keys, values] = await Promise.all([
      result(store.getAllKeys(null, MAX_RECORDS + 1)),
      result(store.getAll(null, MAX_RECORDS + 1)),
    ]);
    if (keys.length > MAX_RECORDS || !isPlain([keys, values])) throw new RangeError();
    const records = values.map((value, index) => (store.keyPath === null ? { key: keys[index], value } : { value }));
    return { name: store.name, autoIncrement: store.autoIncrement, ...pathOf(store.keyPath), indexes, records };
  }

  const databases = [];
  const skipped = [];
  for (const { name = "" } of await indexedDB.databases()) {
    const database = await result(indexedDB.open(name));
    try {
      const stores = await Promise.all(
        [...database.objectStoreNames].map((store) => readStore(database.transaction(store).objectStore(store))),
      );
      if (JSON.stringify(stores).length > MAX_CHARS) throw new RangeError();
      databases.push({ name, version: database.version, stores });
    } catch {
      skipped.push(name);
    } finally {
      database.close();
    }
  }
  const itemsOf = (area: Storage) => Object.keys(area).map((name) => ({ name, value: area.getItem(name) }));
  const areas = { localStorage: itemsOf(localStorage), sessionStorage: itemsOf(sessionStorage) };
  return { storage: { origin: location.origin, ...areas, indexedDB: databases }, skipped };
}
