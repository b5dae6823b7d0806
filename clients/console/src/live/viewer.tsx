/** A live browser, with the means to take it over. The console and the embeddable page share it. */

import { ArrowLeft, ArrowRight, Copy, Hand, Keyboard, Maximize, RotateCw, Undo2, ZoomIn, ZoomOut } from "lucide-preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";

import { messageOf } from "../format";
import { Address, Guidance, TabBar, Tool } from "./bars";
import { Connection, type Source, type View } from "./connection";
import { copySelection, forwardKeyboard } from "./keyboard";
import { forwardPointer } from "./pointer";
import { FilePrompt, PageDialog, Picker, type Send, SignInPrompt } from "./prompts";

const DRIVERS = { agent: "Live", you: "You are in control", other: "A person is in control" };
const ASLEEP = "This session is sleeping. It wakes when its agent goes on, or when someone takes over.";
const ZOOMS = [1, 2, 3, 4];

/** The picture's size as a multiple of what fits. What is in the middle of its frame stays there. */
function useZoom(canvas: { current: HTMLCanvasElement | null }) {
  const [zoom, setZoom] = useState(1);
  const middle = useRef({ x: 0.5, y: 0.5 });
  function step(by: number) {
    const { scrollLeft, scrollTop, clientWidth, clientHeight, scrollWidth, scrollHeight } =
      canvas.current!.parentElement!;
    middle.current = {
      x: (scrollLeft + clientWidth / 2) / scrollWidth,
      y: (scrollTop + clientHeight / 2) / scrollHeight,
    };
    setZoom(ZOOMS[ZOOMS.indexOf(zoom) + by] ?? zoom);
  }
  useLayoutEffect(() => {
    const frame = canvas.current!.parentElement!;
    const { x, y } = middle.current;
    frame.scrollTo(x * frame.scrollWidth - frame.clientWidth / 2, y * frame.scrollHeight - frame.clientHeight / 2);
  }, [zoom]);
  return [zoom, step] as const;
}

