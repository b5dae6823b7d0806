/** Values as people read them, in the browser's locale. */

import { CellwrightError } from "cellwright";

import { faultsOf } from "./faults";

const UNITS = [
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
] as const;

export const count = (value: number, digits = 0) => value.toLocaleString(undefined, { maximumFractionDigits: digits });
export const plural = (value: number, noun: string) => `${count(value, 1)} ${noun}${value === 1 ? "" : "s"}`;
export const moment = (time: string) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
export const clock = (time: string) => new Date(time).toLocaleTimeString(undefined, { hourCycle: "h23" });
export const preciseClock = (time: string) =>
  `${clock(time)}.${String(new Date(time).getMilliseconds()).padStart(3, "0")}`;

/** The API's `from` and `to` for whole days, such as 2027-01-31, in the time zone that times are shown in. */
export function localPeriod(from: string, to: string): { from?: string; to?: string } {
  function startOf(day: string, daysLater: number) {
    const start = new Date(`${day}T00:00`);
    start.setDate(start.getDate() + daysLater);
    return Number.isNaN(start.getTime()) ? undefined : start.toISOString();
  }
  return { from: from ? startOf(from, 0) : undefined, to: to ? startOf(to, 1) : undefined };
}

export const secondsBetween = (from: string, to?: string | null) =>
  ((to ? Date.parse(to) : Date.now()) - Date.parse(from)) / 1000;

/** An id's start is its time, which its neighbours share. */
export const shortId = (id: string) => id.replace(/_[0-9a-f]{24}/, "_…");

/** `idle_timeout` as "Idle timeout". */
export const words = (name: string) => name.replaceAll(/[_.]/g, " ").replace(/^./, (first) => first.toUpperCase());

export function relative(time: string): string {
  const seconds = -secondsBetween(time);
  const unit = UNITS.find(([, size]) => Math.abs(seconds) >= size);
  if (!unit) return seconds > 1 ? "in under a minute" : "just now";
  return new Intl.RelativeTimeFormat("en").format(Math.round(seconds / unit[1]), unit[0]);
}

export function duration(seconds: number): string {
  if (seconds > 0 && seconds < 1) return "< 1 s";
  const whole = Math.max(0, Math.round(seconds));
  if (whole < 60) return `${whole} s`;
  const [large, small] =
    whole < 3600
      ? [`${Math.floor(whole / 60)} min`, `${whole % 60} s`]
      : [`${count(Math.floor(whole / 3600))} h`, `${Math.floor(whole / 60) % 60} min`];
  return small.startsWith("0") ? large : `${large} ${small}`;
}

export function bytes(size: number): string {
  const power = Math.min(4, Math.floor(Math.log10(size || 1) / 3));
  return `${count(size / 1000 ** power, 1)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

/** `amount` is in the currency's smallest unit. */
export function money(amount: number, currency: string): string {
  const format = new Intl.NumberFormat(undefined, {
    style: "currency",
    currency,
    trailingZeroDisplay: "stripIfInteger",
  });
  return format.format(amount / 10 ** format.resolvedOptions().maximumFractionDigits!);
}

export const asText = (value: unknown) => (typeof value === "string" ? value : JSON.stringify(value));

export function messageOf(error: unknown): string {
  if (!(error instanceof CellwrightError)) return error instanceof Error ? error.message : String(error);
  return faultsOf(error)
    .map(({ path, message }) => (path[0] ? `${words(path.join(" "))}: ${message}` : message))
    .join(" ");
}
