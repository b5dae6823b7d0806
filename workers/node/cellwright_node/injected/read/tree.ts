/** Builds the tree that a snapshot shows: one walk of the page, which skips what cannot fit the budget. */

import { eachChild, flatten, isShown, listensForClicks, shorten, UNDRAWN } from "../model/dom";
import type { SnapshotOptions } from "../model/bridge";
import { becomesClickable, hint, type Item, simplified, split } from "./items";
import { type Name, nameOf } from "../model/names";
import { refer } from "../model/refs";
import { CONTROLS, GROUPS, isDropdown, REGIONS, roleOf, STRUCTURE } from "../model/roles";
import { isOpen, scrollState, statesOf, valueOf } from "../model/states";
import { bodyScrollsPage, Clip, clipOf, collapsed } from "../model/clipping";
import { type Band, holdersOfOverlays, wholeScreen, Zone, zoneOf, zoneOfBox } from "./zones";

interface Context {
  band: Band;
  clip: Clip;
  visible: boolean;
  pointer: boolean;
  /** Text here is already the name of a control. */
  muted: boolean;
  /** A list listens for clicks on behalf of its items. */
  delegated: boolean;
  depth: number;
}

export const MAX_NAME_CHARS = 300;
const MAX_DEPTH = 700;
const MAX_LISTED_OPTIONS = 30;
const SMALL_PAGE_ELEMENTS = 1500;
const LINE_CHARS = 10;
const LISTS = new Set(["ul", "ol", "table", "tbody"]);
const NEVER_CLICKABLE = new Set([...LISTS, "html", "body", "main", "nav", "form", "slot", "details"]);
const BREAKS_TEXT = new Set(["a", "button", "input", "select", "textarea"]);
const MEDIA = new Set(["canvas", "video", "audio", "embed", "object"]);

export class Walk {
  readonly skipped = { before: false, after: false };
  private readonly width = innerWidth;
  private readonly range = new Range();
  private readonly prunes: boolean;
  private holders: Set<Element> | undefined;
  private spent = 0;
  private items: Item[] = [];
  private run: { first: Text; last: Text; text: string; band: Band } | null = null;

  constructor(private readonly options: SnapshotOptions) {
    this.prunes = options.budget !== null && document.getElementsByTagName("*")[SMALL_PAGE_ELEMENTS] !== undefined;
  }

  from(root: Element): Item[] {
    const context = {
      band: wholeScreen(),
      clip: Clip.None,
      visible: true,
      pointer: false,
      muted: false,
      delegated: false,
      depth: 0,
    };
    this.element(root, context);
    this.endText();
    return this.items;
  }

  private children(element: Element, tag: string, context: Context): void {
    eachChild(element, tag, (child) => {
      const type = child.nodeType;
      if (type === Node.ELEMENT_NODE) this.element(child as Element, context);
      else if (type === Node.TEXT_NODE && context.visible && !context.muted) {
        const text = (child as Text).data;
        if (this.run) {
          this.run.text += text;
          this.run.last = child as Text;
        } else if (/\S/.test(text)) this.run = { first: child as Text, last: child as Text, text, band: context.band };
      }
    });
  }

  private nested(element: Element, tag: string, context: Context): Item[] {
    const outer = this.items;
    const inner = (this.items = []);
    this.children(element, tag, context);
    this.endText();
    this.items = outer;
    return inner;
  }

  private endText(): void {
    const run = this.run;
    if (!run) return;
    this.run = null;
    const pieces = split(flatten(run.text), this.options.pieceChars);
    let box: DOMRect | undefined;
    if (this.options.budget !== null) {
      this.range.setStart(run.first, 0);
      this.range.setEnd(run.last.getRootNode() === run.first.getRootNode() ? run.last : run.first, 0);
      this.range.setEndAfter(this.range.endContainer);
      box = this.range.getBoundingClientRect();
    }
    pieces.forEach((value, piece) => {
      const at = (n: number) => box!.top + (box!.height * n) / pieces.length;
      const zone = !box
        ? Zone.Screen
        : pieces.length > 1
          ? zoneOf(at(piece), at(piece + 1), run.band)
          : zoneOfBox(box, run.band, this.width);
      if (!this.skips(zone))
        this.add({ node: run.first, role: "text", name: "", states: "", ref: 0, value, zone, children: [], piece });
    });
  }

  private add(item: Item): void {
    this.items.push(item);
    if (item.zone !== Zone.Before) this.spent += item.name.length + item.value.length + LINE_CHARS * (item.ref ? 2 : 1);
  }

