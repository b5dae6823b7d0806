/**
 * Which elements are worth asking about their style. Asking each would double the time of a snapshot, so the style
 * sheets are read instead, once enough elements have been asked about to pay for that.
 */

import { hasSeenShadow, shadowOf } from "./dom";
import { Selectors } from "./selectors";

const PSEUDO = /::?(before|after)\b/g;
const NO_CONTENT = /^(none|normal|""|url\(.*\))?$/;
/** White space, or the glyph of an icon font. */
const SAYS_NOTHING = /^"[\s\ue000-\uf8ff]*"$/;
const STRUCK_TAGS = new Set(["s", "del", "strike"]);
/** Reading a rule takes about this part of the time of asking about an element. */
const RULE_COST = 0.2;

interface Index {
  /** The length of each sheet, which tells when the index is out of date. */
  sizes: Map<CSSStyleSheet, number>;
  generating: Selectors;
  decorating: Selectors;
}

let kept: Index | undefined;
/** Null while any element may be anything. */
let index: Index | null | undefined;
let sheets: Map<CSSStyleSheet, number> | null = null;
let unpaid = 0;

/** Call this whenever the page may have changed. */
export function forgetStyles(): void {
  index = undefined;
}

/** Null if another origin's sheet cannot be read. */
function sheetSizes(): Map<CSSStyleSheet, number> | null {
  const sizes = new Map<CSSStyleSheet, number>();
  const add = (sheet: CSSStyleSheet) => {
    const rules = sheet.cssRules;
    sizes.set(sheet, rules.length);
    for (const rule of rules) {
      if (rule instanceof CSSImportRule && rule.styleSheet) add(rule.styleSheet);
      else if (!(rule instanceof CSSLayerStatementRule || rule instanceof CSSImportRule)) break;
    }
  };
  try {
    [...document.styleSheets, ...document.adoptedStyleSheets].forEach(add);
    return sizes;
  } catch {
    return null;
  }
}

/** Returns false if it met a rule that means nothing without the one around it. */
function eachRule(rules: CSSRuleList, visit: (style: CSSStyleDeclaration, selector: () => string) => void): boolean {
  for (let n = 0, count = rules.length; n < count; n++) {
    const rule = rules[n]!;
    if (rule instanceof CSSStyleRule) {
      if (rule.cssRules.length) return false;
      visit(rule.style, () => rule.selectorText.replace(PSEUDO, ":is(*)"));
    } else if (rule instanceof CSSScopeRule) return false;
    else if (rule instanceof CSSGroupingRule && !eachRule(rule.cssRules, visit)) return false;
  }
  return true;
}

function readSheets(sizes: Map<CSSStyleSheet, number>): Index | undefined {
  const [generating, decorating] = [new Selectors(), new Selectors()];
  const visit = (
    { content, textDecoration, textDecorationLine, userSelect }: CSSStyleDeclaration,
    selector: () => string,
  ) => {
    const generates = !NO_CONTENT.test(content);
    const struck = /line-through|var\(/.test(textDecorationLine || textDecoration);
    if (generates) generating.add(selector());
    if ((generates && !SAYS_NOTHING.test(content)) || struck || userSelect === "none") decorating.add(selector());
  };
  const isWhole = [...sizes.keys()].every((sheet) => eachRule(sheet.cssRules, visit));
  return isWhole ? { sizes, generating, decorating } : undefined;
}

function currentIndex(): Index | null {
  if (index === undefined) {
    const sizes = (sheets = sheetSizes());
    const isSame =
      sizes && kept?.sizes.size === sizes.size && [...sizes].every(([one, n]) => kept!.sizes.get(one) === n);
    index = isSame ? kept! : null;
    unpaid = sizes ? RULE_COST * [...sizes.values()].reduce((sum, size) => sum + size, 0) : Infinity;
  }
  if (!index && --unpaid < 0) {
    index = (kept = readSheets(sheets!)) ?? null;
    unpaid = Infinity;
  }
  return index;
}

/** A shadow tree has sheets of its own, which also reach its host. */
const isInOrHasShadow = (element: Element) =>
  !!shadowOf(element) || (hasSeenShadow && (element.getRootNode() !== document || !!element.assignedSlot));

export function mayGenerate(element: Element, tag: string): boolean {
  return (currentIndex()?.generating.match(element, tag) ?? true) || isInOrHasShadow(element);
}

/** Whether it may have generated text, be struck through or be unselectable. */
export function mayBeDecorated(element: Element, tag: string): boolean {
  return (
    (currentIndex()?.decorating.match(element, tag) ?? true) ||
    STRUCK_TAGS.has(tag) ||
    (element.hasAttribute("style") && /line-through|user-select/.test(element.getAttribute("style")!)) ||
    isInOrHasShadow(element)
  );
}
