/** The SDK's entry point. */

import { Crawls } from "./crawls.js";
import { AuthenticationError, CellwrightError } from "./errors.js";
import { Extensions } from "./extensions.js";
import { Profiles } from "./profiles.js";
import { Recordings } from "./recordings.js";
import { Audit, UsageReports, Webhooks } from "./reports.js";
import { Routines, Runs, Schedules } from "./routines.js";
import { Session } from "./session.js";
import { loadTools, type Toolbox, type ToolOptions } from "./tools.js";
import { invalid, Transport } from "./transport.js";
import { Approvals, Credentials, Keys, Workspace } from "./trust.js";
import type { Schemas, ScrapeOptions, SessionInfo, SessionOptions } from "./types.js";

export interface SessionFilter {
  status?: SessionInfo["status"];
  metadata?: Record<string, string | number | boolean>;
}

/** `index` is the URL's place in the list. */
export type Scraped = { index: number; url: string } & (
  { page: Schemas["Extracted"]; error?: undefined } | { page?: undefined; error: CellwrightError }
);

export class Sessions {
  readonly #api: Transport;

  constructor(api: Transport) {
    this.#api = api;
  }

  async create(options: SessionOptions = {}): Promise<Session> {
    const info = await this.#api.post("/v1/sessions", { body: options });
    return new Session(this.#api, info.id, info);
  }

  async get(id: string): Promise<Session> {
    const session = this.attach(id);
    await session.refresh();
    return session;
  }

  /** Has browsers started ahead of a burst of sessions, and waits for them. */
  warm(count: number, options: { for_s?: number; region?: string } = {}) {
    return this.#api.post("/v1/warm-browsers", { body: { count, ...options } });
  }

  /** A handle that has made no request yet. */
  attach(id: string): Session {
    return new Session(this.#api, id);
  }

  /** Newest first. */
  async *list({ status, metadata = {} }: SessionFilter = {}): AsyncGenerator<Session> {
    const labels = Object.fromEntries(Object.entries(metadata).map(([name, value]) => [`metadata.${name}`, value]));
    for await (const info of this.#api.list("/v1/sessions", { query: { status, ...labels } })) {
      yield new Session(this.#api, info.id, info);
    }
  }
}

export class Cellwright extends Transport {
  readonly sessions = new Sessions(this);
  readonly profiles = new Profiles(this);
  readonly extensions = new Extensions(this);
  readonly recordings = new Recordings(this);
  readonly routines = new Routines(this);
  readonly runs = new Runs(this);
  readonly schedules = new Schedules(this);
  readonly crawls = new Crawls(this);
  readonly credentials = new Credentials(this);
  readonly approvals = new Approvals(this);
  readonly keys = new Keys(this);
  readonly workspace = new Workspace(this);
  readonly webhooks = new Webhooks(this);
  readonly audit = new Audit(this);
  readonly usage = new UsageReports(this);

  /** MCP's tools, ready for a model, with what runs its calls. */
  tools(options: ToolOptions = {}): Promise<Toolbox> {
    return loadTools(this, options);
  }

  /** Opens a URL in a fresh browser context, and returns the `formats` asked for (default: Markdown). */
  scrape(url: string, options?: ScrapeOptions): Promise<Schemas["Extracted"]> {
    return this.post("/v1/scrape", { body: { url, ...options } });
  }

  /** Yields a result for every URL, in the order that they finish. One URL's failure stops no other. */
  async *scrapeMany(
    urls: Iterable<string>,
    { concurrency = 8, ...options }: ScrapeOptions & { concurrency?: number } = {},
  ): AsyncGenerator<Scraped> {
    if (!(concurrency >= 1)) throw invalid("concurrency: must be at least 1");
    const finished: (Scraped | { fatal: unknown })[] = [];
    let wake = () => {};
    let started = 0;
    let taken = 0;
    const attempt = async (index: number, url: string) => {
      try {
        finished.push({ index, url, page: await this.scrape(url, options) });
      } catch (error) {
        const ofThisUrl = error instanceof CellwrightError && !(error instanceof AuthenticationError);
        finished.push(ofThisUrl ? { index, url, error } : { fatal: error });
      }
      wake();
    };
    const next = async () => {
      if (!finished.length) await new Promise<void>((resolve) => (wake = resolve));
      const result = finished.shift()!;
      taken++;
      if ("fatal" in result) throw result.fatal;
      return result;
    };
    for (const url of urls) {
      void attempt(started++, url);
      if (started - taken >= concurrency) yield await next();
    }
    while (taken < started) yield await next();
  }
}