/** Control stays with a person who reloads or leaves, until they hand back or have been away for two minutes. */
export function Viewer({ source, onView }: { source: Source; onView?: (view: View) => void }) {
  const root = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const keyboard = useRef<HTMLTextAreaElement>(null);
  const connection = useRef<Connection>(null);
  const [view, setView] = useState<View>({});
  const [zoom, stepZoom] = useZoom(canvas);
  const [droveFor, setDroveFor] = useState<string | null>();
  const { state, connected, ended, sleeping, problem } = view;
  const driving = state?.control === "you" && !ended;
  const send: Send = (message) => (report({ problem: undefined }), connection.current!.send(message));
  const latest = useRef(view);
  function report(change: View) {
    setView((latest.current = { ...latest.current, ...change }));
    onView?.(latest.current);
  }

  useEffect(() => {
    const opened = (connection.current = new Connection(source, canvas.current!, report));
    return () => opened.close();
  }, []);

  useEffect(() => {
    if (!driving) return;
    setDroveFor(state.asked ?? null);
    const stop = new AbortController();
    forwardPointer(connection.current!, keyboard.current!, stop.signal);
    forwardKeyboard(connection.current!, keyboard.current!, stop.signal);
    return () => stop.abort();
  }, [driving]);

  const prompting = Boolean(state?.dialog ?? state?.challenge ?? state?.file_chooser);
  const typing = state?.focus?.field?.type === "text";
  useEffect(() => {
    const isFree = !root.current!.querySelector("input:focus");
    if (driving && !prompting && isFree && (typing || matchMedia("(pointer: fine)").matches))
      keyboard.current!.focus({ preventScroll: true });
  }, [driving, prompting, typing]);

  function toggleFullScreen() {
    const change = document.fullscreenElement ? document.exitFullscreen() : root.current!.requestFullscreen();
    change.catch(() => report({ problem: "This browser did not allow full screen." }));
  }

  function toggle({ detail }: MouseEvent) {
    if (detail > 1) return; // A double click would take over and hand straight back.
    report({ problem: undefined });
    connection.current![driving ? "handBack" : "takeOver"]().catch((error) => report({ problem: messageOf(error) }));
  }

  const tabs = state?.tabs ?? [];
  const connecting = sleeping ? ASLEEP : view.painted ? "Reconnecting…" : "Connecting…";
  const waiting = ended ?? (connected && view.painted ? undefined : connecting);
  return (
    <div ref={root} class={driving ? "viewer driving" : "viewer"}>
      <div class="viewer-bar">
        <span
          class={`badge ${driving ? "accent" : !connected ? "" : state?.control === "other" ? "warn" : "good"}`}
          role="status"
        >
          {connected && state ? DRIVERS[state.control] : ended ? "Ended" : sleeping ? "Sleeping" : "Offline"}
        </span>
        {driving && (
          <span class="tools">
            <Tool icon={ArrowLeft} label="Back" run={() => send({ type: "back" })} />
            <Tool icon={ArrowRight} label="Forward" run={() => send({ type: "forward" })} />
            <Tool icon={RotateCw} label="Reload" run={() => send({ type: "reload" })} />
            <Tool icon={Keyboard} label="Show keyboard" run={() => keyboard.current!.focus({ preventScroll: true })} />
            <Tool icon={Copy} label="Copy the selection" run={() => void copySelection(connection.current!)} />
          </span>
        )}
        <Address
          url={tabs.find((tab) => tab.id === state?.shown_tab)?.url ?? ""}
          editable={driving && state.may_navigate}
          send={send}
        />
        <span class="tools zoom">
          {zoom > 1 && <Tool icon={ZoomOut} label="Zoom out" run={() => stepZoom(-1)} />}
          <Tool icon={ZoomIn} label="Zoom in" run={() => stepZoom(1)} />
          {document.fullscreenEnabled && <Tool icon={Maximize} label="Full screen" run={toggleFullScreen} />}
        </span>
        {(state?.may_control || sleeping) && !ended && (
          <button class="button primary" onClick={toggle}>
            {driving ? <Undo2 /> : <Hand />}
            {driving ? "Hand back" : "Take over"}
          </button>
        )}
      </div>
      {state && <TabBar state={state} driving={driving} send={send} />}
      {state && (
        <Guidance state={state} justEnded={droveFor !== undefined && (!state.asked || state.asked === droveFor)} />
      )}
      {driving && state.cdp_clients > 0 && (
        <div class="notice warn" role="status">
          A script such as Playwright is connected, and is not paused. It can still click, type and move the focus.
        </div>
      )}
      {problem && (
        <div class="notice bad" role="alert">
          {problem}
        </div>
      )}
      <div class="screen">
        <div
          class={zoom > 1 ? "picture zoomed" : "picture"}
          style={{ "--zoom": zoom }}
          tabIndex={zoom > 1 ? 0 : undefined}
        >
          <canvas ref={canvas} role="img" aria-label="The remote browser's page" />
        </div>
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
        ) : state?.dialog ? (
          <PageDialog key={state.dialog.message} dialog={state.dialog} send={driving ? send : undefined} />
        ) : state?.challenge ? (
          <SignInPrompt key={state.challenge.origin} challenge={state.challenge} send={send} />
        ) : state?.focus?.copied && !state.file_chooser ? (
          <button class="button picker" onClick={() => void copySelection(connection.current!)}>
            Put what the page copied on my clipboard
          </button>
        ) : state?.file_chooser ? (
          <FilePrompt multiple={state.file_chooser.multiple} connection={connection.current!} />
        ) : (
          <Picker focus={state?.focus ?? null} send={send} />
        )}
      </div>
      {driving && (
        <p class="viewer-hint">
          {state.cdp_clients ? "" : "The agent waits until you hand back. "} Your keystrokes are kept only while you
          record a routine. <span>Shift+Esc frees the keyboard.</span>
        </p>
      )}
    </div>
  );
}
