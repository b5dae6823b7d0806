/** A recording: its steps with their pictures, or its frames at their own pace. */

import type { Schemas, SessionInfo } from "cellwright";
import { CircleX, Download as DownloadIcon, Film, GitFork, ImageOff, Pause, Play, Workflow } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";

import { api, can, fileUrl } from "../../account";
import { clock, secondsBetween } from "../../format";
import { collect, useLoad } from "../../loading";
import { go } from "../../router";
import { Card, Empty, Loaded } from "../../ui/basics";
import { Button, Download } from "../../ui/buttons";
import { Choice } from "../../ui/choice";
import { saveAsRoutine } from "../routines/forms";
import type { Activity } from "./activity";
import { TimeAxis } from "./axis";
import { describeAction } from "./describe";
import type { Moment } from "./moment";
import { NotRecorded } from "./timeline";

type Step = Schemas["RecordedStep"];
type Frame = Schemas["Frame"];

interface Props {
  session: SessionInfo;
  activity: Activity;
  onMoment: (moment?: Moment) => void;
}

const STEP_MS = 900;
const LONGEST_PAUSE_MS = 1500;
const PRELOADED = 3;
/** The recorder waits this long for a step's own frame. */
const PICTURED_WITHIN_S = 0.45;

/** Steps that come faster than frames share the next one. Gives the last step that this one's picture may show. */
function lastPictured(steps: Step[], frames: Frame[], index: number): Step {
  const step = steps[index]!;
  const frame = frames.find(({ time }) => Date.parse(time) >= Date.parse(step.time));
  let last = step;
  for (const next of frame ? steps.slice(index + 1) : []) {
    const quick = secondsBetween(last.time, next.time) < PICTURED_WITHIN_S;
    if (!quick || Date.parse(next.time) > Date.parse(frame!.time)) break;
    last = next;
  }
  return last;
}

/** A frame from an older recording has no address of its own. */
function addressOf({ url, tab, time }: Frame, { events = [] }: Activity): string | undefined {
  const loads = events.filter((event) => event.type === "navigation" && event.data.tab === tab);
  return url ?? (loads.findLast((event) => secondsBetween(event.time, time) >= 0)?.data.url as string | undefined);
}

function Picture({ url }: { url: string }) {
  const [missing, setMissing] = useState<string>();
  if (missing === url) return <Empty icon={ImageOff} title="No picture was kept here" />;
  return <img src={fileUrl(url)} alt="The page at this point" onError={() => setMissing(url)} />;
}

function Downloads({ id, hasFrames }: { id: string; hasFrames: boolean }) {
  const at = { session_id: id };
  const { data } = useLoad(() => api.get("/v1/sessions/{session_id}/recording/status", at), id, { everyMs: 2000 });
  if (data?.status !== "stored") return null;
  const makeVideo = () => api.post("/v1/sessions/{session_id}/recording/video", at);
  return (
    <>
      <Download icon={DownloadIcon} url={fileUrl(`/v1/sessions/${id}/recording`)}>
        Archive
      </Download>
      {data.video === "ready" ? (
        <Download icon={Film} url={fileUrl(`/v1/sessions/${id}/recording/video`)}>
          Video
        </Download>
      ) : (
        hasFrames && (
          <Button icon={Film} run={makeVideo} disabled={data.video === "pending"}>
            {{ pending: "Making video…", failed: "Try the video again", none: "Make video" }[data.video ?? "none"]}
          </Button>
        )
      )}
    </>
  );
}

function Steps({ steps, current, choose }: { steps: Step[]; current?: Step; choose: (index: number) => void }) {
  const list = useRef<HTMLOListElement>(null);
  useEffect(() => {
    const shown = list.current?.querySelector<HTMLElement>("[aria-current=true]");
    if (shown) list.current!.scrollTo(0, shown.offsetTop - list.current!.clientHeight / 2);
  }, [current?.seq]);
  if (!steps.length)
    return (
      <Empty icon={Film} title="No steps">
        Raw CDP and people leave frames alone.
      </Empty>
    );
  return (
    <ol ref={list}>
      {steps.map((step, index) => {
        const { title, detail } = describeAction(step.action, step.target);
        return (
          <li key={step.seq}>
            <button
              class={step.ok ? "entry" : "entry bad"}
              aria-current={step === current}
              onClick={() => choose(index)}
            >
              <b>{step.seq}</b>
              <span>
                {title}
                <small>{step.error?.message ?? detail}</small>
              </span>
              <time dateTime={step.time}>{clock(step.time)}</time>
            </button>
          </li>
        );
      })}
    </ol>
  );
}

/** What led up to an item: all since the one before it. The last also has whatever came after it. */
function momentOf(items: { time: string }[], index: number, seq?: number): Moment {
  const from = index > 0 ? Date.parse(items[index - 1]!.time) : 0;
  return { from, to: index < items.length - 1 ? Date.parse(items[index]!.time) : Infinity, seq };
}

const hasFailed = ({ error }: Step) => Boolean(error) && error!.code !== "approval_required";

