import { Check, Copy, type LucideIcon } from "lucide-preact";
import { useState } from "preact/hooks";

import { messageOf } from "../format";
import { reloadAll } from "../loading";
import { Store } from "../store";
import type { Parent } from "./basics";

const TOAST_MS = 5000;
const toasts = new Store<{ text: string; bad: boolean }[]>([]);

export function toast(text: string, bad = false): void {
  const shown = { text, bad };
  toasts.set([...toasts.value.slice(-2), shown]);
  setTimeout(() => toasts.set(toasts.value.filter((other) => other !== shown)), bad ? 2 * TOAST_MS : TOAST_MS);
}

export function Toasts() {
  return (
    <div class="toasts" role="status">
      {toasts.use().map(({ text, bad }) => (
        <div class={bad ? "toast bad" : "toast"}>{text}</div>
      ))}
    </div>
  );
}

export interface ButtonProps extends Parent {
  /** If it returns a promise, the button is busy until then, shows a failure, and has the page read again. */
  run: () => unknown;
  done?: string;
  kind?: "primary" | "danger" | "quiet";
  icon?: LucideIcon;
  label?: string;
  disabled?: boolean;
}

let lastPressed: EventTarget | null = null;

export function Button({ run, done, kind, icon: Icon, label, disabled, children }: ButtonProps) {
  const [busy, setBusy] = useState(false);
  async function press({ detail, currentTarget }: MouseEvent) {
    // The second half of a double click was not meant for a button that has since slid under the pointer.
    if (detail > 1 && currentTarget !== lastPressed) return;
    lastPressed = currentTarget;
    const work = busy || run();
    if (!(work instanceof Promise)) return;
    setBusy(true);
    await work.then(
      () => done && toast(done),
      (error) => toast(messageOf(error), true),
    );
    setBusy(false);
    reloadAll();
  }
  return (
    <button
      type="button"
      class={`button ${kind ?? ""}`}
      onClick={press}
      disabled={disabled}
      aria-busy={busy}
      aria-label={label}
      title={label}
    >
      {Icon && <Icon />}
      {children}
    </button>
  );
}

/** With no `name`, the file is named as the server says. */
export function Download({
  url,
  name = "",
  icon: Icon,
  children,
}: Parent & { url: string; name?: string; icon?: LucideIcon }) {
  return (
    <a class="button" href={url} download={name}>
      {Icon && <Icon />}
      {children}
    </a>
  );
}

export function CopyButton({ text, label = "Copy" }: { text: string; label?: string }) {
  const [copied, setCopied] = useState(false);
  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      setCopied(true);
      setTimeout(() => setCopied(false), 1500);
    } catch {
      toast("This browser did not allow copying. Select the text and copy it.", true);
    }
  }
  return <Button kind="quiet" icon={copied ? Check : Copy} label={label} run={() => void copy()} />;
}

export function Code({ children }: { children: string }) {
  return (
    <div class="code">
      <pre tabIndex={0} class={children.includes("\n") ? "lines" : ""}>
        {children}
      </pre>
      <CopyButton text={children} />
    </div>
  );
}
