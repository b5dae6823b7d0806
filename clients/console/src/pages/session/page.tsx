import type { SessionInfo } from "cellwright";
import { Link2, Moon, Square, Sun } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";

import { api, can, workspace } from "../../account";
import { duration, secondsBetween } from "../../format";
import type { View } from "../../live/connection";
import { Viewer } from "../../live/viewer";
import { useLoad } from "../../loading";
import { go, setQuery, useQuery } from "../../router";
import { Loaded, Page, Status, Tags, Time } from "../../ui/basics";
import { Button, CopyButton, toast } from "../../ui/buttons";
import { Choice } from "../../ui/choice";
import { confirm } from "../../ui/dialogs";
import { HeldInSession } from "../approvals";
import { Teaching } from "../routines/teaching";
import { FailedSteps, listAddress, statusOf } from "../sessions";
import { useActivity } from "./activity";
import { Inspector } from "./inspector";
import type { Moment } from "./moment";
import { Replay } from "./replay";
import { share } from "./sharing";
import { Timeline } from "./timeline";

const CUT_SHORT = ["browser_crashed", "node_lost", "idle_timeout", "max_duration", "shutdown"];

const STILL_IN_CONTROL = "You still have control of that browser. It goes back to the agent after two minutes away.";

function SessionView({ session }: { session: SessionInfo }) {
  const { id, status, record } = session;
  const handle = api.sessions.attach(id);
  const activity = useActivity(session);
  const running = status === "running";
  const mode = useQuery("view") === "replay" || !running ? "replay" : "";
  const [view, setView] = useState<View>();
  const [moment, setMoment] = useState<Moment>();
  const driving = running && view?.state?.control === "you" && !view.ended;
  const leftDriving = useRef(false);
  leftDriving.current = driving;
  useEffect(() => () => void (leftDriving.current && toast(STILL_IN_CONTROL)), []);
  const close = () =>
    confirm("Close this session?", "Its browser stops, and any agent that is using it loses it.", "Close session", () =>
      handle.close(),
    );
  const resume = async () => go(`/sessions/${(await handle.resume()).id}`);
  const about = (
    <span class="row">
      <Status of={statusOf(session)} />
      <FailedSteps of={session} />
      <span>
        Started <Time at={session.created_at} /> · {duration(secondsBetween(session.created_at, session.ended_at))}
      </span>
      {Object.keys(session.metadata).length > 0 && <Tags of={session.metadata} />}
      <CopyButton text={id} label="Copy the session's id" />
    </span>
  );
  const actions = (
    <>
      {running && record && (
        <Choice
          label="View"
          options={{ "": "Live", replay: "Replay" }}
          value={mode}
          onChange={(view) => setQuery({ view })}
        />
      )}
      {(running || status === "sleeping") && can("sessions:write") && (
        <>
          {running && (
            <Button icon={Link2} run={() => share(id)}>
              Share
            </Button>
          )}
          <Button icon={running ? Moon : Sun} run={() => (running ? handle.sleep() : handle.wake())}>
            {running ? "Sleep" : "Wake"}
          </Button>
          <Button kind="danger" icon={Square} run={close}>
            Close
          </Button>
        </>
      )}
      {record && CUT_SHORT.includes(statusOf(session)) && can("sessions:write") && (
        <Button kind="primary" run={resume}>
          Resume
        </Button>
      )}
    </>
  );
  return (
    <Page title={`Session ${id.slice(-8)}`} back={["Sessions", listAddress()]} about={about} actions={actions}>
      <HeldInSession id={id} />
      {status === "sleeping" && (
        <p class="notice">This session is sleeping, and is not billed. Its next call wakes it, and loads its pages again.</p>
      )}
      {mode === "" && record && <Teaching sessionId={id} />}
      {mode === "replay" && driving && (
        <p class="notice warn">You still have control. Go back to Live to hand it back.</p>
      )}
      {mode === "replay" && <Replay session={session} activity={activity} onMoment={setMoment} />}
      {(mode !== "replay" || driving) && (
        <div class="stage" hidden={mode === "replay"}>
          <Viewer source={{ api, sessionId: id, query: { workspace: workspace().id } }} onView={setView} />
          <section class="card rail">
            <div>
              <h2>Timeline</h2>
              <Timeline session={session} activity={activity} />
            </div>
          </section>
        </div>
      )}
      <Inspector
        session={session}
        activity={activity}
        withTimeline={mode === "replay"}
        {...(mode === "replay" ? { moment } : { view })}
      />
    </Page>
  );
}

export function SessionPage({ id }: { id: string }) {
  const session = useLoad(() => api.sessions.attach(id).refresh(), id, { everyMs: 3000 });
  if (session.data) return <SessionView session={session.data} />;
  return (
    <Page title="Session" back={["Sessions", listAddress()]}>
      <Loaded of={session}>{() => null}</Loaded>
    </Page>
  );
}
