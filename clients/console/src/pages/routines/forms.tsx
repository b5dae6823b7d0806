/** The dialogs that make, run and schedule a routine. */

import type { Schemas } from "cellwright";

import { api, can } from "../../account";
import { collect, useLoad } from "../../loading";
import { go } from "../../router";
import { ask } from "../../ui/dialogs";
import { Checkbox, Field, Select, TextArea, type Values } from "../../ui/forms";
import { TimingFields, timingOf } from "./timing";

export type Routine = Schemas["Routine"];
export type Schedule = Schemas["Schedule"];

export const ROUTINE = "/v1/routines/{routine_id}";
export const SCHEDULE = "/v1/schedules/{schedule_id}";

const named = (things: { name: string }[]) => Object.fromEntries(things.map(({ name }) => [name, name]));

/** What was typed or chosen, and the names of the links that were followed. */
function valuesOf({ action, target }: Schemas["RecordedStep"]): unknown[] {
  if (["fill", "type"].includes(action.type as string)) return [action.text];
  if (action.type === "select") return action.options as unknown[];
  return action.type === "click" && ["link", "option"].includes(target?.role as string) ? [target?.name] : [];
}

function CredentialPicker({ origin }: { origin: string }) {
  const all = useLoad(async () => (can("credentials:use") ? collect(api.list("/v1/credentials")) : [])).data;
  if (!all) return null;
  const fitting = all.filter(({ origins }) => origins.includes(origin));
  return (
    <Select
      label="Sign in with"
      name="credential"
      options={{ "": "A password that each run is given", ...named(all) }}
      initial={fitting.length === 1 ? fitting[0]!.name : ""}
      hint="A login from the vault, or a sensitive parameter. The password that was typed is not kept."
    />
  );
}

export function saveAsRoutine(session_id: string, steps: Schemas["RecordedStep"][]): void {
  const done = steps.filter(({ ok }) => ok);
  const typed = [...new Set(done.flatMap(valuesOf) as string[])].filter(Boolean);
  const secret = done.find(
    ({ target, action }) => target?.sensitive && ["fill", "type"].includes(action.type as string),
  );
  async function run({ text, optional }: Values) {
    const given = typed.map((value, index) => [text(`param.${index}`), value] as const).filter(([name]) => name);
    const params = Object.fromEntries(given);
    if (Object.keys(params).length < given.length) throw new Error("Two parameters have the same name.");
    const options = { credential: optional("credential"), for_each: optional("for_each") };
    const body = { name: text("name"), session_id, params, ...options };
    go(`/routines/${(await api.post("/v1/routines", { body })).id}`);
  }
  ask(
    "Save as a routine",
    { submit: "Save routine", run },
    <>
      <Field label="Name" name="name" required />
      {secret && <CredentialPicker origin={secret.target?.origin as string} />}
      {typed.length > 0 && (
        <>
          <p class="muted">Give a name to each value that changes from run to run. The others stay as they were.</p>
          {typed.map((value, index) => (
            <Field label={`Parameter for “${value.slice(0, 60)}”`} name={`param.${index}`} />
          ))}
          <Field label="Repeat for each" name="for_each" hint="One of those names. A run then takes a list of them." />
        </>
      )}
    </>,
  );
}

function ProfilePicker({ label, none, initial }: { label: string; none: string; initial?: string }) {
  const profiles = useLoad(async () => (can("profiles:use") ? collect(api.list("/v1/profiles")) : [])).data;
  if (!profiles) return null;
  const options = { "": none, ...named(initial ? [{ name: initial }, ...profiles] : profiles) };
  return (
    <Select label={label} name="profile" options={options} initial={initial} hint="Start with its saved logins." />
  );
}

/** The options with the profile that was picked, or nothing if that is the one that they have. */
function withProfile<T extends { profile?: { name: string } | null }>(options: T | undefined, values: Values) {
  const name = values.optional("profile");
  if (!values.has("profile") || name === options?.profile?.name) return undefined;
  return { ...options, profile: name ? { name } : undefined };
}

