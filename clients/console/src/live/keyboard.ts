/**
 * Keys, pastes and composed text, caught in an unseen field.
 * Phone keyboards and input methods name no keys, so what they do is read from how that field changes.
 */

import type { Connection } from "./connection";
import { modifiersOf } from "./pointer";

/** A phone sends nothing for Backspace in an empty field. */
const PADDING = "  ";
const COMPOSING = 229;
const MAX_TEXT_CHARS = 100_000;
const BACKSPACE = { key: "Backspace", code: "Backspace", key_code: 8 };
const ENTER = { key: "Enter", code: "Enter", key_code: 13 };

const graphemesOf = (text: string) => Array.from(new Intl.Segmenter().segment(text), ({ segment }) => segment);

/** Puts what is selected in the remote page on this device's clipboard. */
export async function copySelection(connection: Connection): Promise<void> {
  const text = connection.state?.focus?.selection;
  if (!text) return connection.report({ problem: "Nothing is selected that may be copied." });
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    // A frame in another site, or a page served without HTTPS, has only the older way.
    const give = (event: ClipboardEvent) => (event.clipboardData?.setData("text/plain", text), event.preventDefault());
    document.addEventListener("copy", give);
    if (!document.execCommand("copy")) connection.report({ problem: "This browser did not allow copying." });
    document.removeEventListener("copy", give);
  }
}

export function forwardKeyboard(connection: Connection, field: HTMLTextAreaElement, signal: AbortSignal): void {
  let sent = PADDING;

  function on<K extends keyof HTMLElementEventMap>(name: K, listener: (event: HTMLElementEventMap[K]) => void) {
    field.addEventListener(name, listener, { signal });
  }

  function reset() {
    field.value = sent = PADDING;
  }

  function press(key: object) {
    for (const type of ["key_down", "key_up"]) connection.send({ type, ...key });
  }

  function sendChange() {
    const [before, after] = [graphemesOf(sent), graphemesOf(field.value)];
    let same = 0;
    while (same < before.length && before[same] === after[same]) same++;
    for (let left = before.length; left > same; left--) press(BACKSPACE);
    const text = after.slice(same).join("");
    if (text === "\n") press(ENTER);
    else if (text) connection.send({ type: "text", text });
    sent = field.value;
  }

  function sendKey(event: KeyboardEvent) {
    const { key, code, keyCode } = event;
    if (event.isComposing || keyCode === COMPOSING || ["Unidentified", "Dead", "Process"].includes(key)) return;
    // AltGr, which Windows reports as Control and Alt, makes a character and no shortcut.
    const modifiers = event.getModifierState("AltGraph") ? 0 : modifiersOf(event);
    const shortcut = modifiers && (event.ctrlKey || event.metaKey);
    if ((shortcut && key.toLowerCase() === "v") || (event.shiftKey && key === "Insert")) return; // A paste follows.
    event.preventDefault();
    if (shortcut && event.type === "keydown" && ["c", "x"].includes(key.toLowerCase())) void copySelection(connection);
    if (event.shiftKey && key === "Escape") return field.blur();
    const type = event.type === "keydown" ? "key_down" : "key_up";
    connection.send({ type, key, code, key_code: keyCode & 0xff, modifiers });
  }

  reset();
  on("focus", reset);
  on("keydown", sendKey);
  on("keyup", sendKey);
  on("compositionend", () => (sendChange(), reset()));
  on("input", (event) => {
    sendChange();
    if (!(event as InputEvent).isComposing) reset();
  });
  on("paste", (event) => {
    event.preventDefault();
    const text = event.clipboardData?.getData("text/plain") ?? "";
    if (text.length > MAX_TEXT_CHARS) connection.report({ problem: "A paste can have 100,000 characters at most." });
    else if (text) connection.send({ type: "text", text });
  });
}
