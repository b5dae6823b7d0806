/** One modal dialog at a time. The browser's own element traps and restores the focus. */

import { X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

import { Store } from "../store";
import { Button, Code } from "./buttons";
import { Form, type FormProps } from "./forms";

const shown = new Store<{ title: string; body: ComponentChildren } | null>(null);

export const closeDialog = () => shown.set(null);
export const show = (title: string, body: ComponentChildren) => shown.set({ title, body });

/** A form in a dialog, which closes once it has run, unless that opened the next one. */
export function ask(title: string, form: Omit<FormProps, "children">, fields: ComponentChildren): void {
  const run: FormProps["run"] = async (values) => {
    const asking = shown.value;
    await form.run(values);
    if (shown.value === asking) closeDialog();
  };
  show(
    title,
    <Form {...form} run={run} cancel={closeDialog}>
      {fields}
    </Form>,
  );
}

export function confirm(title: string, consequence: string, submit: string, run: () => Promise<unknown>): void {
  ask(title, { submit, run, danger: true }, <p>{consequence}</p>);
}

export function showSecret(title: string, secret: string, advice = "Copy it now. It is not shown again."): void {
  show(
    title,
    <div class="form">
      <p>{advice}</p>
      <Code>{secret}</Code>
      <footer>
        <Button kind="primary" run={closeDialog}>
          Done
        </Button>
      </footer>
    </div>,
  );
}

export function Dialogs() {
  const dialog = shown.use();
  const element = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    element.current!.close();
    if (dialog) element.current!.showModal();
  }, [dialog]);
  return (
    <dialog ref={element} aria-labelledby="dialog-title" onClose={(event) => event.currentTarget.open || closeDialog()}>
      {dialog && (
        <div key={dialog}>
          <h2 id="dialog-title">{dialog.title}</h2>
          {dialog.body}
          <span class="dismiss">
            <Button kind="quiet" icon={X} label="Close" run={closeDialog} />
          </span>
        </div>
      )}
    </dialog>
  );
}
