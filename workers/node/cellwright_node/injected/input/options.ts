/** The options of a combobox or a list that the page draws itself. */

import { flatten, focused, isShown, lineage, queryAll, Refusal, shorten } from "../model/dom";
import { nameOf } from "../model/names";
import { refer } from "../model/refs";
import { isDisabled, roleOf } from "../model/roles";
import { shownText } from "../read/text";

const OPTIONS = "[role=option], [role=menuitemradio], [role=menuitemcheckbox], [role=menuitem], [role=treeitem]";
const loose = (text: string) => flatten(text).normalize("NFKC").toLowerCase();
const labelOf = (option: Element) => nameOf(option, "option").text;
const isChosen = (option: Element) => option.ariaSelected === "true" || option.ariaChecked === "true";

/** Those that were on the page before it was opened belong to something else. */
let others = new WeakSet<Element>();

function optionsOf(box: Element): Element[] {
  const root = box.getRootNode() as Document | ShadowRoot;
  const owners = [box, focused()].flatMap((each) =>
    `${each?.getAttribute("aria-controls")} ${each?.getAttribute("aria-owns")}`.split(/\s+/),
  );
  const lists = [box, ...owners.map((id) => root.getElementById(id))].filter((list) => !!list);
  const own = [...new Set(lists.flatMap((list) => queryAll(OPTIONS, list)))].filter(isShown);
  return own.length ? own : queryAll(OPTIONS).filter((option) => isShown(option) && !others.has(option));
}

/** Returns whether its options are on show already. */
export function beforeOpening(box: Element): boolean {
  if (!["combobox", "listbox"].includes(roleOf(box)) && !/^(listbox|menu|true)$/.test(box.ariaHasPopup ?? ""))
    throw new Refusal(
      "wrong_element",
      `is a ${roleOf(box) || box.localName}, not a select or a combobox. Click it, then click the option`,
    );
  others = new WeakSet(box.ariaExpanded === "true" ? [] : queryAll(OPTIONS).filter(isShown));
  return optionsOf(box).length > 0;
}

export function optionNamed(box: Element, text: string) {
  const options = optionsOf(box);
  const valueOf = (option: Element) => option.getAttribute("data-value") ?? option.getAttribute("value");
  const tiers = [
    (o: Element) => labelOf(o) === text,
    (o: Element) => valueOf(o) === text,
    (o: Element) => loose(labelOf(o)) === loose(text),
  ];
  const [option, twin] = tiers.map((test) => options.filter(test)).find((found) => found.length) ?? [];
  if (twin)
    throw new Refusal(
      "invalid_value",
      `has several options ${JSON.stringify(shorten(text, 80))}. Click the one that you mean`,
    );
  if (option && isDisabled(option))
    throw new Refusal("disabled", `has the option ${JSON.stringify(labelOf(option))} disabled`);
  const isMultiple = option?.closest("[aria-multiselectable=true]");
  return {
    id: option ? refer(option) : null,
    label: option ? labelOf(option) : "",
    isChosen: !!isMultiple && isChosen(option!),
    offered: options.slice(0, 30).map((each) => shorten(labelOf(each), 60)),
    takesText: !!focused()?.matches("input:not([readonly], [type=checkbox], [type=radio], [type=button]), textarea"),
  };
}

/** The choice is drawn in the box, or beside it in a wrapper that holds no other. */
export function showsChoice(box: Element, label: string): boolean {
  const options = optionsOf(box);
  if (options.some((option) => labelOf(option) === label && isChosen(option))) return true;
  const isOption = (element: Element) => options.includes(element);
  return [...lineage(box)].slice(0, 4).some((outer) => {
    if (outer !== box && (outer === document.body || queryAll("[role=combobox]", outer).length > 1)) return false;
    return !queryAll(OPTIONS, outer).some(isOption) && loose(shownText(outer)).includes(loose(label));
  });
}
