/** Chromium lays a text area out again for each line that it inserts, so thousands of lines take many seconds. */

const MAX_INSERTED_LINES = 50;

/** Puts all but the end of a long text in place of the selection. Returns what must still arrive as real input. */
export function insertAhead(element: unknown, text: string): string {
  if (!(element instanceof HTMLTextAreaElement) || element.readOnly) return text;
  if ((element.getRootNode() as Document | ShadowRoot).activeElement !== element) return text;
  const { selectionStart, selectionEnd, maxLength, value } = element;
  const fits = maxLength < 0 || value.length - (selectionEnd - selectionStart) + text.length <= maxLength;
  if (!fits || text.split("\n", MAX_INSERTED_LINES).length < MAX_INSERTED_LINES) return text;
  const end = /.$/su.exec(text.slice(-2))![0];
  element.setRangeText(text.slice(0, -end.length), selectionStart, selectionEnd, "end");
  return end;
}
