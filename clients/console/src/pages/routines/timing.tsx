/** When a schedule runs: by the day and the hour, or as cron. */

import { useState } from "preact/hooks";

import { api } from "../../account";
import { messageOf } from "../../format";
import { useLoad, useSettled } from "../../loading";
import { Choice } from "../../ui/choice";
import { Field, Select, Values } from "../../ui/forms";

const DAYS = {
  "*": "Every day",
  "mon-fri": "Every weekday",
  mon: "Every Monday",
  tue: "Every Tuesday",
  wed: "Every Wednesday",
  thu: "Every Thursday",
  fri: "Every Friday",
  sat: "Every Saturday",
  sun: "Every Sunday",
};

function byTheDay(cron: string) {
  const [, minute, hour, days] = /^(\d\d?) (\d\d?) \* \* (\S+)$/.exec(cron) ?? [];
  if (!days || !(days in DAYS)) return undefined;
  return { days: days as keyof typeof DAYS, at: `${hour!.padStart(2, "0")}:${minute!.padStart(2, "0")}` };
}

export function describeCron(cron: string): string {
  const plain = byTheDay(cron);
  return plain ? `${DAYS[plain.days]} at ${plain.at}` : cron;
}

/** By the schedule's own clock. */
export const onTheClock = (time: string, timeZone: string) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "full", timeStyle: "short", hourCycle: "h23", timeZone });

export function timingOf({ text, has }: Values) {
  const [hour, minute] = text("at").split(":").map(Number);
  return { cron: has("cron") ? text("cron") : `${minute} ${hour} * * ${text("days")}`, timezone: text("timezone") };
}

export function TimingFields(initial: { cron: string; timezone: string }) {
  const [timing, setTiming] = useState({ cron: initial.cron, timezone: initial.timezone });
  const [mode, setMode] = useState<"days" | "cron">(byTheDay(initial.cron) ? "days" : "cron");
  const [start, setStart] = useState(initial.cron);
  const settled = useSettled(timing);
  const next = useLoad(() => api.post("/v1/schedules/preview", { body: settled }), settled);
  const plain = byTheDay(start) ?? { days: "*", at: "09:00" };
  const read = ({ target }: Event) => setTiming(timingOf(new Values(new FormData((target as HTMLInputElement).form!))));
  function switchTo(other: "days" | "cron") {
    const cron = other === "days" && !byTheDay(timing.cron) ? "0 9 * * *" : timing.cron;
    setStart(cron);
    setTiming({ ...timing, cron });
    setMode(other);
  }
  return (
    <>
      <Choice label="Repeat" options={{ days: "By the day", cron: "Cron" }} value={mode} onChange={switchTo} />
      <div class="pair" onInput={read}>
        {mode === "cron" ? (
          <Field label="When, as cron" name="cron" initial={start} hint="Or @hourly, @daily, @weekly." required />
        ) : (
          <>
            <Select label="Days" name="days" options={DAYS} initial={plain.days} />
            <label class="field">
              At
              <input type="time" name="at" defaultValue={plain.at} required />
            </label>
          </>
        )}
        <Field label="Time zone" name="timezone" initial={initial.timezone} required />
      </div>
      <p class="muted" role="status">
        {next.error !== undefined && messageOf(next.error)}
        {next.data &&
          `Next: ${next.data.times
            .slice(0, 3)
            .map((time) => onTheClock(time, next.data!.timezone))
            .join("; ")}`}
      </p>
    </>
  );
}
