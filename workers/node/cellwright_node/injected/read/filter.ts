/** On a very large page, leaves out the lines that `page/read/find.py` could neither match nor show beside a match. */

import type { Line } from "./snapshot";

const MIN_LINES = 5000;
const PHRASE_LINES = 3;
const AROUND = 12;

/** At least as loose as the node's own comparison. */
function loosened(text: string): string {
  if (!/[^ -~]/.test(text)) return text.toLowerCase();
  return text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().toUpperCase().toLowerCase();
}

/** `words` are runs of plain letters and digits, all of which a match has. */
export function filterLines(lines: Line[], words: string[]): Line[] {
  if (!words.length || lines.length < MIN_LINES) return lines;
  const texts = lines.map(([, , , head, , tail]) => loosened(head + tail));
  const kept = new Uint8Array(lines.length);
  const path: number[] = [];
  let heading = -1;
  lines.forEach(([, depth, , head], n) => {
    path[depth] = n;
    if (head.startsWith("heading")) heading = n;
    const isNear = (word: string) => texts.slice(n, n + PHRASE_LINES).some((text) => text.includes(word));
    if (!head.startsWith("iframe") && !words.every(isNear)) return;
    for (const start of [n, ...path.slice(0, depth)]) kept.fill(1, start, start + AROUND + PHRASE_LINES);
    kept.fill(1, Math.max(0, n - PHRASE_LINES), n);
    if (heading >= 0) kept[heading] = 1;
  });
  // Whatever is kept needs the lines that it is nested in.
  for (let n = lines.length - 1, inner = 0; n >= 0; n--) {
    if (lines[n]![1] < inner) kept[n] = 1;
    if (kept[n]) inner = lines[n]![1];
  }
  return lines.filter((_, n) => kept[n]);
}
