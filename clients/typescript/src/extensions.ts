/** Browser extensions. A session has them by `extensions: [id]`. */

import { Resource } from "./resource.js";
import type { Schemas } from "./types.js";

const EXTENSION = "/v1/extensions/{extension_id}";

export class Extensions extends Resource {
  /** A zip or a .crx. It needs the extensions:manage scope. */
  async upload(file: Blob | Uint8Array): Promise<Schemas["Extension"]> {
    const body = new Blob([file as BlobPart], { type: "application/octet-stream" });
    return (await this.api.send("post", "/v1/extensions", { body })).json();
  }

  list() {
    return this.api.list("/v1/extensions");
  }

  get(id: string) {
    return this.api.get(EXTENSION, { extension_id: id });
  }

  /** Sessions that have it keep it until they end. */
  async delete(id: string) {
    await this.api.delete(EXTENSION, { extension_id: id });
  }
}