  private skips(zone: Zone): boolean {
    if (!this.prunes || zone <= Zone.Screen) return false;
    if (zone === Zone.Before) return (this.skipped.before = true);
    return this.spent > this.options.budget! && (this.skipped.after = true);
  }

  private isOutOfReach(element: Element, band: Band): boolean {
    const box = element.getBoundingClientRect();
    const zone = zoneOf(box.top, box.bottom, band);
    // A box with no height says nothing of where its children are drawn.
    if (zone <= Zone.Screen || !box.height || (zone === Zone.After && this.spent <= this.options.budget!)) return false;
    if (zone === Zone.Before && element.firstElementChild && box.top + element.scrollHeight > band.top) return false;
    return !(this.holders ??= holdersOfOverlays()).has(element) && this.skips(zone);
  }

  private element(element: Element, outer: Context): void {
    const tag = element.localName;
    if (UNDRAWN.has(tag) || outer.depth > MAX_DEPTH) return;
    const style = getComputedStyle(element);
    const display = style.display;
    if (display === "none") return;
    const attributed = element.hasAttributes();
    if (attributed && (element.ariaHidden === "true" || element.hasAttribute("inert"))) return;
    const inline = display === "inline" || display === "contents";
    if (tag === "br" || !inline) {
      if (!display.startsWith("inline")) this.endText();
      else if (this.run) this.run.text += " ";
    }

    let band = outer.band;
    let scroll = "";
    let clip = outer.clip && clipOf(outer.clip, style);
    if (!inline) {
      if (this.options.budget !== null && style.position === "fixed") band = wholeScreen(true);
      const breaksText = !display.startsWith("inline") || BREAKS_TEXT.has(tag);
      if (this.prunes && breaksText && display !== "table-cell" && this.isOutOfReach(element, band))
        return this.endText();
      if (style.contentVisibility === "hidden") return;
      if (style.overflow !== "visible" && tag !== "html" && !bodyScrollsPage(element)) {
        const box = element.getBoundingClientRect();
        if ((!box.height || !box.width) && !BREAKS_TEXT.has(tag)) clip = collapsed(clip, style);
        else if (!clip && tag !== "textarea" && tag !== "select") scroll = scrollState(element, style);
        if (scroll) band = { ...band, top: Math.max(band.top, box.top), bottom: Math.min(band.bottom, box.bottom) };
      }
    } else if (this.prunes && tag === "a" && element.hasAttribute("href") && this.isOutOfReach(element, band)) {
      return this.endText();
    }

    const visible = !clip && style.visibility === "visible";
    const pointer = style.cursor === "pointer";
    const listens = listensForClicks(element);
    const context: Context = {
      band,
      clip,
      visible,
      pointer,
      muted: outer.muted,
      delegated: LISTS.has(tag) && (listens || outer.delegated),
      depth: outer.depth + 1,
    };
    let role = visible ? roleOf(element, tag) : "";
    if (!this.options.full && STRUCTURE.has(role)) role = "";
    const control = tag === "label" ? (element as HTMLLabelElement).control : null;
    if (control && visible && !role) return this.label(element, control, context);
    const invites = (pointer && !outer.pointer) || (attributed && element.getAttribute("draggable") === "true");
    const clickable =
      visible &&
      !CONTROLS.has(role) &&
      !NEVER_CLICKABLE.has(tag) &&
      !REGIONS.has(role) &&
      (invites || (listens && !this.isBackdrop(element)) || (outer.delegated && (tag === "li" || tag === "tr")));

    if (role || clickable || scroll || (visible && MEDIA.has(tag))) {
      this.endText();
      if (role === "dialog" || role === "alertdialog") context.band = { ...band, overlay: true };
      this.item(element, tag, role, context, {
        outerBand: scroll ? outer.band : band,
        scroll,
        clickable,
        sure: invites || listens,
      });
    } else {
      this.children(element, tag, context);
      if (inline) return;
      if (!display.startsWith("inline")) this.endText();
      else if (this.run) this.run.text += " ";
    }
  }

  private isBackdrop(element: Element): boolean {
    const box = element.getBoundingClientRect();
    return box.width * box.height > 0.4 * this.width * innerHeight;
  }

