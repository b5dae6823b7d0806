/** What was recorded of a session, while it runs and after it has closed. */

import { ConflictError } from "./errors.js";
import { bytesOf, Resource, type Waiting } from "./resource.js";
import { sleep } from "./transport.js";

const SESSION = "/v1/sessions/{session_id}";
const PENDING = ["recording_pending", "video_pending"];

export class Recordings extends Resource {
  status(session_id: string) {
    return this.api.get(`${SESSION}/recording/status`, { session_id });
  }

  /** Those so far, oldest first. `session.events()` follows them as they happen. */
  events(session_id: string, types: string[] = []) {
    return this.api.list(`${SESSION}/events`, { session_id, query: { type: types.join(",") || undefined } });
  }

  steps(session_id: string) {
    return this.api.list(`${SESSION}/steps`, { session_id });
  }

  frames(session_id: string) {
    return this.api.list(`${SESSION}/frames`, { session_id });
  }

  /** A JPEG of a step or a frame. */
  picture(of: { picture_url: string }) {
    return bytesOf(this.api.send("get", of.picture_url));
  }

  /** The requests so far as HAR 1.2, with no headers or bodies. */
  async har(session_id: string): Promise<{ log: { entries: object[] } }> {
    return (await this.api.send("get", `${SESSION}/recording/har`, { session_id })).json();
  }

  /** A closed session's .tar.gz, once it is stored. Read the response whole, or stream its `body`. */
  download(session_id: string, { timeoutMs = 60_000, signal }: Waiting = {}) {
    return this.#whenReady(`${SESSION}/recording`, session_id, timeoutMs, signal);
  }

  /** Has an MP4 of a closed session made. */
  async video(session_id: string, { timeoutMs = 600_000, signal }: Waiting = {}) {
    await this.api.post(`${SESSION}/recording/video`, { session_id, signal });
    return this.#whenReady(`${SESSION}/recording/video`, session_id, timeoutMs, signal);
  }

  async delete(session_id: string) {
    await this.api.delete(`${SESSION}/recording`, { session_id });
  }

  async #whenReady(path: string, session_id: string, timeoutMs: number, signal?: AbortSignal): Promise<Response> {
    const deadline = performance.now() + timeoutMs;
    for (let pauseMs = 50; ; pauseMs = Math.min(2 * pauseMs, 2000)) {
      try {
        return await this.api.send("get", path, { session_id, signal });
      } catch (error) {
        const pending = error instanceof ConflictError && PENDING.includes(error.code);
        if (!pending || performance.now() > deadline) throw error;
      }
      await sleep(pauseMs, signal);
    }
  }
}
