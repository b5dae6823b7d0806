/** A session's event stream, gathered for the page. */

import type { SessionEvent, SessionInfo } from "cellwright";
import { useEffect, useState } from "preact/hooks";

import { api } from "../../account";

export interface Activity {
  /** All but the console's and the network's, which are in `logs`. */
  events?: SessionEvent[];
  logs: SessionEvent[];
  /** How many of each type there have been. A panel reads again when its count moves. */
  counts: Record<string, number>;
  error?: unknown;
}

const BATCH_MS = 250;
const RETRY_MS = 5000;

export function useActivity({ id, record }: SessionInfo): Activity {
  const [activity, setActivity] = useState<Activity>({ counts: {}, logs: [] });
  useEffect(() => {
    if (!record) return;
    const counts: Activity["counts"] = {};
    const events: SessionEvent[] = [];
    const logs: SessionEvent[] = [];
    let after = 0;
    let stream: AbortController | undefined;
    let batch: number | undefined;
    let retry: number | undefined;
    const publish = (error?: unknown) => {
      batch = undefined;
      setActivity({ events: [...events], logs: [...logs], counts: { ...counts }, error });
    };
    const stop = () => (stream?.abort(), clearTimeout(retry));
    // Over HTTP/1.1 a browser has six connections for all its tabs, so a hidden tab gives up its stream.
    async function follow() {
      stop();
      if (document.hidden) return;
      const { signal } = (stream = new AbortController());
      try {
        for await (const event of api.sessions.attach(id).events({ after, signal })) {
          if (signal.aborted) return;
          after = event.id;
          counts[event.type] = (counts[event.type] ?? 0) + 1;
          (event.type === "console" || event.type === "request" ? logs : events).push(event);
          batch ??= setTimeout(() => publish(), BATCH_MS);
        }
      } catch (error) {
        if (signal.aborted) return;
        publish(error);
        retry = setTimeout(follow, RETRY_MS);
      }
    }
    void follow();
    document.addEventListener("visibilitychange", follow);
    return () => (stop(), clearTimeout(batch), document.removeEventListener("visibilitychange", follow));
  }, [id]);
  return activity;
}
