/** What a workspace learns of its own doings: usage, the audit log and webhooks. */

import { Resource } from "./resource.js";
import type { Query, Schemas } from "./types.js";

const WEBHOOK = "/v1/webhooks/{webhook_id}";

export class UsageReports extends Resource {
  /** By default, this calendar month (UTC) so far. */
  get(query?: Query<"get", "/v1/usage">) {
    return this.api.get("/v1/usage", { query });
  }

  /** CSV, with a row for each day and key. */
  async export(query?: Query<"get", "/v1/usage/export">) {
    return (await this.api.send("get", "/v1/usage/export", { query })).text();
  }
}

export class Audit extends Resource {
  /** Newest first. */
  list(query?: Query<"get", "/v1/audit">) {
    return this.api.list("/v1/audit", { query });
  }

  /** As CSV. */
  async export(query?: Query<"get", "/v1/audit/export">) {
    return (await this.api.send("get", "/v1/audit/export", { query })).text();
  }
}

export class Webhooks extends Resource {
  /** For every event by default. Its `secret` is shown this once. */
  create(body: Schemas["WebhookOptions"]) {
    return this.api.post("/v1/webhooks", { body });
  }

  list() {
    return this.api.list("/v1/webhooks");
  }

  get(webhook_id: string) {
    return this.api.get(WEBHOOK, { webhook_id });
  }

  update(webhook_id: string, body: Schemas["WebhookChanges"]) {
    return this.api.patch(WEBHOOK, { webhook_id, body });
  }

  delete(webhook_id: string) {
    return this.api.delete(WEBHOOK, { webhook_id });
  }

  /** The old secret signs too for `overlap_s`, a day by default. */
  rotateSecret(webhook_id: string, body?: Schemas["Rotation"]) {
    return this.api.post(`${WEBHOOK}/rotate-secret`, { webhook_id, body });
  }

  ping(webhook_id: string) {
    return this.api.post(`${WEBHOOK}/ping`, { webhook_id });
  }

  /** Newest first. */
  deliveries(webhook_id: string, query?: Query<"get", `${typeof WEBHOOK}/deliveries`>) {
    return this.api.list(`${WEBHOOK}/deliveries`, { webhook_id, query });
  }

  redeliver(webhook_id: string, delivery_id: string) {
    return this.api.post(`${WEBHOOK}/deliveries/{delivery_id}/redeliver`, { webhook_id, delivery_id });
  }
}
