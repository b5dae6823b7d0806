import { CalendarClock, Play, Trash2, Workflow } from "lucide-preact";
import { useState } from "preact/hooks";

import { api, can } from "../../account";
import { asText, plural } from "../../format";
import { useLoad } from "../../loading";
import { usePages } from "../../paging";
import { go, href } from "../../router";
import { Card, Empty, Loaded, Page, Status, Tags, Time } from "../../ui/basics";
import { Button, Code } from "../../ui/buttons";
import { Choice } from "../../ui/choice";
import { confirm } from "../../ui/dialogs";
import { Form, TextArea } from "../../ui/forms";
import { Table } from "../../ui/table";
import { editRoutine, editSchedule, type Routine, ROUTINE, SCHEDULE, type Schedule, startRun } from "./forms";
import { RunTable } from "./runs";
import { type Step, StepList } from "./steps";
import { describeCron, onTheClock } from "./timing";

export function Routines() {
  return (
    <Page title="Routines" about="What an agent did once, done again without a model.">
      <Card flush>
        <Table
          of={usePages("/v1/routines")}
          columns={{
            Name: ({ id, name, description }) => (
              <>
                <a class="long" href={href(`/routines/${id}`)}>
                  {name}
                </a>
                <small>{description}</small>
              </>
            ),
            Parameters: ({ params }) => <Tags of={params.map(({ name }) => name)} />,
            Steps: ({ steps }) => steps.length,
            Changed: ({ updated_at }) => <Time at={updated_at} />,
            Actions: (routine) =>
              can("routines:write") && (
                <Button icon={Play} run={() => startRun(routine)}>
                  Run
                </Button>
              ),
          }}
          empty={
            <Empty icon={Workflow} title="No routines yet">
              Open a session's replay, and choose “Save as routine”. Or press “Record” in a live session.
            </Empty>
          }
        />
      </Card>
    </Page>
  );
}

function Schedules({ routine }: { routine: Routine }) {
  const writes = can("routines:write");
  const actions = (schedule: Schedule) => {
    const at = { schedule_id: schedule.id };
    return (
      <>
        <Button run={() => editSchedule(routine, schedule)}>Edit</Button>
        <Button run={() => api.patch(SCHEDULE, { ...at, body: { enabled: !schedule.enabled } })}>
          {schedule.enabled ? "Pause" : "Resume"}
        </Button>
        <Button
          kind="quiet"
          icon={Trash2}
          label="Delete schedule"
          run={() =>
            confirm("Delete this schedule?", "It starts no more runs.", "Delete", () => api.delete(SCHEDULE, at))
          }
        />
      </>
    );
  };
  return (
    <Card
      title="Schedules"
      actions={
        writes && (
          <Button icon={CalendarClock} run={() => editSchedule(routine)}>
            New schedule
          </Button>
        )
      }
      flush
    >
      <Table
        of={usePages("/v1/schedules", { query: { routine_id: routine.id } }, { everyMs: 10_000 })}
        columns={{
          When: ({ name, cron, timezone }) => (
            <>
              {describeCron(cron) === cron ? <code>{cron}</code> : describeCron(cron)}
              <small>
                {name && `${name} · `}
                {timezone}
              </small>
            </>
          ),
          Status: ({ enabled, disabled_reason }) => (
            <>
              <Status of={enabled ? "enabled" : "paused"} />
              <small>{disabled_reason}</small>
            </>
          ),
          "Next run": ({ next_run_at, timezone, last_skipped_at, skipped_ticks }) => (
            <>
              {next_run_at ? onTheClock(next_run_at, timezone) : "—"}
              {last_skipped_at && (
                <small>
                  Skipped {plural(skipped_ticks || 1, "tick")}, the last on {onTheClock(last_skipped_at, timezone)}
                </small>
              )}
            </>
          ),
          Parameters: ({ params }) => (
            <Tags of={Object.entries(params).map(([name, value]) => `${name}: ${asText(value ?? "hidden")}`)} />
          ),
          Actions: (schedule) => writes && actions(schedule),
        }}
        empty={<Empty icon={CalendarClock} title="It runs only when asked" />}
      />
    </Card>
  );
}

function Steps({ routine: { id, steps, version, warnings } }: { routine: Routine }) {
  const [view, setView] = useState<"list" | "json">("list");
  const save = can("routines:write")
    ? (steps: Step[]) => api.patch(ROUTINE, { routine_id: id, body: { steps, version } })
    : undefined;
  const json = JSON.stringify(steps, (_, value) => value ?? undefined, 2);
  const views = <Choice label="View" options={{ list: "List", json: "JSON" }} value={view} onChange={setView} />;
  return (
    <>
      {warnings?.map((warning) => (
        <p class="notice warn">{warning}</p>
      ))}
      <Card title="Steps" actions={views} flush={view === "list"}>
        {view === "list" ? (
          <StepList steps={steps} save={save} />
        ) : save ? (
          <Form
            key={version}
            submit="Save steps"
            done="Saved"
            run={async ({ text }) => save(JSON.parse(text("steps")))}
          >
            <TextArea label="Steps, as JSON" name="steps" initial={json} rows={20} />
          </Form>
        ) : (
          <Code>{json}</Code>
        )}
      </Card>
    </>
  );
}

function Versions({ routine: { id: routine_id, version: current } }: { routine: Routine }) {
  const versions = useLoad(async () => (await api.get(`${ROUTINE}/versions`, { routine_id })).data, current);
  return (
    <Card title="Versions" flush>
      <Table
        of={versions}
        columns={{
          Version: ({ version }) => version,
          Saved: ({ saved_at }) => <Time at={saved_at} />,
          Steps: ({ steps }) => steps.length,
          Actions: ({ version, steps }) =>
            version !== current &&
            can("routines:write") && (
              <Button run={() => api.patch(ROUTINE, { routine_id, body: { steps, version: current } })}>Restore</Button>
            ),
        }}
        empty={null}
      />
    </Card>
  );
}

export function RoutinePage({ id }: { id: string }) {
  const loading = useLoad(() => api.get(ROUTINE, { routine_id: id }));
  const routine = loading.data;
  const remove = () =>
    confirm(
      "Delete this routine?",
      "Its runs, with their outputs, go too. So do its schedules and versions.",
      "Delete routine",
      () => api.delete(ROUTINE, { routine_id: id }).then(() => go("/routines")),
    );
  const actions = routine && can("routines:write") && (
    <>
      <Button run={() => editRoutine(routine)}>Edit</Button>
      <Button kind="danger" run={remove}>
        Delete
      </Button>
      <Button kind="primary" icon={Play} run={() => startRun(routine)}>
        Run
      </Button>
    </>
  );
  return (
    <Page
      title={routine?.name ?? "Routine"}
      about={routine && (routine.description ?? `Version ${routine.version}`)}
      back={["Routines", href("/routines")]}
      actions={actions}
    >
      <Loaded of={loading}>
        {(routine) => (
          <>
            <Steps routine={routine} />
            <Schedules routine={routine} />
            <Card title="Runs" flush>
              <RunTable routineId={id} />
            </Card>
            {routine.version > 1 && <Versions routine={routine} />}
          </>
        )}
      </Loaded>
    </Page>
  );
}
