/** What a field holds after a person has used it, so that their input can be kept as one step. */

import type { FieldState } from "../model/bridge";
import { controlAround } from "../model/describe";
import { closest } from "../model/dom";
import { refer } from "../model/refs";
import { checkedState, isEditingHost, isSensitive } from "../model/roles";

const NOT_TEXT = ["button", "submit", "reset", "image", "range", "color"];

function stateOf(field: Element): Pick<FieldState, "kind" | "value"> {
  if (field instanceof HTMLSelectElement)
    return { kind: "select", value: [...field.selectedOptions].map((option) => option.label) };
  if (field.matches("input[type=checkbox], input[type=radio]"))
    return { kind: "check", value: checkedState(field) === true ? ["on"] : [] };
  if (field.matches("input[type=file]")) return { kind: "file", value: [] };
  if (field instanceof HTMLTextAreaElement || (field instanceof HTMLInputElement && !NOT_TEXT.includes(field.type)))
    return { kind: "text", value: isSensitive(field) ? [] : [field.value] };
  if (isEditingHost(field)) return { kind: "text", value: [(field as HTMLElement).innerText.replace(/\n$/, "")] };
  return { kind: "other", value: [] };
}

export function fieldState(element: Element): FieldState {
  const field = element.closest("select") ?? controlAround(element);
  const table = closest(element, (outer) => outer.matches("table, [role=table], [role=grid], [role=treegrid]"));
  return { id: refer(field), table: table && refer(table), ...stateOf(field) };
}