  /** A label's text is its control's name. If the control is hidden and the label painted, the label stands for it. */
  private label(label: Element, control: Element, context: Context): void {
    const shown = isShown(control) && control.ariaHidden !== "true";
    const standsIn = !shown && control.matches("[type=checkbox], [type=radio], [type=file]");
    const names =
      (shown || standsIn) && !control.hasAttribute("aria-label") && !control.hasAttribute("aria-labelledby");
    this.endText();
    if (standsIn) {
      const role = roleOf(control);
      const item = this.described(control, control.localName, role, nameOf(control, role), true);
      item.zone = this.zone(label, context.band);
      this.add(item);
    }
    this.children(label, "label", { ...context, muted: context.muted || names });
    this.endText();
  }

  private zone(element: Element, band: Band): Zone {
    return this.options.budget === null ? Zone.Screen : zoneOfBox(element.getBoundingClientRect(), band, this.width);
  }

  private described(element: Element, tag: string, role: string, name: Name, isControl: boolean): Item {
    let states = statesOf(element, role, tag, isControl);
    if (isControl && !/[\p{L}\p{N}]/u.test(name.text)) states += hint(element);
    const ref = isControl || REGIONS.has(role) ? refer(element, role, name.text) : 0;
    const value = (isControl || GROUPS.has(role) ? valueOf(element, role, tag) : null) ?? "";
    return { node: element, role, name: name.text, states, ref, value, zone: Zone.Screen, children: [] };
  }

  private item(
    element: Element,
    tag: string,
    role: string,
    context: Context,
    { outerBand, scroll, clickable, sure }: { outerBand: Band; scroll: string; clickable: boolean; sure: boolean },
  ): void {
    const isControl = CONTROLS.has(role);
    const name = nameOf(element, role, tag);
    const item = this.described(element, tag, role, name, isControl);
    const whole = name.text.length <= MAX_NAME_CHARS;
    if (tag === "select") item.children = this.choices(element as HTMLSelectElement, context.band);
    else if (!(name.covers === "everything" && whole) && !["textarea", "iframe", "frame", "svg"].includes(tag)) {
      const muted = context.muted || (name.covers !== undefined && whole);
      item.children = this.nested(element, tag, { ...context, muted, pointer: context.pointer || isControl });
    } else if (tag === "svg" && !role) item.children = this.nested(element, tag, context);
    if (tag === "img" && element.hasAttribute("usemap")) item.children = this.areas(element);

    if (clickable && becomesClickable(item, sure)) item.ref = refer(element, role, name.text);
    else if (scroll || MEDIA.has(tag)) {
      item.role ||= MEDIA.has(tag) ? tag : "scrollable";
      item.ref ||= refer(element, role, name.text);
    }
    item.states += scroll;
    if (this.options.full && role === "link")
      item.states += ` [url=${JSON.stringify(shorten(element.getAttribute("href") ?? "", 500))}]`;

    const kept = item.ref ? item : simplified(item, context.muted, this.options);
    if (Array.isArray(kept)) return void kept.forEach((child) => this.items.push(child));
    if (this.options.budget !== null) {
      kept.zone = kept.children.length && !kept.name && !kept.ref ? Zone.Before : this.zone(element, outerBand);
      for (const child of kept.children) if (child.zone < kept.zone) kept.zone = child.zone;
    }
    this.add(kept);
  }

  private choices(select: HTMLSelectElement, band: Band): Item[] {
    const options = [...select.options].filter((option) => !option.hidden);
    const zone = this.zone(select, band);
    if (this.options.full || !isDropdown(select) || isOpen(select)) {
      const drawn = (option: Element) => (isDropdown(select) && !isOpen(select) ? zone : this.zone(option, band));
      return options.map((o) => ({
        ...this.described(o, "option", "option", nameOf(o, "option"), true),
        zone: drawn(o),
      }));
    }
    const listed = options.slice(0, MAX_LISTED_OPTIONS).map((option) => flatten(option.label));
    if (options.length > listed.length) listed.push(`… ${options.length - listed.length} more`);
    const line = { node: select, role: "options", name: "", states: "", ref: 0, zone, children: [], piece: 1 };
    return options.length ? [{ ...line, value: listed.join(" | ") }] : [];
  }

  private areas(image: Element): Item[] {
    const name = CSS.escape(image.getAttribute("usemap")!.slice(1));
    const areas = [...document.querySelectorAll(`map[name="${name}"] area[href]`)];
    const zone = this.zone(image, wholeScreen());
    return areas.map((area) => ({ ...this.described(area, "area", "link", nameOf(area, "link"), true), zone }));
  }
}
