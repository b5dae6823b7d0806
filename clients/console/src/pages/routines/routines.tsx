import { CalendarClock, Play, Trash2, Workflow } from "lucide-preact";

import { api, can } from "../../account";
import { useLoad } from "../../loading";
import { usePages } from "../../paging";
import { go, href } from "../../router";
import { Card, Empty, Loaded, Page, Status, Tags, Time } from "../../ui/basics";
import { Button } from "../../ui/buttons";
import { confirm } from "../../ui/dialogs";
import { Table } from "../../ui/table";
import { describeAction } from "../session/describe";
import { editRoutine, editSchedule, type Routine, ROUTINE, SCHEDULE, type Schedule, startRun } from "./forms";
import { RunTable } from "./runs";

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
              Open a session's replay, and choose “Save as routine”.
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
              <code>{cron}</code>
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
          "Next run": ({ next_run_at }) => <Time at={next_run_at} />,
          Parameters: ({ params }) => (
            <Tags of={Object.entries(params).map(([name, value]) => `${name}: ${value ?? "hidden"}`)} />
          ),
          Actions: (schedule) => writes && actions(schedule),
        }}
        empty={<Empty icon={CalendarClock} title="It runs only when asked" />}
      />
    </Card>
  );
}

export function RoutinePage({ id }: { id: string }) {
  const loading = useLoad(() => api.get(ROUTINE, { routine_id: id }));
  const routine = loading.data;
  const remove = () =>
    confirm("Delete this routine?", "Its schedules go with it.", "Delete routine", () =>
      api.delete(ROUTINE, { routine_id: id }).then(() => go("/routines")),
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
            <Card title="Steps" flush>
              <ol class="steps">
                {routine.steps.map(({ action, target, optional }, index) => {
                  const { title, detail } = describeAction(action, target);
                  return (
                    <li class="entry">
                      <b>{index + 1}</b>
                      <span>
                        {title}
                        {optional && " (optional)"}
                        <small>{detail}</small>
                      </span>
                    </li>
                  );
                })}
              </ol>
            </Card>
            <Schedules routine={routine} />
            <Card title="Runs" flush>
              <RunTable routineId={id} />
            </Card>
          </>
        )}
      </Loaded>
    </Page>
  );
}
