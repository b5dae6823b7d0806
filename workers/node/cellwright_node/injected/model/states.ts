/** What a snapshot line says of an element besides its role and name. */

import { flatten, shorten } from "./dom";
import { CHECKABLE, checkedState, isDisabled, isDropdown, isPassword } from "./roles";

const MAX_VALUE_CHARS = 2000;
const FORMATTED = new Set(["date", "time", "datetime-local", "month", "week", "color", "file", "password"]);

export function statesOf(element: Element, role: string, tag: string, isControl: boolean): string {
  if (role === "heading") return ` [level=${Number(element.ariaLevel) || Number(tag[1]) || 2}]`;
  if (role === "link" && element.attributes.length === 1) return "";
  if (!isControl) return role === "row" && element.ariaSelected === "true" ? " [selected]" : "";
  let states = "";
  const flag = (name: string, value: unknown) => {
    if (value === true || value === "true") states += ` [${name}]`;
    else if (value === "mixed") states += ` [${name}=mixed]`;
  };
  if (CHECKABLE.has(role)) flag("checked", checkedState(element));
  flag("disabled", isDisabled(element));
  if (tag === "summary") flag("expanded", element.parentElement?.hasAttribute("open"));
  else flag("expanded", tag === "select" ? isOpen(element) : element.ariaExpanded);
  flag("pressed", element.ariaPressed);
  flag("selected", tag === "option" ? (element as HTMLOptionElement).selected : element.ariaSelected);
  if (tag === "input" || tag === "textarea" || tag === "select") {
    const field = element as HTMLInputElement;
    if (FORMATTED.has(field.type)) states += ` [type=${field.type}]`;
    flag("readonly", field.readOnly);
    flag("required", field.required || element.ariaRequired);
    flag("invalid", element.ariaInvalid === "true" || element.matches(":user-invalid"));
  }
  return states;
}

export const isOpen = (select: Element) => CSS.supports("selector(:open)") && select.matches(":open");

/** What a field holds, or null if the element is not one. */
export function valueOf(element: Element, role: string, tag: string): string | null {
  if (tag === "select") return isDropdown(element) ? flatten(element.selectedOptions[0]?.label ?? "") : null;
  if (tag === "input" || tag === "textarea") {
    const field = element as HTMLInputElement;
    if (field.type === "file") return flatten([...(field.files ?? [])].map((file) => file.name).join(", "));
    if (role === "button" || CHECKABLE.has(role)) return "";
    if (isPassword(field)) return field.value && "••••••••";
    return shorten(flatten(field.value.slice(0, 2 * MAX_VALUE_CHARS)), MAX_VALUE_CHARS);
  }
  if (tag === "progress" || tag === "meter") return String((element as HTMLProgressElement).value);
  if (role !== "slider" && role !== "spinbutton" && role !== "progressbar") return null;
  return flatten(element.ariaValueText ?? element.ariaValueNow ?? "") || null;
}

/** How far a pane is scrolled, or "" if it does not scroll. */
export function scrollState(element: Element, style: CSSStyleDeclaration): string {
  const axis = (name: string, overflow: string, at: () => number, range: () => number) =>
    (overflow === "auto" || overflow === "scroll") && range() > 4
      ? ` [${name}=${Math.round(Math.abs(at()))}/${range()}]`
      : "";
  return (
    axis(
      "scroll",
      style.overflowY,
      () => element.scrollTop,
      () => element.scrollHeight - element.clientHeight,
    ) ||
    axis(
      "scroll-x",
      style.overflowX,
      () => element.scrollLeft,
      () => element.scrollWidth - element.clientWidth,
    )
  );
}
