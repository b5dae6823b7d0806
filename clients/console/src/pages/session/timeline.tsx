import type { SessionEvent, SessionInfo } from "cellwright";
import {
  CircleDot,
  CircleX,
  Download,
  EyeOff,
  Globe,
  Hand,
  type LucideIcon,
  MessageSquare,
  MousePointerClick,
  PanelTop,
  Play,
  ShieldQuestion,
  Square,
  Upload,
} from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

import { asText, clock, plural, words } from "../../format";
import { Empty, Loaded } from "../../ui/basics";
import { Button } from "../../ui/buttons";
import type { Activity } from "./activity";
import { describeAction } from "./describe";

const SHOWN_AT_ONCE = 500;

type Fields = Record<string, unknown>;
type Line = [icon: LucideIcon, title: string, detail?: unknown, tone?: string];

function lineOf({ type, data }: SessionEvent): Line {
  const said = (value: unknown) => words(String(value ?? ""));
  switch (type) {
    case "action": {
      const { title, detail } = describeAction(data.action as Fields, data.target as Fields);
      if ((data.error as Fields)?.code === "approval_required")
        return [ShieldQuestion, title, "Held for approval", "warn"];
      return data.ok
        ? [MousePointerClick, title, detail, "accent"]
        : [CircleX, title, (data.error as Fields).message, "bad"];
    }
    case "started":
      return [Play, "Session started", "", "good"];
    case "slept":
      return [Square, "Session went to sleep", ""];
    case "woke":
      return [Play, "Session woke", "", "good"];
    case "closed":
      return [Square, "Session ended", data.reason !== "closed" && said(data.reason)];
    case "navigation":
      return [Globe, "Page loaded", data.url];
    case "tab":
      return [PanelTop, `Tab ${data.tab} ${data.change}`, data.url];
    case "dialog":
      return [MessageSquare, "Dialog opened", data.message];
    case "download":
      return [Download, `Download ${said(data.status).toLowerCase()}`, data.name];
    case "upload":
      return [Upload, "File uploaded", data.name];
    case "help":
      return [
        Hand,
        data.status === "pending" ? "The agent asked for help" : `Help ${data.status}`,
        data.message,
        "warn",
      ];
    case "handoff.started":
      return [Hand, "A person took over", "", "warn"];
    case "handoff.input":
      return [Hand, "They used the page", "", "warn"];
    case "handoff.ended":
      return [Hand, "The agent has control again", said(data.end_reason), "warn"];
    case "approval":
      return [ShieldQuestion, `Approval ${data.status ?? "requested"}`, data.summary];
    default:
      return [CircleDot, words(type), data.what];
  }
}

export function NotRecorded() {
  return (
    <Empty icon={EyeOff} title="Not recorded">
      This session was created with record set to false.
    </Empty>
  );
}

export function Timeline({ session, activity }: { session: SessionInfo; activity: Activity }) {
  const list = useRef<HTMLOListElement>(null);
  const atEnd = useRef(true);
  const [shown, setShown] = useState(SHOWN_AT_ONCE);
  useLayoutEffect(() => {
    if (atEnd.current) list.current?.scrollTo(0, list.current.scrollHeight);
  }, [activity.events]);
  if (!session.record) return <NotRecorded />;
  const entry = (event: SessionEvent) => {
    const [Icon, title, detail, tone = ""] = lineOf(event);
    return (
      <li key={event.id} class={`entry ${tone}`}>
        <Icon />
        <span>
          {title}
          {detail ? <small>{asText(detail)}</small> : null}
        </span>
        <time dateTime={event.time}>{clock(event.time)}</time>
      </li>
    );
  };
  return (
    <Loaded of={{ data: activity.events, error: activity.error }}>
      {(events) => (
        <ol
          ref={list}
          tabIndex={0}
          aria-label="Events"
          onScroll={({ currentTarget: { scrollTop, scrollHeight, clientHeight } }) =>
            (atEnd.current = scrollHeight - scrollTop - clientHeight < 40)
          }
        >
          {events.length > shown && (
            <li class="more">
              <Button run={() => setShown(shown + SHOWN_AT_ONCE)}>
                Show earlier ({plural(events.length - shown, "more event")})
              </Button>
            </li>
          )}
          {events.slice(-shown).map(entry)}
        </ol>
      )}
    </Loaded>
  );
}
