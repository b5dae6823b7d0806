/** Gathers the items of a snapshot within its budget. `tree.ts` walks the page, and decides what becomes one. */

import { flatten } from "../model/dom";
import type { SnapshotOptions } from "../model/bridge";
import { keepsSpaces } from "../model/notation";
import { hint, type Item, linesOf, split } from "./items";
import { type Name, nameOf } from "../model/names";
import { refer } from "../model/refs";
import { GROUPS, isDropdown, REGIONS } from "../model/roles";
import { isOpen, statesOf, valueOf } from "../model/states";
import { type Band, holdersOfOverlays, wholeScreen, Zone, zoneOf, zoneOfBox } from "./zones";

const MAX_LISTED_OPTIONS = 30;
const SMALL_PAGE_ELEMENTS = 1500;
const LINE_CHARS = 10;

export const isVerbatim = (node: Node) => !!node.parentElement && keepsSpaces(getComputedStyle(node.parentElement));

export class Collector {
  readonly skipped = { before: false, after: false };
  protected readonly width = innerWidth;
  protected readonly range = new Range();
  protected readonly prunes: boolean;
  protected holders: Set<Element> | undefined;
  protected spent = 0;
  protected items: Item[] = [];
  protected run: { first: Node; last: Node; text: string; band: Band; previous: Text | null } | null = null;

  constructor(protected readonly options: SnapshotOptions) {
    this.prunes = options.budget !== null && document.getElementsByTagName("*")[SMALL_PAGE_ELEMENTS] !== undefined;
  }

  protected write(node: Node, text: string, context: { band: Band }): void {
    if (this.run) {
      this.run.text += text;
      this.run.last = node;
      this.run.previous = null;
    } else if (/\S/.test(text) || (/^[ \t]{2,}$/.test(text) && isVerbatim(node)))
      this.run = { first: node, last: node, text, band: context.band, previous: null };
  }

  protected space(): void {
    if (this.run) Object.assign(this.run, { text: `${this.run.text} `, previous: null });
  }

  protected endText(): void {
    const run = this.run;
    if (!run) return;
    this.run = null;
    const hasLayout =
      /\S\s*\n\s*\S|\S\s\s+\S|^[ \t]{2}|\t/.test(run.text) && /\S/.test(run.text) && isVerbatim(run.first);
    const { pieceChars } = this.options;
    const pieces = hasLayout
      ? linesOf(run.text.replace(/^\n+/, "").trimEnd(), pieceChars)
      : split(flatten(run.text), pieceChars);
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

  protected add(item: Item): void {
    this.items.push(item);
    if (item.zone !== Zone.Before) this.spent += item.name.length + item.value.length + LINE_CHARS * (item.ref ? 2 : 1);
  }

  protected skips(zone: Zone): boolean {
    if (!this.prunes || zone <= Zone.Screen) return false;
    if (zone === Zone.Before) return (this.skipped.before = true);
    return this.spent > this.options.budget! && (this.skipped.after = true);
  }

  protected isOutOfReach(element: Element, band: Band): boolean {
    const box = element.getBoundingClientRect();
    const zone = zoneOf(box.top, box.bottom, band);
    // A box with no height says nothing of where its children are drawn.
    if (zone <= Zone.Screen || !box.height || (zone === Zone.After && this.spent <= this.options.budget!)) return false;
    if (zone === Zone.Before && element.firstElementChild && box.top + element.scrollHeight > band.top) return false;
    return !(this.holders ??= holdersOfOverlays()).has(element) && this.skips(zone);
  }

  protected zone(element: Element, band: Band): Zone {
    return this.options.budget === null ? Zone.Screen : zoneOfBox(element.getBoundingClientRect(), band, this.width);
  }

  protected described(element: Element, tag: string, role: string, name: Name, isControl: boolean): Item {
    let states = statesOf(element, role, tag, isControl);
    if (isControl && !/[\p{L}\p{N}]/u.test(name.text)) states += hint(element);
    const ref = isControl || REGIONS.has(role) ? refer(element, role, name.text) : 0;
    const value = (isControl || GROUPS.has(role) ? valueOf(element, role, tag) : null) ?? "";
    return { node: element, role, name: name.text, states, ref, value, zone: Zone.Screen, children: [] };
  }

  protected note(node: Node, value: string): Item {
    return { node, role: "note", name: "", states: "", ref: 0, value, zone: Zone.Screen, children: [], piece: 2 ** 20 };
  }

  /** A long text goes on in lines of its own, so that a cursor can give the rest. */
  protected fillWith(item: Item, text: string): void {
    const { budget, pieceChars } = this.options;
    const isCut = budget !== null && text.length > 2 * budget;
    const pieces = linesOf(isCut ? text.slice(0, 2 * budget) : text, pieceChars);
    this.skipped.after ||= isCut;
    item.value = pieces.length === 1 ? pieces[0]! : "";
    const zoneOf = (n: number) => (budget !== null && n > 3 && item.zone <= Zone.Screen ? Zone.After : item.zone);
    if (pieces.length > 1)
      item.children = pieces.map((value, n) => ({
        ...this.note(item.node, value),
        role: "text",
        zone: zoneOf(n),
        piece: n + 1,
      }));
  }

  protected choices(select: HTMLSelectElement, band: Band): Item[] {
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

  protected areas(image: Element): Item[] {
    const name = CSS.escape(image.getAttribute("usemap")!.slice(1));
    const areas = [...document.querySelectorAll(`map[name="${name}"] area[href]`)];
    const zone = this.zone(image, wholeScreen());
    return areas.map((area) => ({ ...this.described(area, "area", "link", nameOf(area, "link"), true), zone }));
  }
}
