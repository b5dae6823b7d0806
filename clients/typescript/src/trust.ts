/** The vault, approvals, keys and the workspace's policy. */

import { bytesOf, Resource, type Waiting } from "./resource.js";
import type { Query, Schemas } from "./types.js";

const CREDENTIAL = "/v1/credentials/{credential_id}";
const APPROVAL = "/v1/approvals/{approval_id}";
const LONGEST_WAIT_S = 55;

/** Values go in, and are never read back. `credential` is a name or an id. */
export class Credentials extends Resource {
  create(body: Schemas["CredentialOptions"]) {
    return this.api.post("/v1/credentials", { body });
  }

  list() {
    return this.api.list("/v1/credentials");
  }

  async get(credential: string) {
    return this.api.get(CREDENTIAL, await this.#at(credential));
  }

  /** In `fields`, null removes one, and those left out stay. */
  async update(credential: string, body: Schemas["CredentialChanges"]) {
    return this.api.patch(CREDENTIAL, { ...(await this.#at(credential)), body });
  }

  async delete(credential: string) {
    return this.api.delete(CREDENTIAL, await this.#at(credential));
  }

  /** No router takes a name with a slash as one part of a path. */
  async #at(credential: string) {
    return { credential_id: credential.includes("/") ? await this.idOf(credential, this.list()) : credential };
  }
}

export class Approvals extends Resource {
  list(query?: Pick<Query<"get", "/v1/approvals">, "status" | "session_id">) {
    return this.api.list("/v1/approvals", { query });
  }

  get(approval_id: string) {
    return this.api.get(APPROVAL, { approval_id });
  }

  /** Returns once it is no longer pending, or the time is up. If it was approved, `step` says what it did. */
  async wait(approval_id: string, { timeoutMs = Infinity, signal }: Waiting = {}): Promise<Schemas["Approval"]> {
    const deadline = performance.now() + timeoutMs;
    for (;;) {
      const wait_s = Math.max(0, Math.min(LONGEST_WAIT_S, Math.ceil(deadline - performance.now()) / 1000));
      const approval = await this.api.get(APPROVAL, { approval_id, query: { wait_s }, signal });
      if (approval.status !== "pending" || performance.now() >= deadline) return approval;
    }
  }

  /** A JPEG of the page as it was when the action was held. */
  screenshot(approval_id: string) {
    return bytesOf(this.api.send("get", `${APPROVAL}/screenshot`, { approval_id }));
  }

  /** Runs the held action, once. */
  approve(approval_id: string, note?: string) {
    return this.api.post(`${APPROVAL}/approve`, { approval_id, body: { note } });
  }

  deny(approval_id: string, note?: string) {
    return this.api.post(`${APPROVAL}/deny`, { approval_id, body: { note } });
  }
}

export class Keys extends Resource {
  /** With an agent's scopes by default. Its `key` is shown this once. */
  create(body: Schemas["KeyOptions"]) {
    return this.api.post("/v1/keys", { body });
  }

  list() {
    return this.api.list("/v1/keys");
  }

  /** Along with every key made from it. */
  revoke(key_id: string) {
    return this.api.delete("/v1/keys/{key_id}", { key_id });
  }
}

export class Workspace extends Resource {
  get() {
    return this.api.get("/v1/workspace");
  }

  /** `policy` replaces the whole policy, and bounds every session that is created from now on. */
  update(body: Schemas["WorkspaceChanges"]) {
    return this.api.patch("/v1/workspace", { body });
  }
}
