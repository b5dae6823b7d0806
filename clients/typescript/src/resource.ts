/** What the client's groups of methods share. */

import { NotFoundError } from "./errors.js";
import { invalid, type Transport } from "./transport.js";

export interface Waiting {
  timeoutMs?: number;
  signal?: AbortSignal;
}

const folded = (name: string) => name.trim().normalize().toLowerCase();

export abstract class Resource {
  constructor(protected readonly api: Transport) {}

  /** An id as it is, or else that of the one item with this name, in any letter case. */
  protected async idOf(given: string, items: AsyncIterable<{ id: string; name: string }>): Promise<string> {
    if (/^[a-z]{2,8}_[0-9a-f]{32}$/.test(given.trim())) return given.trim();
    const ids: string[] = [];
    for await (const { id, name } of items) if (folded(name) === folded(given)) ids.push(id);
    if (ids.length > 1) throw invalid(`${ids.length} are named "${given}". Give an id: ${ids.slice(0, 10).join(", ")}`);
    if (!ids[0]) throw new NotFoundError("not_found", `None is named "${given}" in this workspace.`, 404);
    return ids[0];
  }
}

export async function bytesOf(reply: Promise<Response>): Promise<Uint8Array> {
  return new Uint8Array(await (await reply).arrayBuffer());
}
