/** Reading from the API into a component. */

import { useEffect, useState } from "preact/hooks";

import { Store } from "./store";

export interface Loading<T> {
  data?: T;
  error?: unknown;
}

export interface Pages<T> extends Loading<T[]> {
  more?: () => void;
}

const changes = new Store(0);

/** Has everything on screen read again. Every form and button that changes something calls it. */
export const reloadAll = () => changes.set(changes.value + 1);

/**
 * What is shown stays while it is read again, unless `subject` changes.
 * `revision` asks for a new reading of the same subject.
 */
export function useLoad<T>(
  load: () => Promise<T>,
  subject: unknown = "",
  { everyMs = 0, revision = 0 as unknown } = {},
): Loading<T> {
  const key = JSON.stringify(subject);
  const [state, setState] = useState<Loading<T> & { key?: string }>({});
  useEffect(() => {
    let wanted = true;
    let timer: number | undefined;
    const read = async (polling = false) => {
      if (!polling || !document.hidden) {
        await load().then(
          (data) => wanted && setState({ key, data }),
          (error: unknown) => wanted && setState((before) => ({ ...(before.key === key && before), key, error })),
        );
      }
      if (wanted && everyMs) timer = setTimeout(read, everyMs, true);
    };
    void read();
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [key, everyMs, revision, changes.use()]);
  return state.key === key ? state : {};
}

export async function collect<T>(items: AsyncIterable<T>): Promise<T[]> {
  const found: T[] = [];
  for await (const item of items) found.push(item);
  return found;
}

/** The value, once it has stopped changing for a second. */
export function useSettled<T>(value: T): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(setSettled, 1000, value);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}
