import type { Schemas } from "cellwright";
import { Download as DownloadIcon, ListChecks } from "lucide-preact";
import { useState } from "preact/hooks";

import { api, can, fileUrl } from "../../account";
import { asText, duration, moment, secondsBetween, shortId, words } from "../../format";
import { collect, useLoad } from "../../loading";
import { usePages } from "../../paging";
import { go, href } from "../../router";
import { Card, Empty, Facts, Loaded, Page, Status, Tags, Time } from "../../ui/basics";
import { Button, Code, Download } from "../../ui/buttons";
import { Choice } from "../../ui/choice";
import { Table } from "../../ui/table";
import { HeldInSession } from "../approvals";
import { SessionLink } from "../sessions";

type Run = Schemas["Run"];

const FILTERS = { "": "All", running: "Running", waiting: "Waiting", failed: "Failed" };

const took = ({ started_at, ended_at }: Run) => (started_at ? duration(secondsBetween(started_at, ended_at)) : "—");

const RunStatus = ({ run }: { run: Run }) => (
  <>
    <Status of={run.status} /> {run.healed && <span class="badge warn">Healed</span>}
  </>
);

export function RunTable({ routineId, status }: { routineId?: string; status?: Run["status"] }) {
  const routines = useLoad(async () => (routineId ? [] : collect(api.list("/v1/routines")))).data;
  const nameOf = (run: Run) => routines?.find(({ id }) => id === run.routine_id)?.name;
  return (
    <Table
      of={usePages("/v1/runs", { query: { routine_id: routineId, status } }, { everyMs: 3000 })}
      columns={{
        Run: (run) => (
          <>
            <a class="mono whole" href={href(`/runs/${run.id}`)}>
              {shortId(run.id)}
            </a>
            <small>{nameOf(run)}</small>
          </>
        ),
        Status: (run) => (
          <>
            <RunStatus run={run} />
            <small>{run.error && words(run.error.code)}</small>
          </>
        ),
        Started: ({ created_at }) => <Time at={created_at} />,
        Took: took,
        By: ({ schedule_id }) => (schedule_id ? "Schedule" : "Request"),
      }}
      empty={<Empty icon={ListChecks} title={status ? "No run matches" : "No runs yet"} />}
    />
  );
}

export function Runs() {
  const [status, setStatus] = useState<keyof typeof FILTERS>("");
  return (
    <Page title="Runs" about="Each time that a routine ran, by request or on a schedule.">
      <Card flush>
        <div class="toolbar">
          <Choice label="Status" options={FILTERS} value={status} onChange={setStatus} />
        </div>
        <RunTable status={status || undefined} />
      </Card>
    </Page>
  );
}

const where = ({ step, description }: Schemas["RunFailure"]) =>
  step == null ? "" : `Step ${step + 1}${description ? `, ${description}` : ""}: `;

function Failure({ run: { id: run_id, session_id, routine_id }, error }: { run: Run; error: Schemas["RunFailure"] }) {
  const session = useLoad(async () => (session_id ? api.sessions.attach(session_id).refresh() : null), session_id).data;
  const repair = () => api.post("/v1/runs/{run_id}/repair", { run_id }).then(() => go(`/routines/${routine_id}`));
  const actions = session?.status === "running" && can("routines:write") && (
    <>
      <a class="button" href={href(`/sessions/${session_id}`)}>
        Finish the job
      </a>
      <Button run={repair}>Save the repaired steps</Button>
    </>
  );
  return (
    <>
      <p class="notice bad">
        {where(error)}
        {error.message}
      </p>
      {(error.snapshot || actions) && (
        <Card
          title="The page as it failed"
          about={actions && "Its session is open. Press Record there, finish the job, and then save the steps here."}
          actions={actions}
        >
          {error.picture_url && <img class="failure-picture" src={fileUrl(error.picture_url)} alt="The page" />}
          {error.snapshot && <Code>{error.snapshot}</Code>}
        </Card>
      )}
    </>
  );
}

function Items({ run }: { run: Run }) {
  return (
    <Card title="Items" flush>
      <Table
        of={{ data: run.items }}
        columns={{
          Item: ({ index, value }) => <span class="long">{`${index + 1}. ${asText(value ?? "hidden")}`}</span>,
          Status: ({ status, error }) => (
            <>
              <Status of={status ?? "running"} />
              <small>{error && where(error) + error.message}</small>
            </>
          ),
          Outputs: ({ outputs }) => <Tags of={outputs ?? {}} />,
          Files: ({ downloads }) => (
            <Tags of={run.downloads.filter(({ id }) => downloads?.includes(id)).map(({ name }) => name)} />
          ),
        }}
        empty={null}
      />
    </Card>
  );
}

function Report({ run }: { run: Run }) {
  const facts = {
    Status: <RunStatus run={run} />,
    Started: moment(run.created_at),
    Took: took(run),
    Session: run.session_id && <SessionLink id={run.session_id} />,
    Parameters: (
      <Tags of={Object.entries(run.params).map(([name, value]) => `${name}: ${asText(value ?? "hidden")}`)} />
    ),
  };
  const downloads = run.downloads.map(({ id, name }) => (
    <Download icon={DownloadIcon} url={fileUrl(`/v1/sessions/${run.session_id}/files/${id}`)}>
      {name}
    </Download>
  ));
  return (
    <>
      {run.error && <Failure run={run} error={run.error} />}
      {run.session_id && <HeldInSession id={run.session_id} />}
      <Card>
        <Facts of={facts} />
      </Card>
      {Object.keys(run.outputs).length > 0 && (
        <Card title="Outputs">
          <Code>{JSON.stringify(run.outputs, null, 2)}</Code>
        </Card>
      )}
      {run.items.length > 0 && <Items run={run} />}
      {downloads.length > 0 && (
        <Card title="Downloads">
          <div class="row">{downloads}</div>
        </Card>
      )}
      <Card title="Steps" flush>
        <Table
          of={{ data: run.steps }}
          columns={{
            Step: ({ index, item, type, description }) => (
              <>
                <span class="long">{`${index + 1}. ${description || words(type)}`}</span>
                <small>{item != null && `Item ${item + 1}`}</small>
              </>
            ),
            Status: ({ status }) => <Status of={status} />,
            Healed: ({ healed }) =>
              healed.map(({ was, now }) => (
                <p class="long">
                  {was} → {now}
                </p>
              )),
          }}
          empty={<Empty icon={ListChecks} title="No step has run" />}
        />
      </Card>
    </>
  );
}

export function RunPage({ id }: { id: string }) {
  const run = useLoad(() => api.get("/v1/runs/{run_id}", { run_id: id }), id, { everyMs: 1500 });
  const about = run.data && (
    <p>
      Of version {run.data.routine_version} of <a href={href(`/routines/${run.data.routine_id}`)}>this routine</a>
    </p>
  );
  const cancel = run.data && !run.data.ended_at && can("routines:write") && (
    <Button kind="danger" run={() => api.post("/v1/runs/{run_id}/cancel", { run_id: id })}>
      Cancel run
    </Button>
  );
  return (
    <Page title={`Run ${id.slice(-8)}`} about={about} back={["Runs", href("/runs")]} actions={cancel}>
      <Loaded of={run}>{(run) => <Report run={run} />}</Loaded>
    </Page>
  );
}
