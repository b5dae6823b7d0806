/** Actions in words. */

import { ACTION_DETAILS } from "cellwright";

import { asText, words } from "../../format";

type Fields = Record<string, unknown>;

/** `target` is the element as the page engine described it. */
export function describeAction(action: Fields, target?: Fields | null): { title: string; detail: string } {
  const named = target?.name ? `${target.role} “${target.name}”` : (action.selector ?? target?.role ?? action.ref);
  const subject = named ?? (action.x == null ? "" : `at ${action.x}, ${action.y}`);
  const fields: readonly string[] = ACTION_DETAILS[action.type as keyof typeof ACTION_DETAILS] ?? [];
  const values = fields.filter((name) => action[name]).map((name) => [action[name]].flat().map(asText).join(", "));
  return {
    title: `${words(String(action.type))} ${subject}`.trim(),
    detail: target?.sensitive && !action.credential ? "Hidden" : values.join(" · "),
  };
}
