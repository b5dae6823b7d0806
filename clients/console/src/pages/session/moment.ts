/** The part of a recording that the replay is at, which the panels below it follow. */

import type { SessionEvent } from "cellwright";

export interface Moment {
  /** In milliseconds since the epoch: after `from`, and up to `to`. */
  from: number;
  to: number;
  seq?: number;
}

/** A request's event comes when it ends, but it belongs where it began. */
export const timeOf = ({ time, data }: SessionEvent) => Date.parse(typeof data.at === "string" ? data.at : time);

export const isError = ({ data }: SessionEvent) =>
  data.level === "error" || Boolean(data.error) || Number(data.status) >= 400;
