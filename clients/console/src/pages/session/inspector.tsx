/** The panels below the picture: what the agent sees, and what the page did. */

import type { Schemas, SessionInfo } from "cellwright";
import { Download as DownloadIcon, Files as FilesIcon, EyeOff, RotateCw } from "lucide-preact";
import { useState } from "preact/hooks";

import { api, fileUrl } from "../../account";
import { bytes, clock, moment, words } from "../../format";
import type { View } from "../../live/connection";
import { collect, reloadAll, useLoad, useSettled } from "../../loading";
import { setQuery, useQuery } from "../../router";
import { Card, Empty, Facts, Loaded, Status, Tags } from "../../ui/basics";
import { Button, Code, Download } from "../../ui/buttons";
import { Choice } from "../../ui/choice";
import { Table } from "../../ui/table";
import { PolicyTags } from "../policy";
import { SessionLink } from "../sessions";
import type { Activity } from "./activity";
import { Console, Network } from "./logs";
import type { Moment } from "./moment";
import { Timeline } from "./timeline";

interface Props {
  session: SessionInfo;
  activity: Activity;
  /** Where the replay is, if one is shown. */
  moment?: Moment;
  /** The live view, if that is shown. */
  view?: View;
}

const refresh = <Button kind="quiet" icon={RotateCw} label="Refresh" run={reloadAll} />;

function Snapshot({ session: { id }, activity: { counts }, view }: Props) {
  const [mode, setMode] = useState<"interactive" | "full">("interactive");
  const [find, setFind] = useState("");
  const query = { mode, find: find || undefined, max_chars: 200_000 };
  const [empty, setEmpty] = useState(false);
  // Reading keeps a session from idling, so a repaint asks for it only where something else does that too.
  const unannounced = empty || Boolean(view?.state?.cdp_clients) || view?.state?.control !== "agent";
  const changes = [counts.action, counts.navigation, counts.tab, counts["handoff.ended"], unannounced && view?.frames];
  const revision = useSettled(changes.join()); // A busy agent has the page to itself.
  const tab = view?.state?.shown_tab ?? undefined;
  async function load() {
    const read = await api.sessions.attach(id).snapshot({ ...query, tab });
    setEmpty(read.snapshot.startsWith("# The page is empty"));
    return { ...read, at: new Date().toISOString() };
  }
  const snapshot = useLoad(load, [query, tab], { revision });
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
          <div class="padded form">
            <Code>{read.snapshot}</Code>
            <small>Read at {clock(read.at)}.</small>
          </div>
        )}
      </Loaded>
    </>
  );
}

/** What the agent last read before the chosen step, as it was sent. */
function SeenSnapshot({ session: { id }, activity, moment }: Props) {
  const load = () => collect(api.recordings.events(id, ["snapshot"]));
  return (
    <Loaded of={useLoad(load, id, { revision: activity.counts.action })}>
      {(events) => {
        const seen = events.findLast(({ data }) => Number(data.seq) <= (moment?.seq ?? 0))?.data;
        if (!seen) return <Empty icon={EyeOff} title="No snapshot was recorded before this point" />;
        return (
          <div class="padded form">
            <small>What the agent was last sent before step {String(seen.seq)}.</small>
            <Code>{String(seen.text)}</Code>
          </div>
        );
      }}
    </Loaded>
  );
}

function Files({ session: { id, status }, activity }: Props) {
  const files = useLoad(() => api.sessions.attach(id).files(), status, {
    revision: `${activity.counts.download} ${activity.counts.upload}`,
  });
  // An upload's bytes go when its session closes, but the recording still names it.
  const uploads = (activity.events ?? [])
    .filter(({ type }) => type === "upload")
    .map(({ data }) => data as Schemas["File"]);
  const isKept = (file: Schemas["File"]) => files.data!.some(({ id }) => id === file.id);
  const all = files.data && [...new Map([...uploads, ...files.data].map((file) => [file.id, file])).values()];
  return (
    <Table
      of={{ ...files, data: all }}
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
          !isKept(file) ? (
            <small>Not kept after the session</small>
          ) : (
            file.status === "complete" && (
              <Download icon={DownloadIcon} url={fileUrl(`/v1/sessions/${id}/files/${file.id}`)}>
                Save
              </Download>
            )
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
    "Sleeping since": session.slept_at && moment(session.slept_at),
    "When idle": session.on_idle === "sleep" ? "Sleeps" : "Closes",
    Durable: session.durable && "Yes",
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
    ...(withTimeline ? props.session.record && { snapshot: SeenSnapshot } : { snapshot: Snapshot }),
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