export function editRoutine({ id, name, description, session, version }: Routine): void {
  function run(values: Values) {
    const body = { name: values.text("name"), description: values.optional("description") ?? null };
    return api.patch(ROUTINE, {
      routine_id: id,
      body: { ...body, version, expected: { name, description }, session: withProfile(session, values) },
    });
  }
  ask(
    "Edit routine",
    { submit: "Save", run },
    <>
      <Field label="Name" name="name" initial={name} required />
      <Field label="Description" name="description" initial={description} />
      <ProfilePicker label="Profile" none="None" initial={session?.profile?.name} />
    </>,
  );
}

function RunFields({ routine, schedule }: { routine: Routine; schedule?: Schedule }) {
  const own = routine.session?.profile?.name;
  return (
    <>
      {routine.params.map(({ name, sensitive, is_list, example }) => {
        const kept = sensitive && schedule && name in schedule.params;
        const items = [schedule?.params[name] ?? example ?? []].flat();
        const initial = items.map((item) => (typeof item === "string" ? item : JSON.stringify(item))).join("\n");
        const field = { label: name, name: `param.${name}`, initial, placeholder: kept ? "Unchanged" : "" };
        return is_list ? (
          <TextArea {...field} rows={4} hint="One on each line." />
        ) : (
          <Field
            {...field}
            type={sensitive ? "password" : "text"}
            autocomplete={sensitive ? "new-password" : "off"}
            required={sensitive && !kept}
          />
        );
      })}
      <ProfilePicker
        label="Profile"
        none={own ? `The routine's (${own})` : "None"}
        initial={schedule?.session.profile?.name}
      />
    </>
  );
}

function paramsOf({ params }: Routine, { raw }: Values) {
  const item = (line: string) => (/^\{".*\}$/.test(line) ? (JSON.parse(line) as Record<string, string>) : line);
  const given = params.filter(({ name, sensitive }) => !sensitive || raw(`param.${name}`));
  return Object.fromEntries(
    given.map(({ name, is_list }) => {
      const text = raw(`param.${name}`);
      return [name, is_list ? text.split(/\r?\n/).filter(Boolean).map(item) : text];
    }),
  );
}

export function startRun(routine: Routine): void {
  async function run(values: Values) {
    const options = { session: withProfile(undefined, values), keep_open: values.has("keep_open") };
    const body = { params: paramsOf(routine, values), ...options };
    go(`/runs/${(await api.post(`${ROUTINE}/runs`, { routine_id: routine.id, body })).id}`);
  }
  ask(
    `Run ${routine.name}`,
    { submit: "Start run", run },
    <>
      <RunFields routine={routine} />
      <Checkbox label="If it fails, keep its session open" name="keep_open" hint="To finish the job and repair it." />
    </>,
  );
}

export function editSchedule(routine: Routine, schedule?: Schedule): void {
  function run(values: Values) {
    const body = { ...timingOf(values), params: paramsOf(routine, values) };
    const picked = withProfile(schedule?.session, values)?.profile;
    const changed = values.has("profile") && values.optional("profile") !== schedule?.session.profile?.name;
    const expected = schedule && {
      name: schedule.name,
      cron: schedule.cron,
      timezone: schedule.timezone,
      params: schedule.params,
      session: schedule.session,
    };
    return schedule
      ? api.patch(SCHEDULE, {
          schedule_id: schedule.id,
          body: { ...body, expected, ...(changed && { profile: picked ?? null }) },
        })
      : api.post("/v1/schedules", { body: { routine_id: routine.id, ...body, session: { profile: picked } } });
  }
  ask(
    `Schedule ${routine.name}`,
    { submit: "Save schedule", run },
    <>
      <TimingFields
        cron={schedule?.cron ?? "0 9 * * *"}
        timezone={schedule?.timezone ?? Intl.DateTimeFormat().resolvedOptions().timeZone}
      />
      <RunFields routine={routine} schedule={schedule} />
    </>,
  );
}
