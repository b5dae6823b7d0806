/**
 * A native dropdown opens in a window of its own, which no screenshot shows and no click reaches.
 * For as long as it is open, this has the browser draw its list in the page.
 */

import { isOpen } from "../model/states";

const ATTRIBUTE = "data-cw-picker";
const OPENS_WITHIN_MS = 1000;

let restore: (() => void) | undefined;

export function closePicker(): void {
  restore?.();
  restore = undefined;
}

export function drawPickerInPage(select: HTMLSelectElement): void {
  // One that has only just closed is still ours, but would be given back before the click that opens it again.
  if (select.hasAttribute(ATTRIBUTE) && !isOpen(select)) closePicker();
  if (select.hasAttribute(ATTRIBUTE) || getComputedStyle(select).appearance === "base-select") return;
  closePicker();
  const root = select.getRootNode() as Document | ShadowRoot;
  const sheet = new CSSStyleSheet();
  const size = `width: ${select.offsetWidth}px !important; height: ${select.offsetHeight}px !important`;
  sheet.replaceSync(`
    [${ATTRIBUTE}], [${ATTRIBUTE}]::picker(select) { appearance: base-select !important }
    [${ATTRIBUTE}] { ${size}; box-sizing: border-box !important; min-height: 0; min-width: 0; padding-block: 0; white-space: nowrap; align-items: center }
    [${ATTRIBUTE}]::picker(select) { color: black; background: white }`);
  root.adoptedStyleSheets.push(sheet);
  select.setAttribute(ATTRIBUTE, "");
  const started = performance.now();
  let wasOpen = false;
  const timer = setInterval(() => {
    if (isOpen(select)) wasOpen = true;
    else if (wasOpen || performance.now() - started > OPENS_WITHIN_MS) closePicker();
  }, 30);
  restore = () => {
    clearInterval(timer);
    select.removeAttribute(ATTRIBUTE);
    root.adoptedStyleSheets = root.adoptedStyleSheets.filter((other) => other !== sheet);
  };
}
