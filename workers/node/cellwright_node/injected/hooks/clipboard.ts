/**
 * The page's side of a session's own clipboard, which the node keeps. The browser's is denied to pages, and is one for
 * all the sessions of a shared browser.
 */

import { hear, tell } from "../model/channel";
import { insertAhead } from "../model/long-text";
import { apply, wrap } from "./wrap";

interface Contents {
  text: string;
  html: string;
}

const PASTES_WITHIN_MS = 2000;

let contents: Contents = { text: "", html: "" };
let pasting: (Contents & { until: number }) | undefined;

function keep(copied: Contents): void {
  contents = copied;
  tell("copied", JSON.stringify(copied));
}

function selected(field: unknown): Contents {
  if (field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement) {
    const isMasked =
      field.type === "password" || getComputedStyle(field).getPropertyValue("-webkit-text-security") !== "none";
    const [start, end] = [field.selectionStart ?? 0, field.selectionEnd ?? undefined];
    return { text: isMasked ? "" : field.value.slice(start, end), html: "" };
  }
  return { text: String(getSelection() ?? ""), html: "" };
}

function followCopies(): void {
  let copying: DataTransfer | null = null;
  for (const type of ["copy", "cut"] as const) {
    const onCopy = (event: ClipboardEvent) => {
      if (!event.isTrusted) return;
      copying = event.clipboardData;
      const selection = selected(event.composedPath()[0]);
      if (selection.text) keep(selection);
    };
    addEventListener(type, onCopy, true);
  }
  wrap(DataTransfer.prototype, "setData", (original, self: DataTransfer, args) => {
    const result = apply(original, self, args);
    if (self === copying) keep({ text: self.getData("text/plain"), html: self.getData("text/html") });
    return result;
  });
}

function onPaste(event: ClipboardEvent): void {
  if (!event.isTrusted || !pasting || performance.now() > pasting.until) return;
  const { text, html } = pasting;
  pasting = undefined;
  event.preventDefault();
  event.stopImmediatePropagation();
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  if (html) clipboardData.setData("text/html", html);
  const ours = new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true, composed: true });
  const target = event.composedPath()[0]!;
  if (target.dispatchEvent(ours) && text) document.execCommand("insertText", false, insertAhead(target, text));
}

function standInForTheApi(): void {
  const api = Clipboard.prototype;
  const ignore = () => {};
  wrap(api, "writeText", (original, self, args) => {
    keep({ text: String(args[0]), html: "" });
    return apply(original, self, args).catch(ignore);
  });
  wrap(api, "write", async (original, self, args) => {
    const item: ClipboardItem | undefined = args[0]?.[0];
    const part = async (type: string) => (item?.types.includes(type) ? (await item.getType(type)).text() : "");
    const written = apply(original, self, args).catch(ignore);
    keep({ text: await part("text/plain"), html: await part("text/html") });
    return written;
  });
  wrap(api, "readText", (original, self, args) => apply(original, self, args).catch(() => contents.text));
  wrap(api, "read", (original, self, args) =>
    apply(original, self, args).catch(() => [
      new ClipboardItem({ "text/plain": new Blob([contents.text], { type: "text/plain" }) }),
    ]),
  );
}

export function serveClipboard(): void {
  followCopies();
  addEventListener("paste", onPaste, true);
  if ("Clipboard" in window) standInForTheApi();
  hear("clipboard", ({ detail }) => {
    const { pastes, ...given } = JSON.parse(detail);
    if (pastes) pasting = { ...given, until: performance.now() + PASTES_WITHIN_MS };
    else contents = given;
  });
}
