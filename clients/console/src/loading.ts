/** Reading from the API into a component. */

import { QueryClient, type QueryKey, useQuery } from "@tanstack/preact-query";
import { useEffect, useId, useRef, useState } from "preact/hooks";

export interface Loading<T> {
  data?: T;
  error?: unknown;
}

export interface Pages<T> extends Loading<T[]> {
  more?: () => void;
}

const KEPT_MS = 30 * 60_000;

// The SDK retries by itself, and the server may be on this machine, where being offline does not matter.
export const queries = new QueryClient({
  defaultOptions: { queries: { retry: false, networkMode: "always", gcTime: 0 } },
});

/** A reading that is under way may be from before the change, so it is dropped. */
function reload(queryKey?: QueryKey): void {
  void queries.cancelQueries({ queryKey }).then(() => queries.invalidateQueries({ queryKey }));
}

/** Has everything on screen read again. Every form and button that changes something calls it. */
export const reloadAll = () => reload();

export interface Refreshing {
  everyMs?: number;
  /** A new value asks for a new reading of the same subject. */
  revision?: unknown;
  /** Keeps what was read under this name for a while after the page is left. It must name the workspace. */
  keptAs?: string;
}

/** The options of one component's query. By default nothing is kept once it leaves, so no workspace shows another's data. */
export function useQueryOptions(subject: unknown, { everyMs, revision, keptAs }: Refreshing) {
  const own = useId();
  const id = keptAs ?? own;
  const read = useRef(revision);
  useEffect(() => {
    if (read.current !== revision) reload([id]);
    read.current = revision;
  }, [revision]);
  return { queryKey: [id, subject], refetchInterval: everyMs || (false as const), gcTime: keptAs ? KEPT_MS : 0 };
}

/** What is shown stays while it is read again, unless `subject` changes. */
export function useLoad<T>(load: () => Promise<T>, subject: unknown = "", refreshing: Refreshing = {}): Loading<T> {
  const queryFn = async () => ({ value: await load() }); // A query may not give `undefined`.
  const { data, error } = useQuery({ ...useQueryOptions(subject, refreshing), queryFn }, queries);
  return { data: data?.value, error: error ?? undefined };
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
