/** Saved logins. A session uses one by `profile: { name }`. */

import { Resource } from "./resource.js";

const PROFILE = "/v1/profiles/{profile}";

/** Servers and proxies rewrite slashes, dots and percent signs in a path, so other names go by their id. */
const fitsPath = (profile: string) => /^[\w-]+$/.test(profile);

/** `profile` is a name or an id. */
export class Profiles extends Resource {
  list() {
    return this.api.list("/v1/profiles");
  }

  /** An empty profile, or the one that has this name already. */
  create(name: string) {
    return this.api.post("/v1/profiles", { body: { name } });
  }

  async get(profile: string) {
    return this.api.get(PROFILE, await this.#at(profile));
  }

  async delete(profile: string) {
    await this.api.delete(PROFILE, await this.#at(profile));
  }

  /** From Playwright's `storageState()`. `merge` keeps what that does not replace. */
  async importState(profile: string, state: object, { merge = false } = {}) {
    const at = { profile: fitsPath(profile) ? profile : (await this.create(profile)).id };
    return this.api.put(`${PROFILE}/storage_state`, { ...at, query: { merge }, body: state });
  }

  /** The logins, unsealed, for Playwright's `storageState`. It needs the profiles:export scope. */
  async exportState(profile: string) {
    return this.api.get(`${PROFILE}/storage_state`, await this.#at(profile));
  }

  async #at(profile: string) {
    return { profile: fitsPath(profile) ? profile : await this.idOf(profile, this.list()) };
  }
}
