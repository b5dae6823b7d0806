/** A session's event stream, gathered for the page. */

import type { SessionEvent, SessionInfo } from "cellwright";
import { useEffect, useState } from "preact/hooks";

import { api } from "../../account";

export interface Activity {
  /** The latest, without the console's and the network's. */
  events?: SessionEvent[];
  /** How many of each type there have been. A panel reads again when its count moves. */
  counts: Record<string, number>;
  error?: unknown;
}

const KEPT_EVENTS = 500;
const BATCH_MS = 250;
const RETRY_MS = 5000;

export function useActivity({ id, record }: SessionInfo): Activity {
  const [activity, setActivity] = useState<Activity>({ counts: {} });
  useEffect(() => {
    if (!record) return;
    const stop = new AbortController();
    const counts: Activity["counts"] = {};
    let events: SessionEvent[] = [];
    let after = 0;
    let timer: number | undefined;
    const publish = (error?: unknown) => {
      timer = undefined;
      events = events.slice(-KEPT_EVENTS);
      setActivity({ events: [...events], counts: { ...counts }, error });
    };
    async function follow() {
      try {
        for await (const event of api.sessions.attach(id).events({ after, signal: stop.signal })) {
          after = event.id;
          counts[event.type] = (counts[event.type] ?? 0) + 1;
          if (event.type !== "console" && event.type !== "request") events.push(event);
          timer ??= setTimeout(() => publish(), BATCH_MS);
        }
      } catch (error) {
        if (stop.signal.aborted) return;
        publish(error);
        setTimeout(follow, RETRY_MS);
      }
    }
    void follow();
    return () => (stop.abort(), clearTimeout(timer));
  }, [id]);
  return activity;
}
