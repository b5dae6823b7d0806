/** Crawls: a whole site, a scrape for each page. */

import { CellwrightError } from "./errors.js";
import { Resource } from "./resource.js";
import { sleep } from "./transport.js";
import type { Query, Schemas } from "./types.js";

const CRAWL = "/v1/crawls/{crawl_id}";
const POLL_MS = 300;

type Options = Omit<Schemas["CrawlOptions"], "urls">;

export class Crawls extends Resource {
  /** Queues a crawl, and returns at once. */
  create(urls: string | string[], options?: Options) {
    return this.api.post("/v1/crawls", { body: { urls: [urls].flat(), ...options } });
  }

  /** Starts a crawl and yields its pages as they come. Throws its error if it fails. */
  async *run(urls: string | string[], options?: Options): AsyncGenerator<Schemas["CrawledPage"]> {
    const { id } = await this.create(urls, options);
    yield* this.pages(id, { follow: true });
    const { error } = await this.get(id);
    if (error) throw new CellwrightError(error.code, `Crawl ${id} failed. ${error.message}`, 422);
  }

  get(crawl_id: string) {
    return this.api.get(CRAWL, { crawl_id });
  }

  /** Newest first. */
  list(query?: Query<"get", "/v1/crawls">) {
    return this.api.list("/v1/crawls", { query });
  }

  /** Those past the position `after`. With `follow`, it waits for more until the crawl has ended. */
  async *pages(crawl_id: string, { after = 0, follow = false } = {}): AsyncGenerator<Schemas["CrawledPage"]> {
    for (;;) {
      const listing = await this.api.get(`${CRAWL}/pages`, { crawl_id, query: { cursor: String(after) } });
      yield* listing.data;
      after = listing.data.at(-1)?.position ?? after;
      if (listing.next_cursor) continue;
      if (!follow) return;
      follow = !(await this.get(crawl_id)).ended_at;
      if (follow) await sleep(POLL_MS);
    }
  }

  cancel(crawl_id: string) {
    return this.api.post(`${CRAWL}/cancel`, { crawl_id });
  }
}
