/** Actions in words. */

import { asText, words } from "../../format";

type Fields = Record<string, unknown>;

/** `target` is the element as the page engine described it. */
export function describeAction(action: Fields, target?: Fields | null): { title: string; detail: string } {
  const named = target?.name ? `${target.role} “${target.name}”` : (action.selector ?? target?.role ?? action.ref);
  const subject = named ?? (action.x == null ? "" : `at ${action.x}, ${action.y}`);
  const credential = action.credential && `${action.credential} · ${action.field}`;
  const value =
    credential ?? action.url ?? action.text ?? action.key ?? action.expression ?? action.options ?? action.tab ?? "";
  return {
    title: `${words(String(action.type))} ${subject}`.trim(),
    detail: target?.sensitive && !credential ? "Hidden" : [value].flat().map(asText).join(", "),
  };
}
