/** For a control with no name: the most telling of what its author left on it and on its icon. */

import { flatten, shorten } from "./dom";

const NOISE =
  /^(btn|button|icons?|octicon|codicon|svg|fa[srbl]?|bi|mdi|material|symbols|outlined|glyphicon|lucide|js|is|ui|el|ag|jp|lm|xs|sm|md|lg|png|img|wrapper|container|inner|input|field)$/i;
const STATED = ["title", "data-tooltip", "data-tooltip-content", "data-testid", "data-icon", "data-action", "icon", "name"];
const ICON_CLASS = /icon|^(fa|bi|mdi|lucide)-/i;
/** Made up by a framework or a bundler. */
const GENERATED = /^(:|«|_r_|css-|sc-|ember\d|radix-|react-|mui-|ag-\d|id-|:r)|[0-9a-f]{8}/i;
const MAX_PARTS = 8;
const MAX_CLASS_WORDS = 3;

const wordsIn = (text: string) => text.split(/[^\p{L}\p{N}×✕+]+/u).filter((word) => word && !NOISE.test(word));

function sourcesOn(element: Element) {
  const parts = [element, ...[...element.querySelectorAll("*")].slice(0, MAX_PARTS)];
  const file = (part: Element) =>
    (part.getAttribute("src") ?? part.getAttribute("href") ?? "").replace(/^data:.*|\?.*/s, "").split(/[/#]/).pop();
  const classes = parts.flatMap((part) => [...part.classList].filter((name) => !/\d|:/.test(name)));
  const sources = [
    ...parts.flatMap((part) => STATED.map((name) => part.getAttribute(name))),
    ...classes.filter((name) => ICON_CLASS.test(name)),
    ...parts.map(file),
    element.getAttribute("id")?.replace(/^.{1,2}$/, ""),
    ...parts.map((part) => (part.childElementCount || part.localName === "textarea" ? "" : flatten(part.textContent))),
  ];
  return { sources, classes };
}

/** All of its author's words, for judging whether a click on it needs an approval. */
export function cluesOn(element: Element): string {
  const { sources, classes } = sourcesOn(element);
  return shorten([...new Set(wordsIn([...sources, ...classes].join(" ")))].join(" "), 200);
}

export function hintFor(element: Element): string {
  const { sources, classes } = sourcesOn(element);
  const stated = sources.map((text) => (text && !GENERATED.test(text) ? wordsIn(text) : [])).find((words) => words.length);
  const fromClasses = () => [...new Set(classes.filter((name) => !GENERATED.test(name)).slice(0, 2).flatMap(wordsIn))].slice(0, MAX_CLASS_WORDS);
  return shorten((stated ?? fromClasses()).slice(0, 6).join(" "), 60);
}
