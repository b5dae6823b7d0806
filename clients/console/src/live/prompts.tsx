/** What the remote browser would ask in windows of its own, which no frame shows. */

import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";

import { messageOf } from "../format";
import type { Connection, ViewState } from "./connection";

export type Send = (message: object) => void;

interface PromptProps {
  label: string;
  /** Left out for someone who only watches. */
  answer?: (accept: boolean, fields: FormData) => void;
  submit?: string;
  cancellable?: boolean;
  children: ComponentChildren;
}

/** Enter accepts, and Escape cancels. */
function Prompt({ label, answer, submit, cancellable = true, children }: PromptProps) {
  const form = useRef<HTMLFormElement>(null);
  const give = (accept: boolean) => answer?.(accept, new FormData(form.current!));
  useEffect(() => form.current!.querySelector<HTMLElement>("input, .primary")?.focus(), [!answer]);
  return (
    <div class="veil">
      <div role="alertdialog" aria-label={label}>
        <form
          ref={form}
          class="page-dialog"
          onSubmit={(event) => (event.preventDefault(), give(true))}
          onKeyDown={({ key }) => key === "Escape" && give(false)}
        >
          {children}
          {answer && (
            <div class="row">
              {cancellable && (
                <button type="button" class="button" onClick={() => give(false)}>
                  Cancel
                </button>
              )}
              {submit && <button class="button primary">{submit}</button>}
            </div>
          )}
        </form>
      </div>
    </div>
  );
}

export function PageDialog({ dialog, send }: { dialog: NonNullable<ViewState["dialog"]>; send?: Send }) {
  const answer = (accept: boolean, fields: FormData) =>
    send!({ type: "dialog", accept, text: fields.get("text") ?? "" });
  return (
    <Prompt label="The page asks" answer={send && answer} submit="OK" cancellable={dialog.type !== "alert"}>
      <strong>The page says</strong>
      <p>{dialog.message || "Leave this page?"}</p>
      {send && dialog.type === "prompt" && <input name="text" aria-label="Answer" defaultValue={dialog.default_text} />}
    </Prompt>
  );
}

export function SignInPrompt({ challenge, send }: { challenge: NonNullable<ViewState["challenge"]>; send: Send }) {
  const [cancelled, setCancelled] = useState(false);
  const { origin, realm } = challenge;
  function answer(accept: boolean, fields: FormData) {
    if (accept) send({ type: "sign_in", origin, ...Object.fromEntries(fields) });
    else setCancelled(true);
  }
  if (cancelled)
    return (
      <button class="button picker" onClick={() => setCancelled(false)}>
        Sign in…
      </button>
    );
  return (
    <Prompt label="The site asks you to sign in" answer={answer} submit="Sign in">
      <strong>Sign in to {origin}</strong>
      {realm && <p>The site says “{realm}”.</p>}
      <input name="username" aria-label="Username" placeholder="Username" autocomplete="off" autocapitalize="off" />
      <input name="password" type="password" aria-label="Password" placeholder="Password" autocomplete="off" />
    </Prompt>
  );
}

export function FilePrompt({ multiple, connection }: { multiple: boolean; connection: Connection }) {
  const [sending, setSending] = useState(false);
  async function give(files: File[]) {
    setSending(true);
    await connection.giveFiles(files).catch((error) => connection.report({ problem: messageOf(error) }));
    setSending(false);
  }
  return (
    <Prompt label="The page asks for a file" answer={() => connection.send({ type: "files", accept: false })}>
      <strong>{sending ? "Sending…" : `The page asks for ${multiple ? "files" : "a file"}`}</strong>
      <input
        type="file"
        aria-label="File for the page"
        multiple={multiple}
        disabled={sending}
        onChange={({ currentTarget: { files } }) => files?.length && void give([...files])}
      />
    </Prompt>
  );
}

const PICKED = {
  date: "date",
  time: "time",
  "datetime-local": "date and time",
  month: "month",
  week: "week",
  color: "colour",
};

/** This device's own picker, for the remote field that has the focus. */
export function Picker({ focus, send }: { focus: ViewState["focus"]; send: Send }) {
  if (!focus?.field || focus.field.type === "text") return null;
  const { type, value, min, max } = focus.field;
  return (
    <label class="picker">
      Choose the {PICKED[type]}
      <input
        key={type}
        {...({ type, min, max } as object)}
        defaultValue={value}
        onChange={(event) => send({ type: "pick", value: event.currentTarget.value })}
      />
    </label>
  );
}
