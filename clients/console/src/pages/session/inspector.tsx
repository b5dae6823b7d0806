/** The panels below the picture: what the agent sees, and what the page did. */

import type { SessionInfo } from "cellwright";
import {
  Download as DownloadIcon,
  Files as FilesIcon,
  Network as NetworkIcon,
  RotateCw,
  Terminal,
} from "lucide-preact";
import { useState } from "preact/hooks";

import { api, fileUrl } from "../../account";
import { bytes, clock, count, moment, words } from "../../format";
import { reloadAll, useLoad, useSettled } from "../../loading";
import { usePages } from "../../paging";
import { setQuery, useQuery } from "../../router";
import { Card, Empty, Facts, Loaded, Status, Tags } from "../../ui/basics";
import { Button, Code, Download } from "../../ui/buttons";
import { Choice } from "../../ui/choice";
import { Table } from "../../ui/table";
import { PolicyTags } from "../policy";
import { SessionLink } from "../sessions";
import type { Activity } from "./activity";
import { Timeline } from "./timeline";

interface Props {
  session: SessionInfo;
  activity: Activity;
}

const refresh = <Button kind="quiet" icon={RotateCw} label="Refresh" run={reloadAll} />;

function Snapshot({ session: { id }, activity: { counts } }: Props) {
  const [mode, setMode] = useState<"interactive" | "full">("interactive");
  const [find, setFind] = useState("");
  const query = { mode, find: find || undefined, max_chars: 200_000 };
  const revision = useSettled(`${counts.action} ${counts["handoff.ended"]}`); // A busy agent has the page to itself.
  const snapshot = useLoad(() => api.sessions.attach(id).snapshot(query), query, { revision });
  return (
    <>
      <div class="toolbar">
        <Choice
          label="Mode"
          options={{ interactive: "As the agent sees it", full: "Everything" }}
          value={mode}
          onChange={setMode}
        />
        <input
          type="search"
          aria-label="Find in the page"
          placeholder="Find"
          onChange={(event) => setFind(event.currentTarget.value.trim())}
        />
        {refresh}
      </div>
      <Loaded of={snapshot}>
        {(read) => (
          <div class="padded">
            <Code>{read.snapshot || "The page is empty."}</Code>
          </div>
        )}
      </Loaded>
    </>
  );
}

function useErrorFilter() {
  const [shown, setShown] = useState<"all" | "errors">("all");
  const toolbar = (
    <div class="toolbar">
      <Choice label="Show" options={{ all: "All", errors: "Errors" }} value={shown} onChange={setShown} />
      {refresh}
    </div>
  );
  return [{ errors: shown === "errors" }, toolbar] as const;
}

function Console({ session, activity }: Props) {
  const [query, toolbar] = useErrorFilter();
  const messages = usePages(
    "/v1/sessions/{session_id}/console",
    { session_id: session.id, query },
    { revision: activity.counts.console, size: 200 },
  );
  return (
    <>
      {toolbar}
      <div class="log" tabIndex={0}>
        <Table
          of={messages}
          columns={{
            Message: ({ text, url, line }) => (
              <span class="mono long">
                {text}
                {url && (
                  <small>
                    {url}
                    {line != null && `:${line}`}
                  </small>
                )}
              </span>
            ),
            Level: ({ level }) => (
              <span class={`badge ${{ error: "bad", warning: "warn" }[level] ?? ""}`}>{words(level)}</span>
            ),
            Time: ({ at }) => clock(at),
          }}
          empty={<Empty icon={Terminal} title="No console messages" />}
        />
      </div>
    </>
  );
}

function Network({ session, activity }: Props) {
  const [query, toolbar] = useErrorFilter();
  const requests = usePages(
    "/v1/sessions/{session_id}/network",
    { session_id: session.id, query },
    { revision: activity.counts.request, size: 200 },
  );
  return (
    <>
      {toolbar}
      <div class="log" tabIndex={0}>
        <Table
          of={requests}
          columns={{
            Request: ({ method, url, error }) => (
              <span class="mono long">
                {method} {url}
                {error && <small>{error}</small>}
              </span>
            ),
            Status: ({ status, error }) => (
              <span class={`badge ${error || (status ?? 0) >= 400 ? "bad" : status ? "good" : ""}`}>
                {status ?? (error ? "Failed" : "Waiting")}
              </span>
            ),
            Type: ({ type }) => type,
            Size: ({ size }) => <span class="whole">{bytes(size)}</span>,
            Took: ({ duration_ms }) => (
              <span class="whole">{duration_ms == null ? "—" : `${count(duration_ms)} ms`}</span>
            ),
          }}
          empty={<Empty icon={NetworkIcon} title="No requests" />}
        />
      </div>
    </>
  );
}

function Files({ session: { id, status }, activity }: Props) {
  const files = useLoad(() => api.sessions.attach(id).files(), status, { revision: activity.counts.download });
  return (
    <Table
      of={files}
      columns={{
        Name: ({ name, error }) => (
          <span class="long">
            {name}
            {error && <small>{error}</small>}
          </span>
        ),
        Kind: ({ kind }) => words(kind),
        Size: ({ size }) => bytes(size),
        Status: (file) => <Status of={file.status} />,
        Actions: (file) =>
          file.status === "complete" && (
            <Download icon={DownloadIcon} url={fileUrl(`/v1/sessions/${id}/files/${file.id}`)}>
              Save
            </Download>
          ),
      }}
      empty={
        <Empty icon={FilesIcon} title="No files">
          What the page downloads, and what the agent uploads, is listed here.
        </Empty>
      }
    />
  );
}

function Details({ session }: Props) {
  const { viewport, profile, forked_from, ended_at, egress_bytes, restrictions } = session;
  const facts = {
    Id: <code>{session.id}</code>,
    Started: moment(session.created_at),
    [ended_at ? "Ended" : "Ends by"]: moment(ended_at ?? session.expires_at),
    Tier: words(session.tier),
    Region: session.region,
    Viewport: `${viewport.width} × ${viewport.height}`,
    Profile: profile?.name,
    "Forked from": forked_from && (
      <>
        <SessionLink id={forked_from.session_id} />
        {forked_from.seq != null && `, step ${forked_from.seq}`}
      </>
    ),
    Traffic: egress_bytes != null && bytes(egress_bytes),
    Restrictions: restrictions.length > 0 && <Tags of={restrictions} />,
    Policy: <PolicyTags of={session.policy} />,
  };
  return (
    <div class="padded">
      <Facts of={facts} />
    </div>
  );
}

const Events = (props: Props) => (
  <div class="rail">
    <div>
      <Timeline {...props} />
    </div>
  </div>
);

export function Inspector({ withTimeline, ...props }: Props & { withTimeline: boolean }) {
  const panels = {
    ...(withTimeline && { timeline: Events }),
    ...(props.session.status === "running" && { snapshot: Snapshot }),
    console: Console,
    network: Network,
    files: Files,
    details: Details,
  };
  const entries = Object.entries(panels);
  const asked = useQuery("panel");
  const [name, Panel] = entries.find(([name]) => name === asked) ?? entries[0]!;
  const options = Object.fromEntries(entries.map(([name]) => [name, words(name)]));
  return (
    <Card flush>
      <Choice look="tabs" label="Panel" options={options} value={name} onChange={(panel) => setQuery({ panel })} />
      <Panel {...props} />
    </Card>
  );
}
