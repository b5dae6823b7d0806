/** The Console and Network panels. In a replay they mark what happened at the chosen step, and scroll to it. */

import type { Schemas, SessionInfo } from "cellwright";
import { Network as NetworkIcon, Terminal } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";

import { bytes, count, plural, preciseClock, words } from "../../format";
import type { Pages } from "../../loading";
import { usePages } from "../../paging";
import { Empty } from "../../ui/basics";
import { Choice } from "../../ui/choice";
import { Table } from "../../ui/table";
import type { Activity } from "./activity";
import { isError, type Moment, timeOf } from "./moment";

const ROWS = 200;
const ROWS_BEFORE = 20;

interface Props {
  session: SessionInfo;
  activity: Activity;
  moment?: Moment;
}

interface LogProps<T> extends Props {
  kind: "console" | "request";
  columns: Record<string, (entry: T) => ComponentChildren>;
  empty: ComponentChildren;
}

type Entry = { at: string };

function Live<T extends Entry>({ session, activity, kind, errors, ...table }: LogProps<T> & { errors: boolean }) {
  const path = kind === "console" ? "/v1/sessions/{session_id}/console" : "/v1/sessions/{session_id}/network";
  const at = { session_id: session.id, query: { errors } };
  const entries = usePages(path, at, { revision: activity.counts[kind], size: ROWS });
  return <Table of={entries as Pages<Entry> as Pages<T>} {...table} />;
}

function Replayed<T extends Entry>({ activity, kind, moment, errors, ...table }: LogProps<T> & { errors: boolean }) {
  const { from, to } = moment!;
  const [extra, setExtra] = useState({ before: ROWS_BEFORE, after: ROWS });
  const events = activity.logs
    .filter((event) => event.type === kind && (!errors || isError(event)))
    .sort((one, other) => timeOf(one) - timeOf(other));
  const earlier = events.filter((event) => timeOf(event) <= from).length;
  const [first, last] = [Math.max(0, earlier - extra.before), earlier + extra.after];
  const data = events.slice(first, last).map((event) => ({ ...event.data, id: event.id }) as unknown as T);
  const more = last < events.length ? () => setExtra({ ...extra, after: extra.after + ROWS }) : undefined;
  return (
    <>
      {first > 0 && (
        <div class="more">
          <button class="button" onClick={() => setExtra({ ...extra, before: extra.before + ROWS })}>
            Show earlier ({plural(first, "more row")})
          </button>
        </div>
      )}
      <Table of={{ data, more }} {...table} isCurrent={({ at }) => Date.parse(at) > from && Date.parse(at) <= to} />
    </>
  );
}

function Log<T extends Entry>(props: LogProps<T>) {
  const [shown, setShown] = useState<"all" | "errors">("all");
  const box = useRef<HTMLDivElement>(null);
  const { moment, activity } = props;
  useEffect(() => {
    const row = box.current!.querySelector("[aria-current=true]");
    if (row) box.current!.scrollBy(0, row.getBoundingClientRect().top - box.current!.getBoundingClientRect().top - 40);
  }, [moment, shown, activity.logs.length > 0]);
  const List = moment ? Replayed<T> : Live<T>;
  const columns = { ...props.columns, Time: ({ at }: T) => <time dateTime={at}>{preciseClock(at)}</time> };
  return (
    <>
      <div class="toolbar">
        <Choice label="Show" options={{ all: "All", errors: "Errors" }} value={shown} onChange={setShown} />
        {moment && <small>Marked rows led up to the picture above.</small>}
      </div>
      <div ref={box} class="log" tabIndex={0}>
        <List {...props} columns={columns} errors={shown === "errors"} />
      </div>
    </>
  );
}

export function Console(props: Props) {
  return (
    <Log<Schemas["ConsoleMessage"]>
      {...props}
      kind="console"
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
      }}
      empty={<Empty icon={Terminal} title="No console messages" />}
    />
  );
}

export function Network(props: Props) {
  return (
    <Log<Schemas["NetworkRequest"]>
      {...props}
      kind="request"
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
        Took: ({ duration_ms }) => <span class="whole">{duration_ms == null ? "—" : `${count(duration_ms)} ms`}</span>,
      }}
      empty={<Empty icon={NetworkIcon} title="No requests" />}
    />
  );
}
