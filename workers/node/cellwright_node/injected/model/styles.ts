/**
 * Which elements may have generated content, be struck through or be unselectable. Asking every element's style
 * would double the time of a snapshot, so the style sheets say which are worth asking.
 */

import { hasSeenShadow, shadowOf } from "./dom";

const ALWAYS = ["s", "del", "strike", "[style*=line-through]", "[style*=user-select]"];
const PSEUDO = /::?(before|after)\b/g;
/** Past this many elements, one search of the document is faster than asking each. */
const ASKED_SINGLY = 1500;
const MAX_SELECTORS = 200;
/** Nothing, or the glyph of an icon font. */
const SAYS_NOTHING = /^(none|normal|"[\s\ue000-\uf8ff]*"|url\(.*\))?$/;

const scanned = new WeakMap<CSSStyleSheet, { rules: number; selectors: string[] }>();
/** Null if any element may be. */
let selector: string | null | undefined;
let asked = 0;
let matching: Set<Element> | undefined;

/** Call this whenever the page may have changed. */
export function forgetStyles(): void {
  selector = undefined;
  asked = 0;
  matching = undefined;
}

function selectorsIn(rules: CSSRuleList): string[] {
  const found: string[] = [];
  for (const rule of rules) {
    if (rule instanceof CSSStyleRule) {
      const { content, textDecoration, textDecorationLine, userSelect } = rule.style;
      const struck = /line-through|var\(/.test(textDecorationLine || textDecoration);
      if (!SAYS_NOTHING.test(content) || struck || userSelect === "none")
        found.push(rule.selectorText.replace(PSEUDO, ":is(*)"));
    }
    if ("cssRules" in rule) found.push(...selectorsIn(rule.cssRules as CSSRuleList));
  }
  return found;
}

function selectorsOf(sheet: CSSStyleSheet): string[] {
  const rules = sheet.cssRules;
  let known = scanned.get(sheet);
  if (known?.rules !== rules.length)
    scanned.set(sheet, (known = { rules: rules.length, selectors: selectorsIn(rules) }));
  const imported: string[] = [];
  for (const rule of rules) {
    if (rule instanceof CSSImportRule) imported.push(...(rule.styleSheet ? selectorsOf(rule.styleSheet) : []));
    else if (!(rule instanceof CSSLayerStatementRule)) break;
  }
  return [...known.selectors, ...imported];
}

function combined(): string | null {
  try {
    const all = [...ALWAYS, ...[...document.styleSheets, ...document.adoptedStyleSheets].flatMap(selectorsOf)];
    // A nested rule means nothing without the rule around it.
    return all.length > MAX_SELECTORS || all.some((one) => one.includes("&")) ? null : `:is(${all.join(",")})`;
  } catch {
    return null; // Another origin's sheet cannot be read.
  }
}

/** For a walk of the whole document. */
export function expectEveryElement(): void {
  asked = Math.max(asked, ASKED_SINGLY - 1);
}

export function mayBeDecorated(element: Element): boolean {
  if (selector === undefined) selector = combined();
  if (!selector) return true;
  if (++asked === ASKED_SINGLY) matching = new Set(document.querySelectorAll(selector));
  if (matching ? matching.has(element) : element.matches(selector)) return true;
  return (!matching || hasSeenShadow) && (element.getRootNode() !== document || !!shadowOf(element));
}