function Player({ session, activity, onMoment, steps, frames }: Props & { steps: Step[]; frames: Frame[] }) {
  const [mode, setMode] = useState<"steps" | "frames">(steps.length ? "steps" : "frames");
  const [chosen, setChosen] = useState(0);
  const [playing, setPlaying] = useState(false);
  const items = mode === "steps" ? steps : frames;
  const index = Math.min(chosen, items.length - 1);
  const item = items[index];
  const step =
    mode === "steps" ? steps[index] : item && steps.findLast(({ time }) => secondsBetween(time, item.time) >= 0);
  const pictured = mode === "steps" && step ? lastPictured(steps, frames, index) : step;
  const moment = item && momentOf(items, index, step?.seq);
  const url = mode === "frames" && item ? addressOf(frames[index]!, activity) : step?.url;
  const failures = steps.filter(hasFailed);

  useEffect(() => onMoment(moment), [moment?.from, moment?.to, moment?.seq]);
  useEffect(() => {
    for (const next of items.slice(index + 1, index + 1 + PRELOADED)) new Image().src = fileUrl(next.picture_url);
    const next = items[index + 1];
    if (!playing || !item || !next) return setPlaying(false);
    const waitMs = mode === "steps" ? STEP_MS : Math.min(1000 * secondsBetween(item.time, next.time), LONGEST_PAUSE_MS);
    const timer = setTimeout(() => setChosen(index + 1), waitMs);
    return () => clearTimeout(timer);
  }, [playing, index, mode]);

  const seek = (to: number, within = mode) => (setPlaying(false), setMode(within), setChosen(to));
  const toggle = () => (index === items.length - 1 && setChosen(0), setPlaying(!playing));
  const seekTime = (time: number) => {
    const found = items.findIndex((each) => Date.parse(each.time) >= time);
    seek(found < 0 ? items.length - 1 : found);
  };
  const nextFailure = () =>
    seek(steps.indexOf(failures.find(({ seq }) => seq > (step?.seq ?? 0)) ?? failures[0]!), "steps");
  const fork = async () => go(`/sessions/${(await api.sessions.attach(session.id).fork({ seq: step?.seq })).id}`);
  return (
    <div class="stage">
      <div class="viewer replay">
        <div class="viewer-bar">
          <Choice
            label="Replay by"
            options={{ steps: "Steps", frames: "Frames" }}
            value={mode}
            onChange={(within) => seek(0, within)}
          />
          <span class="address" title={url ?? ""}>
            {url}
          </span>
          {failures.length > 0 && (
            <Button kind="danger" icon={CircleX} run={nextFailure}>
              {failures.length > 1 ? "Next failure" : "Go to the failure"}
            </Button>
          )}
          <Download icon={DownloadIcon} url={fileUrl(`/v1/sessions/${session.id}/recording/har`)}>
            HAR
          </Download>
          {session.status === "closed" && <Downloads id={session.id} hasFrames={frames.length > 0} />}
        </div>
        {step?.error && (
          <div class={hasFailed(step) ? "notice bad" : "notice warn"} role="status">
            <span>
              <strong>
                Step {step.seq} {hasFailed(step) ? "failed" : "was held"}.
              </strong>{" "}
              {step.error.message}
            </span>
          </div>
        )}
        <div class="screen">
          {item ? <Picture url={item.picture_url} /> : <Empty icon={Film} title={`No ${mode} were recorded`} />}
        </div>
        {pictured !== step && (
          <p class="viewer-hint">
            Steps came faster than pictures, so this may be the page as late as step {pictured!.seq}.
          </p>
        )}
        <TimeAxis
          start={Date.parse(session.created_at)}
          steps={steps}
          frames={frames}
          logs={activity.logs}
          moment={moment}
          seek={seekTime}
        />
        <div class="scrubber">
          <Button
            icon={playing ? Pause : Play}
            label={playing ? "Pause" : "Play"}
            run={toggle}
            disabled={items.length < 2}
          />
          <input
            type="range"
            aria-label="Position"
            min={0}
            max={Math.max(0, items.length - 1)}
            value={index}
            onInput={(event) => seek(event.currentTarget.valueAsNumber)}
          />
          <span class="muted">
            {index + 1} / {items.length}
          </span>
          {steps.length > 0 && can("routines:write") && (
            <Button icon={Workflow} run={() => saveAsRoutine(session.id, steps)}>
              Save as routine
            </Button>
          )}
          {item && (step || !steps.length) && can("sessions:write") && (
            <Button kind="primary" icon={GitFork} run={fork}>
              {step ? `Fork from step ${step.seq}` : "Fork from its last state"}
            </Button>
          )}
        </div>
      </div>
      <section class="card rail">
        <div>
          <h2>Steps</h2>
          <Steps steps={steps} current={step} choose={(to) => seek(to, "steps")} />
        </div>
      </section>
    </div>
  );
}

function Recorded(props: Props) {
  const { session, activity } = props;
  const at = { session_id: session.id, query: { limit: 1000 } };
  const load = () =>
    Promise.all([
      collect(api.list("/v1/sessions/{session_id}/steps", at)),
      collect(api.list("/v1/sessions/{session_id}/frames", at)),
    ]);
  const recording = useLoad(load, session.id, {
    revision: `${activity.counts.action} ${activity.counts.closed} ${session.status}`,
    everyMs: session.status === "running" ? 5000 : undefined,
  });
  return <Loaded of={recording}>{([steps, frames]) => <Player {...props} steps={steps} frames={frames} />}</Loaded>;
}

export function Replay(props: Props) {
  return props.session.record ? (
    <Recorded {...props} />
  ) : (
    <Card>
      <NotRecorded />
    </Card>
  );
}
