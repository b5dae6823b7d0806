/** A live browser, with the means to take it over. The console and the embeddable page share it. */

import { ArrowLeft, ArrowRight, Hand, Keyboard, type LucideIcon, RotateCw, Undo2 } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";

import { messageOf } from "../format";
import { Connection, type Source, type View, type ViewState } from "./connection";
import { forwardKeyboard } from "./keyboard";
import { forwardPointer } from "./pointer";

type Send = (message: object) => void;

const DRIVERS = { agent: "Live", you: "You are in control", other: "A person is in control" };

function Tool({ icon: Icon, label, run }: { icon: LucideIcon; label: string; run: () => void }) {
  return (
    <button class="button quiet" aria-label={label} title={label} onClick={run}>
      <Icon />
    </button>
  );
}

function Address({ url, editable, send }: { url: string; editable: boolean; send: Send }) {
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

function PageDialog({ dialog, send }: { dialog: NonNullable<ViewState["dialog"]>; send?: Send }) {
  const text = useRef<HTMLInputElement>(null);
  const answer = (accept: boolean) => send?.({ type: "dialog", accept, text: text.current?.value ?? "" });
  return (
    <div class="veil">
      <div class="page-dialog" role="alertdialog" aria-label="The page asks">
        <strong>The page says</strong>
        <p>{dialog.message || "Leave this page?"}</p>
        {send && dialog.type === "prompt" && (
          <input ref={text} aria-label="Answer" defaultValue={dialog.default_text} />
        )}
        {send && (
          <div class="row">
            {dialog.type !== "alert" && (
              <button class="button" onClick={() => answer(false)}>
                Cancel
              </button>
            )}
            <button class="button primary" onClick={() => answer(true)}>
              OK
            </button>
          </div>
        )}
      </div>
    </div>
  );
}

export function Viewer({ source, onView }: { source: Source; onView?: (view: View) => void }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const keyboard = useRef<HTMLTextAreaElement>(null);
  const connection = useRef<Connection>(null);
  const [view, setView] = useState<View>({});
  const { state, connected, ended, problem } = view;
  const driving = state?.control === "you" && !ended;
  const send: Send = (message) => (report({ problem: undefined }), connection.current!.send(message));
  const latest = useRef(view);
  function report(change: View) {
    setView((latest.current = { ...latest.current, ...change }));
    onView?.(latest.current);
  }

  useEffect(() => {
    const opened = (connection.current = new Connection(source, canvas.current!, report));
    // Whoever leaves the console's page must not leave the agent waiting. If this fails, control lapses later.
    const leave = () => {
      const { state, ended } = latest.current;
      if (state?.control === "you" && !ended && !source.query.ticket) opened.handBack().catch(() => {});
    };
    addEventListener("pagehide", leave);
    return () => {
      removeEventListener("pagehide", leave);
      leave();
      opened.close();
    };
  }, []);

  useEffect(() => {
    if (!driving) return;
    const stop = new AbortController();
    forwardPointer(connection.current!, keyboard.current!, stop.signal);
    forwardKeyboard(connection.current!, keyboard.current!, stop.signal);
    if (matchMedia("(pointer: fine)").matches) keyboard.current!.focus({ preventScroll: true });
    return () => stop.abort();
  }, [driving]);

  function toggle() {
    report({ problem: undefined });
    connection.current![driving ? "handBack" : "takeOver"]().catch((error) => report({ problem: messageOf(error) }));
  }

  const tabs = state?.tabs ?? [];
  const waiting = ended ?? (connected && view.painted ? undefined : view.painted ? "Reconnecting…" : "Connecting…");
  return (
    <div class={driving ? "viewer driving" : "viewer"}>
      <div class="viewer-bar">
        <span
          class={`badge ${driving ? "accent" : !connected ? "" : state?.control === "other" ? "warn" : "good"}`}
          role="status"
        >
          {connected && state ? DRIVERS[state.control] : ended ? "Ended" : "Offline"}
        </span>
        {driving && (
          <span class="tools">
            <Tool icon={ArrowLeft} label="Back" run={() => send({ type: "back" })} />
            <Tool icon={ArrowRight} label="Forward" run={() => send({ type: "forward" })} />
            <Tool icon={RotateCw} label="Reload" run={() => send({ type: "reload" })} />
            <Tool icon={Keyboard} label="Show keyboard" run={() => keyboard.current!.focus({ preventScroll: true })} />
          </span>
        )}
        <Address url={tabs.find((tab) => tab.active)?.url ?? ""} editable={driving && state.may_navigate} send={send} />
        {state?.may_control && !ended && (
          <button class="button primary" onClick={toggle}>
            {driving ? <Undo2 /> : <Hand />}
            {driving ? "Hand back" : "Take over"}
          </button>
        )}
      </div>
      {tabs.length > 1 && (
        <div class="viewer-tabs">
          {tabs.map((tab) => (
            <button
              key={tab.id}
              aria-current={tab.active}
              disabled={!driving}
              onClick={() => send({ type: "switch_tab", to: tab.id })}
            >
              {tab.title || tab.url}
            </button>
          ))}
        </div>
      )}
      {problem && (
        <div class="notice bad" role="alert">
          {problem}
        </div>
      )}
      <div class="screen">
        <canvas ref={canvas} role="img" aria-label="The remote browser's page" />
        <textarea
          ref={keyboard}
          hidden={!driving}
          aria-label="Type into the page. Shift and Escape leaves it."
          autocomplete="off"
          autocapitalize="off"
          autocorrect="off"
          spellcheck={false}
        />
        {waiting ? (
          <div class="veil">
            <p role="status">{waiting}</p>
          </div>
        ) : (
          state?.dialog && <PageDialog dialog={state.dialog} send={driving ? send : undefined} />
        )}
      </div>
      {driving && (
        <p class="viewer-hint">
          The agent waits until you hand back. Your keystrokes are kept only while you record a routine.{" "}
          <span>Shift+Esc frees the keyboard.</span>
        </p>
      )}
    </div>
  );
}
