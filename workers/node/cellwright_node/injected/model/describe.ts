/** A target in terms that outlast its document: for the record, for approvals and for replay. */

import { closest, flatten, listensForClicks, shorten } from "./dom";
import { nameOf, textOf } from "./names";
import { itemOf } from "./refs";
import { CONTROLS, isSensitive, roleOf } from "./roles";

const HEADINGS = "h1, h2, h3, h4, h5, h6, [role=heading]";
const MAX_HEADING_SEARCH = 300;

function headingBefore(element: Element): string {
  let budget = MAX_HEADING_SEARCH;
  let found: Element | undefined;
  closest(element, (outer) => {
    for (let node = outer.previousElementSibling; node && !found && budget-- > 0; node = node.previousElementSibling) {
      if (node.matches(HEADINGS)) found = node;
      else if (node.childElementCount < 10) found = [...node.querySelectorAll(`:scope > :is(${HEADINGS})`)].at(-1);
    }
    return found;
  });
  return shorten(flatten(found?.textContent ?? ""), 200);
}

/** A click on the icon in a button is a click on the button. */
export function controlAround(element: Element): Element {
  const control = closest(element, (outer) => outer.localName === "label" || CONTROLS.has(roleOf(outer)));
  if (control instanceof HTMLLabelElement) return control.control ?? control;
  return control ?? closest(element, (outer) => outer !== document.body && listensForClicks(outer)) ?? element;
}

export function describe(element: Element) {
  const role = roleOf(element);
  const isPage = element === document.body || element === document.documentElement;
  const name = nameOf(element, role).text || (CONTROLS.has(role) || isPage ? "" : textOf(element));
  const item = itemOf(element);
  const form = closest(element, (outer) => outer.matches("form, fieldset, dialog, [role=form], [role=dialog]"));
  return {
    role: role || "clickable",
    name: shorten(name, 300),
    tag: element.localName,
    type: element.getAttribute("type"),
    sensitive: isSensitive(element),
    context: {
      row: item ? shorten(textOf(item), 300) : "",
      form: form
        ? shorten(nameOf(form, "form").text || form.getAttribute("name") || form.getAttribute("id") || "", 200)
        : "",
      heading: headingBefore(element),
    },
  };
}
