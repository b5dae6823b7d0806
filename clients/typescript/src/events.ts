/** Server-sent events over `fetch`, since `EventSource` cannot send a key. */

import { EventSourceParserStream } from "eventsource-parser/stream";

import { sleep, type Transport } from "./transport.js";
import type { SessionEvent } from "./types.js";

export interface FollowOptions {
  /** The id of the last event that you have seen. */
  after?: number;
  /** Default: all but `frame`. */
  types?: string[];
  signal?: AbortSignal;
}

const RECONNECT_MS = 250;

/** Reconnects by itself, misses nothing, and ends with the session. */
export async function* follow(
  api: Transport,
  session_id: string,
  options: FollowOptions,
): AsyncGenerator<SessionEvent> {
  const { signal, types } = options;
  let after = options.after ?? 0;
  for (;;) {
    const response = await api.send("get", "/v1/sessions/{session_id}/events", {
      session_id,
      signal,
      query: { type: types?.join(",") },
      headers: { Accept: "text/event-stream", "Last-Event-ID": String(after) },
    });
    if (response.status === 204) return;
    for await (const event of eventsOf(response)) {
      after = event.id;
      yield event;
      if (event.type === "closed") return;
    }
    await sleep(RECONNECT_MS, signal);
  }
}

/** A connection that is cut just ends them. */
async function* eventsOf(response: Response): AsyncGenerator<SessionEvent> {
  const reader = response
    .body!.pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream())
    .getReader();
  try {
    for (;;) {
      const { value } = await reader.read().catch(() => ({ value: undefined }));
      if (value === undefined) return;
      yield JSON.parse(value.data);
    }
  } finally {
    await reader.cancel().catch(() => {});
  }
}
