/** Requests with retries. Every POST carries an Idempotency-Key, so that repeating it is safe. */

import {
  CellwrightError,
  errorFrom,
  InvalidRequestError,
  LimitError,
  UnavailableError,
  UnreachableError,
} from "./errors.js";
import type { Extras, ItemOf, ListPath, MaybeArguments, Method, PathOf, Reply } from "./types.js";

export interface ClientOptions {
  /** Default: `CELLWRIGHT_URL`, or else in Node what `cellwright up` saved, or else http://127.0.0.1:8700. */
  url?: string;
  /** Default: `CELLWRIGHT_API_KEY`, or else in Node what `cellwright up` saved. */
  apiKey?: string;
  /** How long a call keeps trying while the service is full or a part of it restarts. Default: 30,000. */
  retryMs?: number;
  /** Sent with every request. */
  headers?: Record<string, string>;
  fetch?: typeof fetch;
}

export type RawArguments = Extras & { query?: object; body?: unknown };

export type Caller<M extends Method> = <P extends PathOf<M>>(
  path: P,
  ...args: MaybeArguments<M, P>
) => Promise<Reply<M, P>>;

const NEVER_REACHED_RETRY_MS = 1000;

export const environment = (globalThis as { process?: { env: Record<string, string | undefined> } }).process?.env ?? {};

/** The server's own address, also from a bare host or from that of its API, MCP endpoint or console. */
export function givenUrl(option?: string): string {
  let url = (option ?? environment.CELLWRIGHT_URL)?.trim();
  if (!url) return "";
  if (!url.includes("://")) {
    url = `${/^(localhost|127(\.\d+){3}|\[::1\])(:|\/|$)/i.test(url) ? "http" : "https"}://${url}`;
  }
  if (!/^https?:\/\/[^\s/]+(\/\S*)?$/i.test(url)) throw invalid("url: must be one such as http://127.0.0.1:8700");
  return url.replace(/\/+$/, "").replace(/(?<!\/)\/(v1|mcp|console(\/.*)?)$/, "");
}

export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = () => (clearTimeout(timer), reject(signal!.reason));
    const timer = setTimeout(() => (signal?.removeEventListener("abort", abort), resolve()), ms);
    signal?.addEventListener("abort", abort, { once: true });
  });
}

/** Every route of the API, typed by its path. */
export class Transport {
  readonly url: string;
  readonly #headers: Record<string, string>;
  readonly #retryMs: number;
  readonly #fetch: typeof fetch;
  #reached = false;

  constructor(options: ClientOptions = {}) {
    this.url = givenUrl(options.url) || "http://127.0.0.1:8700";
    const key = (options.apiKey ?? environment.CELLWRIGHT_API_KEY)?.trim();
    if (key && /[^!-~]/.test(key)) throw invalid("apiKey: holds a character that no key has. Copy it again.");
    this.#headers = { ...(key && { Authorization: `Bearer ${key}` }), ...options.headers };
    this.#retryMs = options.retryMs ?? 30_000;
    this.#fetch = options.fetch ?? ((...request) => fetch(...request));
  }

  readonly get: Caller<"get"> = this.#caller("get");
  readonly post: Caller<"post"> = this.#caller("post");
  readonly put: Caller<"put"> = this.#caller("put");
  readonly patch: Caller<"patch"> = this.#caller("patch");
  readonly delete: Caller<"delete"> = this.#caller("delete");

  /** Every item of a list, fetched a page at a time. */
  async *list<P extends ListPath>(path: P, ...[given]: MaybeArguments<"get", P>): AsyncGenerator<ItemOf<P>> {
    const args: RawArguments = given ?? {};
    let query = { limit: 200, ...args.query } as object;
    for (;;) {
      const page = await this.#attempt("get", path, { ...args, query }, (response) => this.#json(response));
      yield* page.data;
      if (!page.next_cursor) return;
      query = { ...query, cursor: page.next_cursor };
    }
  }

  /** For bytes and streams. A body that is a `Blob` or `FormData` is sent as it is. */
  send(method: Method, path: string, args: RawArguments & Record<string, unknown> = {}): Promise<Response> {
    return this.#attempt(method, path, args, async (response) => response);
  }

  /** The whole URL of a call. */
  urlOf(path: string, args: RawArguments & Record<string, unknown> = {}): string {
    const filled = path.replace(/\{(\w+)\}/g, (_, name: string) => {
      const part = String(args[name] ?? "");
      // These would name another route.
      if (/^\.{0,2}$/.test(part)) throw invalid(`${name}: "${part}" is not an id or a name`);
      return encodeURIComponent(part);
    });
    const given = Object.entries(args.query ?? {}).filter(([, value]) => value != null);
    const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
    return `${this.url}${filled}${query && `?${query}`}`;
  }

  #caller<M extends Method>(method: M): Caller<M> {
    return (path, ...[args]) =>
      this.#attempt(method, path, args ?? {}, async (response) =>
        response.status === 204 ? undefined : this.#json(response),
      );
  }

  async #json(response: Response) {
    if (response.headers.get("Content-Type")?.includes("json")) return response.json();
    await response.body?.cancel();
    const detail = `${this.url} did not answer as Cellwright does. Check the server's URL.`;
    throw new CellwrightError("unexpected_reply", detail, 502);
  }

  async #attempt<T>(
    method: Method,
    path: string,
    args: RawArguments,
    read: (response: Response) => Promise<T>,
  ): Promise<T> {
    const { body, signal } = args;
    const url = this.urlOf(path, { ...args });
    const isJson = body !== undefined && !(body instanceof Blob || body instanceof FormData);
    const headers = new Headers({
      ...this.#headers,
      ...(method === "post" && { "Idempotency-Key": newKey() }),
      ...(isJson && { "Content-Type": "application/json" }),
      ...args.headers,
    });
    const request = {
      method: method.toUpperCase(),
      headers,
      signal,
      body: isJson ? JSON.stringify(body) : (body as BodyInit),
    };
    let failingSince: number | undefined;
    for (let pauseMs = 100; ; pauseMs = Math.min(2 * pauseMs, 2000)) {
      let error: CellwrightError;
      try {
        const response = await this.#fetch(url, request);
        this.#reached = true;
        if (response.ok) return await read(response);
        error = await errorFrom(response);
      } catch (cause) {
        if (!(cause instanceof TypeError)) throw cause; // That is how fetch reports the network.
        error = new UnreachableError(this.url, cause);
      }
      failingSince ??= performance.now();
      // A server that never answered is more likely a wrong URL than a restart.
      const budgetMs = this.#reached ? this.#retryMs : Math.min(this.#retryMs, NEVER_REACHED_RETRY_MS);
      const waitMs = (error.retryAfter ? error.retryAfter * 1000 : pauseMs) * (1 + Math.random() / 4);
      const retryable = error instanceof LimitError || error instanceof UnavailableError;
      if (!retryable || performance.now() + waitMs > failingSince + budgetMs) throw error;
      await sleep(waitMs, signal);
    }
  }
}

export const invalid = (detail: string) => new InvalidRequestError("invalid_request", detail, 400);

/** It has to be unique for one API key, not secret. Node 18 has no global `crypto`. */
const newKey = () => [Date.now(), Math.random(), Math.random()].map((part) => part.toString(36)).join("");
