/** The parts of a viewer around its picture. */

import { type LucideIcon, X } from "lucide-preact";
import { useState } from "preact/hooks";

import type { ViewState } from "./connection";
import type { Send } from "./prompts";

const ENDS: Record<string, string> = {
  handed_back: "Done. The agent has control again.",
  replaced: "Someone else took over from you.",
  disconnected: "You were away for two minutes, so the agent has control again.",
};

export function Tool({ icon: Icon, label, run }: { icon: LucideIcon; label: string; run: () => void }) {
  return (
    <button class="button quiet" aria-label={label} title={label} onClick={run}>
      <Icon />
    </button>
  );
}

export function Address({ url, editable, send }: { url: string; editable: boolean; send: Send }) {
  const [typed, setTyped] = useState<string>();
  function open(event: Event) {
    event.preventDefault();
    if (typed) send({ type: "navigate", to: typed });
    setTyped(undefined);
  }
  return (
    <form class="address" onSubmit={open}>
      <input
        aria-label="Address"
        value={typed ?? url}
        readOnly={!editable}
        spellcheck={false}
        autocapitalize="off"
        onInput={(event) => setTyped(event.currentTarget.value)}
        onBlur={() => setTyped(undefined)}
      />
    </form>
  );
}

export function TabBar({ state, driving, send }: { state: ViewState; driving: boolean; send: Send }) {
  if (state.tabs.length < 2) return null;
  return (
    <div class="viewer-tabs">
      {state.tabs.map(({ id, title, url }) => (
        <span key={id}>
          <button
            aria-current={id === state.shown_tab}
            onClick={() => send(driving ? { type: "switch_tab", to: id } : { type: "watch", tab: id })}
          >
            {title || url}
          </button>
          {driving && <Tool icon={X} label={`Close ${title || url}`} run={() => send({ type: "close_tab", to: id })} />}
        </span>
      ))}
      {state.pinned && (
        <button class="button" onClick={() => send({ type: "watch" })}>
          Follow the agent
        </button>
      )}
    </div>
  );
}

/** What the person is asked to do, or how their turn ended. */
export function Guidance({ state, justEnded }: { state: ViewState; justEnded: boolean }) {
  const ending = justEnded && state.control !== "you" && ENDS[state.handoff?.end_reason ?? ""];
  const next = state.control === "you" ? "Press Hand back when you are done." : "Press Take over to begin.";
  if (ending)
    return (
      <div class="notice good" role="status">
        {ending}
      </div>
    );
  if (!state.asked) return null;
  return (
    <div class="notice" role="status">
      <span>
        <strong>{state.asked}</strong>
        {state.may_control && state.control !== "other" && <small>{next}</small>}
      </span>
    </div>
  );
}
