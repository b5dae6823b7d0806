/** What a person reads that is not in the text itself: signs, exponents, gaps, fractions and the numbers of a list. */

import { mayBeDecorated } from "./styles";

const PLAIN = "0123456789+-−=()n";
const RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾ⁿ";
const LOWERED = "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎ₙ";
/** A footnote's mark, a sign such as ™, or the end of an ordinal. None can be misread on the line. */
const READS_AS_IT_IS = /^(\[.*\]|[^\p{L}\p{N}]*|st|nd|rd|th|er?|re|[ºªoa])$/u;
const ENDS_WORD = /[\p{L}\p{N}%\p{Sc}]$/u;
const BEGINS_WORD = /^[-−+]?[\p{L}\p{N}\p{Sc}]/u;
const ICON_GLYPHS = /[\ue000-\uf8ff]/g;
const ROMAN = Object.entries({
  m: 1000,
  cm: 900,
  d: 500,
  cd: 400,
  c: 100,
  xc: 90,
  l: 50,
  xl: 40,
  x: 10,
  ix: 9,
  v: 5,
  iv: 4,
  i: 1,
});

export function generated(element: Element, pseudo: string): string {
  const style = getComputedStyle(element, pseudo);
  const content = style.content;
  if (!content.includes('"') || style.display === "none" || style.visibility === "hidden") return "";
  // What follows a slash is the text for those who cannot see the rest.
  const spoken = content.replace(/url\("[^"]*"\)/g, "").replace(/^.*\s\/\s(?="|$)/, "");
  const strings = [...spoken.matchAll(/"((?:[^"\\]|\\.)*)"/g)].map((match) => match[1]!);
  const text = strings
    .join("")
    .replace(/\\([0-9a-f]{1,6}) ?|\\(.)/gi, (_, hex, sign) => sign ?? String.fromCodePoint(parseInt(hex, 16)));
  return style.display === "inline" ? text : ` ${text} `;
}

function visibleGenerated(element: Element, pseudo: string): string {
  const text = generated(element, pseudo).replace(ICON_GLYPHS, "");
  if (!text.trim()) return "";
  const { visibility, opacity, content } = getComputedStyle(element, pseudo);
  // A counter's value cannot be read, and the signs around it say nothing alone.
  return visibility === "visible" && opacity !== "0" && !content.includes("counter") ? text : "";
}

export interface Decoration {
  before: string;
  after: string;
  struck: boolean;
}

/** Null for most elements. "gutter" is a line's number, which is drawn beside code and is no part of it. */
export function decorationOf(element: Element, style: CSSStyleDeclaration, tag: string): Decoration | "gutter" | null {
  if (!mayBeDecorated(element, tag)) return null;
  if (style.userSelect === "none" && element.closest("pre, code") && /^\s*\d+\s*$/.test(element.textContent)) {
    if (getComputedStyle(element.parentElement ?? element).userSelect !== "none") return "gutter";
  }
  const [before, after] = [visibleGenerated(element, "::before"), visibleGenerated(element, "::after")];
  const struck = style.textDecorationLine.includes("line-through") && /\S/.test(element.textContent);
  return before || after || struck ? { before, after, struck } : null;
}

const grouped = (text: string) => (/^[\p{L}\p{N}.]+$/u.test(text) ? text : `(${text})`);

function shifted(text: string, up: boolean): string {
  const [, lead, core, trail] = /^(\s*)(.*?)(\s*)$/s.exec(text)! as unknown as [string, string, string, string];
  if (READS_AS_IT_IS.test(core) && (up || !/\w/.test(core))) return text;
  const signs = [...core].map((sign) => (up ? RAISED : LOWERED)[PLAIN.indexOf(sign)]);
  return lead + (signs.every(Boolean) ? signs.join("") : `${up ? "^" : "_"}(${core})`) + trail;
}

function formula(element: Element): string {
  const parts = [...element.children].map(formula);
  const [first = "", second = "", third = ""] = parts;
  switch (element.localName) {
    case "annotation":
    case "annotation-xml":
    case "mphantom":
      return "";
    case "mfrac":
      return ` ${grouped(first)}/${grouped(second)} `;
    case "msup":
    case "mover":
      return first + shifted(second, true);
    case "msub":
    case "munder":
      return first + shifted(second, false);
    case "msubsup":
    case "munderover":
      return first + shifted(second, false) + shifted(third, true);
    case "msqrt":
      return `√${grouped(parts.join(""))} `;
    case "mroot":
      return ` ${shifted(second, true)}√${grouped(first)} `;
    case "mtr":
      return `[${parts.join(", ")}]`;
    default:
      return (parts.length ? parts.join("") : element.textContent).trim();
  }
}

