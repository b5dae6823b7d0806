/** Whether a field has only reformatted its text, or has made something else of it. */

/** Each amount that a text may mean, since 1.234 is another number in Berlin than in Boston. None if it is no amount. */
function amountsIn(text: string): number[] {
  const parts = /^([^\d.,]{0,5})([.,]?\d(?:[\d.,'’\s]*\d)?)[.,]?([^\d]{0,5})$/.exec(text.trim());
  if (!parts) return [];
  const sign = /[-−]/.test(parts[1]! + parts[3]!) || /^\(.*\)$/.test(text.trim()) ? -1 : 1;
  const digits = parts[2]!.replace(/['’\s]/g, "");
  const [, whole = "", mark = "", last = ""] = /^(.*)([.,])(\d+)$/.exec(digits) ?? [];
  const plain = (part: string) => part.replace(/\D/g, "");
  const [asWhole, asDecimal] = [sign * Number(plain(digits)), sign * Number(`${plain(whole)}.${last}`)];
  if (!mark || whole.includes(mark)) return [asWhole];
  return last.length === 3 && /^[1-9]\d{0,2}$/.test(whole) ? [asWhole, asDecimal] : [asDecimal];
}

export const core = (value: string) => value.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

/** Whether a field that was given `text` in place of `earlier`, and now holds `held`, has only reformatted it. */
export function meansTheSame(held: string, text: string, earlier: string): boolean {
  const [wanted, shown] = [/\p{L}/u.test(text) ? [] : amountsIn(text), amountsIn(held)];
  const [given, kept] = [core(text), core(held)];
  // A phone's number may gain its country's.
  const isPhone = /^\s*\+/.test(held) && given.length > 6;
  if (wanted.length && shown.length && !isPhone) return wanted.some((amount) => shown.includes(amount));
  if (!given) return !kept;
  const old = core(earlier);
  return kept.includes(given) && !(old && kept !== old && [old + given, given + old].includes(kept) && !isPhone);
}
