import type { SessionInfo, SessionOptions } from "cellwright";
import { AppWindow, Plus } from "lucide-preact";
import { useEffect } from "preact/hooks";

import { api, can, me, workspace } from "../account";
import { count, duration, plural, secondsBetween, shortId, words } from "../format";
import { usePages } from "../paging";
import { currentPath, go, href, setQuery, useQuery } from "../router";
import { Card, Empty, Page, Status, Tags, Time } from "../ui/basics";
import { Button } from "../ui/buttons";
import { Choice } from "../ui/choice";
import { ask } from "../ui/dialogs";
import { Checkbox, Field, Select, type Values } from "../ui/forms";
import { usePeriod } from "../ui/period";
import { Table } from "../ui/table";
import { PolicyFields, policyFrom } from "./policy";
import { filtersOf } from "./session-search";

const SCREENS = { "": "Desktop", phone: "Phone" };

export const statusOf = ({ status, end_reason }: SessionInfo) => (status === "closed" && end_reason) || status;

export function SessionLink({ id }: { id: string }) {
  return (
    <a class="mono whole" href={href(`/sessions/${id}`)}>
      {shortId(id)}
    </a>
  );
}

export function FailedSteps({ of: { failed_steps } }: { of: SessionInfo }) {
  return failed_steps ? <span class="badge bad">{plural(failed_steps, "failed step")}</span> : null;
}

export async function openSession(options: SessionOptions): Promise<void> {
  go(`/sessions/${(await api.sessions.create(options)).id}`);
}

export function newSession(profile?: string): void {
  const run = (values: Values) =>
    openSession({
      url: values.optional("url"),
      viewport: values.text("screen") ? { width: 390, height: 780 } : undefined,
      profile: values.text("profile") ? { name: values.text("profile"), save: values.has("save") } : undefined,
      policy: policyFrom(values),
    });
  ask(
    "New session",
    { submit: "Start", run },
    <>
      <Field label="First page" name="url" placeholder="example.com" />
      <div class="pair">
        <Field label="Profile" name="profile" initial={profile} hint="Start with its saved logins." />
        <Select label="Screen" name="screen" options={SCREENS} />
      </div>
      <Checkbox label="Save to the profile when the session closes" name="save" on />
      <details>
        <summary>Policy</summary>
        <PolicyFields />
      </details>
    </>,
  );
}

/** Where the list was left: its address, with its filters, and how far down. */
let place = { address: "", top: 0 };

export const listAddress = () => (place.address.startsWith(href("/sessions")) ? place.address : href("/sessions"));

function useKeptPlace(): void {
  const address = location.pathname + location.search;
  useEffect(() => {
    if (place.address === address) scrollTo(0, place.top);
    const keep = () => currentPath() === "/sessions" && (place = { address, top: scrollY });
    keep();
    const stop = new AbortController();
    // A scroll is announced a frame late, which may be after the click that leaves the page.
    for (const type of ["scroll", "click"]) addEventListener(type, keep, { capture: true, signal: stop.signal });
    return () => stop.abort();
  }, [address]);
}

export function Sessions() {
  const status = useQuery("status") as "" | "running" | "sleeping" | "closed" | "failed";
  const search = useQuery("q");
  const [period, periodFields] = usePeriod();
  const filters = filtersOf(search);
  const query = {
    ...(status === "failed" ? { failed: true } : { status: status || undefined }),
    ...period,
    ...filters,
  };
  const sessions = usePages("/v1/sessions", { query }, { everyMs: 3000, keptAs: `${me().id} ${workspace().id}` });
  useKeptPlace();
  function find(text: string) {
    if (/^ses_[0-9a-f]{32}$/.test(text)) go(`/sessions/${text}`);
    else setQuery({ q: text });
  }
  return (
    <Page
      title="Sessions"
      about="Every browser that this workspace has run."
      actions={
        can("sessions:write") && (
          <Button kind="primary" icon={Plus} run={() => newSession()}>
            New session
          </Button>
        )
      }
    >
      <Card flush>
        <div class="toolbar">
          <Choice
            label="Status"
            options={{ "": "All", running: "Running", sleeping: "Sleeping", closed: "Closed", failed: "Failed" }}
            value={status}
            onChange={(status) => setQuery({ status })}
          />
          <input
            type="search"
            aria-label="Filter"
            placeholder="Session id, or metadata as name=value"
            defaultValue={search}
            onChange={(event) => find(event.currentTarget.value.trim())}
          />
          {periodFields}
        </div>
        {search && !Object.keys(filters).length && (
          <p class="notice warn">Give the end of a session's id, or metadata such as order=7.</p>
        )}
        <Table
          of={sessions}
          columns={{
            Session: ({ id }) => <SessionLink id={id} />,
            Status: (session) => (
              <span class="row">
                <Status of={statusOf(session)} />
                <FailedSteps of={session} />
              </span>
            ),
            Started: ({ created_at }) => <Time at={created_at} />,
            Duration: ({ created_at, ended_at }) => (
              <span class="whole">{duration(secondsBetween(created_at, ended_at))}</span>
            ),
            Steps: ({ actions }) => (actions == null ? "—" : count(actions)),
            Tier: ({ tier }) => words(tier),
            Metadata: ({ metadata }) => <Tags of={metadata} />,
          }}
          empty={
            status || search || period.from || period.to ? (
              <Empty icon={AppWindow} title="No session matches">
                Try another filter.
              </Empty>
            ) : (
              <Empty icon={AppWindow} title="No sessions yet">
                They appear here as soon as you or an agent starts one.
              </Empty>
            )
          }
        />
      </Card>
    </Page>
  );
}
