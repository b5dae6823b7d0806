/** The dialogs that make, run and schedule a routine. */

import type { Schemas } from "cellwright";

import { api } from "../../account";
import { go } from "../../router";
import { ask } from "../../ui/dialogs";
import { Field, TextArea, type Values } from "../../ui/forms";

export type Routine = Schemas["Routine"];
export type Schedule = Schemas["Schedule"];

export const ROUTINE = "/v1/routines/{routine_id}";
export const SCHEDULE = "/v1/schedules/{schedule_id}";

export function saveAsRoutine(session_id: string, steps: Schemas["RecordedStep"][]): void {
  const texts = steps
    .filter(({ ok, action }) => ok && ["fill", "type"].includes(action.type as string))
    .map(({ action }) => action.text as string);
  const typed = [...new Set(texts)].filter(Boolean);
  async function run({ text }: Values) {
    const named = typed.map((value, index) => [text(`param.${index}`), value] as const).filter(([name]) => name);
    const params = Object.fromEntries(named);
    if (Object.keys(params).length < named.length) throw new Error("Two parameters have the same name.");
    go(`/routines/${(await api.post("/v1/routines", { body: { name: text("name"), session_id, params } })).id}`);
  }
  ask(
    "Save as a routine",
    { submit: "Save routine", run },
    <>
      <Field label="Name" name="name" required />
      {typed.length > 0 && (
        <p class="muted">Give a name to each value that changes from run to run. The others stay as they were typed.</p>
      )}
      {typed.map((value, index) => (
        <Field label={`Parameter for “${value.slice(0, 60)}”`} name={`param.${index}`} />
      ))}
    </>,
  );
}

export function editRoutine({ id, name, description, steps }: Routine): void {
  const before = JSON.stringify(steps, (_, value) => value ?? undefined, 2);
  function run({ text, optional }: Values) {
    const body = { name: text("name"), description: optional("description") ?? null };
    return api.patch(ROUTINE, {
      routine_id: id,
      body: text("steps") === before ? body : { ...body, steps: JSON.parse(text("steps")) },
    });
  }
  ask(
    "Edit routine",
    { submit: "Save", run },
    <>
      <Field label="Name" name="name" initial={name} required />
      <Field label="Description" name="description" initial={description} />
      <TextArea label="Steps, as JSON" name="steps" initial={before} rows={12} />
    </>,
  );
}

function RunFields({ routine, schedule }: { routine: Routine; schedule?: Schedule }) {
  return (
    <>
      {routine.params.map(({ name, sensitive, example }) => {
        const kept = sensitive && schedule && name in schedule.params;
        return (
          <Field
            label={name}
            name={`param.${name}`}
            type={sensitive ? "password" : "text"}
            autocomplete={sensitive ? "new-password" : "off"}
            initial={schedule?.params[name] ?? example}
            placeholder={kept ? "Unchanged" : ""}
            required={sensitive && !kept}
          />
        );
      })}
      {!schedule && <Field label="Profile (optional)" name="profile" hint="Start with its saved logins." />}
    </>
  );
}

function runOptions({ params }: Routine, { raw, text }: Values) {
  const given = params.filter(({ name, sensitive }) => !sensitive || raw(`param.${name}`));
  return {
    params: Object.fromEntries(given.map(({ name }) => [name, raw(`param.${name}`)])),
    session: text("profile") ? { profile: { name: text("profile") } } : undefined,
  };
}

export function startRun(routine: Routine): void {
  const run = async (values: Values) =>
    go(
      `/runs/${(await api.post(`${ROUTINE}/runs`, { routine_id: routine.id, body: runOptions(routine, values) })).id}`,
    );
  ask(`Run ${routine.name}`, { submit: "Start run", run }, <RunFields routine={routine} />);
}

export function editSchedule(routine: Routine, schedule?: Schedule): void {
  function run(values: Values) {
    const body = { cron: values.text("cron"), timezone: values.text("timezone"), ...runOptions(routine, values) };
    return schedule
      ? api.patch(SCHEDULE, { schedule_id: schedule.id, body })
      : api.post("/v1/schedules", { body: { routine_id: routine.id, ...body } });
  }
  ask(
    `Schedule ${routine.name}`,
    { submit: "Save schedule", run },
    <>
      <div class="pair">
        <Field
          label="When, as cron"
          name="cron"
          initial={schedule?.cron ?? "0 9 * * mon-fri"}
          hint="Or @hourly, @daily, @weekly."
          required
        />
        <Field
          label="Time zone"
          name="timezone"
          initial={schedule?.timezone ?? Intl.DateTimeFormat().resolvedOptions().timeZone}
          required
        />
      </div>
      <RunFields routine={routine} schedule={schedule} />
    </>,
  );
}