/** The whole text of an exponent, an index or a formula. Null for any other element. */
export function notationOf(element: Element, tag: string): string | null {
  if (tag === "math") return formula(element);
  if ((tag !== "sup" && tag !== "sub") || element.querySelector("a, button, img, input")) return null;
  return shifted((element as HTMLElement).innerText, tag === "sup");
}

let range: Range | undefined;
let lastShifted: Text | undefined;

function boxOfCharacter(node: Text, at: number): DOMRect {
  range ??= new Range();
  range.setStart(node, at);
  range.setEnd(node, at + 1);
  return range.getBoundingClientRect();
}

/** A text as it reads after the one before it in its line. Whatever styles set them apart, their boxes show it. */
export function following(before: Text | null, node: Text): string {
  const text = node.data;
  if (!before || !BEGINS_WORD.test(text)) return text;
  if (!ENDS_WORD.test(before.data.slice(-2))) return text;
  if (before.nextSibling === node) return text;
  const [last, next] = [boxOfCharacter(before, before.length - 1), boxOfCharacter(node, 0)];
  if (!last.height || !next.height) return text;
  // A word may be broken at the end of a line, but two numbers must not become one.
  const numbers = /\d$/.test(before.data) && /^[\d\p{Sc}]/u.test(text);
  if (next.top >= last.bottom || next.bottom <= last.top) return numbers ? ` ${text}` : text;
  const rise = (last.top + last.bottom - next.top - next.bottom) / 2 / last.height;
  const up = rise > 0.15 && next.height <= last.height + 1;
  const down = next.bottom - last.bottom > 0.1 * last.height && next.height <= last.height + 1;
  if ((up || down) && before !== lastShifted && text.length < 12) return ((lastShifted = node), shifted(text, up));
  const gap = Math.max(next.left - last.right, last.left - next.right);
  const otherSize = before !== lastShifted && Math.abs(next.height - last.height) > 0.15 * last.height;
  return gap > (numbers ? 0.1 : 0.22) * last.height || (numbers && otherSize) ? ` ${text}` : text;
}

let numbers = new Map<Element, number>();

/** Call this whenever the page may have changed. */
export function forgetNumbers(): void {
  numbers = new Map();
}

export function numberOf(item: Element): number {
  if (!numbers.has(item)) {
    const list = item.parentElement as HTMLOListElement;
    const items = [...list.children].filter((other) => getComputedStyle(other).display === "list-item");
    const step = list.reversed ? -1 : 1;
    let next = list.reversed && !list.hasAttribute("start") ? items.length : list.start;
    for (const other of items) {
      if (other.hasAttribute("value")) next = (other as HTMLLIElement).value;
      numbers.set(other, next);
      next += step;
    }
  }
  return numbers.get(item) ?? 1;
}

const letters = (number: number): string =>
  number > 0 ? letters(Math.floor((number - 1) / 26)) + String.fromCharCode(97 + ((number - 1) % 26)) : "";

function roman(number: number): string {
  const [sign, worth] = ROMAN.find(([, value]) => value <= number) ?? [];
  return sign ? sign + roman(number - worth!) : "";
}

/** Such as "20." or "b.", for an item of a numbered list. */
export function markerOf(item: Element, style: CSSStyleDeclaration): string {
  if (item.parentElement?.localName !== "ol" || style.display !== "list-item") return "";
  const type = style.listStyleType;
  if (/^(none|disc|circle|square|")/.test(type)) return "";
  const number = numberOf(item);
  const spelt = /alpha|latin/.test(type) ? letters(number) : /roman/.test(type) && number < 4000 ? roman(number) : "";
  return `${(type.startsWith("upper") ? spelt.toUpperCase() : spelt) || number}.`;
}

/** Whether the page draws this text's line breaks and runs of spaces. */
export const keepsSpaces = (style: CSSStyleDeclaration) => style.whiteSpaceCollapse !== "collapse";

/** A formula or a ruby annotation is a part of its line. */
export function displayOf(style: CSSStyleDeclaration): string {
  const display = style.display;
  return display === "math" || display === "ruby" ? "inline" : display;
}
