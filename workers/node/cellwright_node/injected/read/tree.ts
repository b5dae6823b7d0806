/** Builds the tree that a snapshot shows: one walk of the page, which skips what cannot fit the budget. */

import { eachChild, hasListener, isShown, listensForClicks, shorten, UNDRAWN } from "../model/dom";
import { noteIfHost } from "../model/closed-roots";
import { codeIn, type Editor, editorOf, editorsByRoot } from "../model/editors";
import { decorationOf, displayOf, following, keepsSpaces, markerOf, notationOf } from "../model/notation";
import { Collector, isVerbatim } from "./collector";
import { drawnRows } from "./grid";
import { becomesClickable, type Item, simplified, withoutTwin } from "./items";
import { declaresHandler, dragsBy, hasDialog, isInPlainSight, isServedByParent, showsTick } from "./reactions";
import { arrange, CELLS, hasOwnRef } from "./table-lines";
import { shownText } from "./text";
import { MAX_DEPTH, PARTLY_DRAWN, TOO_DEEP } from "./walk";
import { nameOf } from "../model/names";
import { refer } from "../model/refs";
import { CONTROLS, isEditingHost, isPassword, isPlain, REGIONS, roleOf, STRUCTURE } from "../model/roles";
import { scrollState } from "../model/states";
import { bodyScrollsPage, Clip, clipOf, collapsed } from "../model/clipping";
import { type Band, wholeScreen, Zone } from "./zones";

interface Context {
  band: Band;
  clip: Clip;
  visible: boolean;
  cursor: string;
  /** In a button or a link, whose parts are not controls of their own. */
  pressed: boolean;
  /** Under `aria-hidden`, where only what can be clicked gets a line. */
  unspoken: boolean;
  grid: boolean;
  /** Text here is already the name of a control. */
  muted: boolean;
  /** A list listens for clicks on behalf of its items. */
  delegated: boolean;
  depth: number;
}

interface Traits {
  outerBand: Band;
  scroll: string;
  clickable: boolean;
  sure: boolean;
  drags: boolean;
  style: CSSStyleDeclaration;
}

export const MAX_NAME_CHARS = 300;
const LISTS = new Set(["ul", "ol", "table", "tbody"]);
const NEVER_CLICKABLE = new Set([...LISTS, "html", "body", "main", "nav", "form", "slot", "details"]);
const HOLDS_CONTROLS = new Set(["toolbar", "tablist", "menubar"]);
const BREAKS_TEXT = new Set(["a", "button", "input", "select", "textarea"]);
const MEDIA = new Set(["canvas", "video", "audio", "embed", "object"]);

/** An editable block that keeps its white space, and has nothing in it that needs a line of its own. */
const isPlainEditor = (element: Element, style: CSSStyleDeclaration) =>
  isEditingHost(element) &&
  keepsSpaces(style) &&
  !element.querySelector("a, img, input, button, table, p, li, h1, h2, h3");

export class Walk extends Collector {
  private readonly editors = editorsByRoot();
  /** The parts of an editor, whose text has been given whole. */
  private readonly told = new Set<Element>();

  from(root: Element): Item[] {
    const context = {
      band: wholeScreen(),
      clip: Clip.None,
      visible: true,
      cursor: "",
      pressed: false,
      unspoken: false,
      grid: !!root.parentElement?.closest("[role=grid], [role=treegrid]"),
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
        this.write(child, following(this.run?.previous ?? null, child as Text), context);
        if (this.run) this.run.previous = child as Text;
      }
    });
  }

  private nested(element: Element, tag: string, style: CSSStyleDeclaration, context: Context): Item[] {
    const outer = this.items;
    const inner = (this.items = []);
    this.contents(element, tag, style, context);
    this.endText();
    this.items = outer;
    return inner;
  }

  private element(element: Element, outer: Context): void {
    const tag = element.localName;
    if (UNDRAWN.has(tag) || (this.told.size && this.told.has(element))) return;
    const style = getComputedStyle(element);
    const display = displayOf(style);
    if (display === "none") return;
    const attributes = element.getAttributeNames();
    // Most elements have a class and nothing else.
    const attributed = attributes.length > Number(attributes[0] === "class");
    if (attributed && element.hasAttribute("inert")) return;
    if (attributed && !outer.unspoken && element.ariaHidden === "true") {
      if (
        outer.pressed ||
        (element.firstElementChild && tag !== "svg" && hasDialog() && !element.closest("dialog, [role=dialog]"))
      )
        return;
      outer = { ...outer, unspoken: true, muted: true };
    }
    if (outer.depth > MAX_DEPTH) return this.flattened(element, outer);
    noteIfHost(element, tag, display);
    const inline = display === "inline" || display === "contents";
    if (tag === "br" || !inline) {
      if (!display.startsWith("inline")) this.endText();
      else if (tag === "br" && this.run && isVerbatim(element)) this.write(element, "\n", outer);
      else this.space();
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
    const cursor = style.cursor;
    const listens = attributed ? listensForClicks(element) : hasListener(element);
    const context: Context = {
      band,
      clip,
      visible,
      cursor,
      pressed: outer.pressed,
      unspoken: outer.unspoken,
      grid: outer.grid,
      muted: outer.muted,
      delegated: LISTS.has(tag) && (listens || outer.delegated),
      depth: outer.depth + 1,
    };
    const editor =
      visible && !outer.unspoken && (this.editors.get(element) ?? (tag === "textarea" && editorOf(element)));
    if (editor) this.editor(editor, context);
    if (editor && this.told.has(element)) return;
    let role = visible && !editor && (attributed || !isPlain(tag)) ? roleOf(element, tag) : "";
    if (outer.unspoken && !(CONTROLS.has(role) && isInPlainSight(element))) role = "";
    // A list that listens for the mouse may be a place to drop things.
    const takesDrops = role === "list" && listens && (!element.firstElementChild || element.hasAttribute("aria-label"));
    if (!this.options.full && STRUCTURE.has(role) && !takesDrops) role = "";
    const control = tag === "label" ? (element as HTMLLabelElement).control : null;
    if (control && visible && !role && !outer.unspoken) return this.label(element, control, context);
    const drags = (attributed || cursor !== outer.cursor) && dragsBy(element, cursor, outer.cursor);
    const invites =
      drags || (cursor === "pointer" && outer.cursor !== cursor) || (attributed && declaresHandler(element, tag));
    const isServed = attributes.length > 0 && !inline && cursor !== "pointer" && isServedByParent(element);
    const isCell = outer.grid && CELLS.has(role);
    const clickable =
      visible &&
      !outer.pressed &&
      !editor &&
      !CONTROLS.has(role) &&
      !NEVER_CLICKABLE.has(tag) &&
      !REGIONS.has(role) &&
      !HOLDS_CONTROLS.has(role) &&
      (isCell
        ? hasOwnRef(element, this.options, invites)
        : invites ||
          (listens && !this.isBackdrop(element)) ||
          (outer.delegated && (tag === "li" || tag === "tr")) ||
          isServed) &&
      (!outer.unspoken || isInPlainSight(element));
    if (outer.unspoken) scroll = "";
    if (role === "grid" || role === "treegrid" || role === "table") context.grid = role !== "table";

    if (role || clickable || scroll || (visible && !outer.unspoken && MEDIA.has(tag))) {
      this.endText();
      if (outer.unspoken) context.muted = false;
      if (role === "dialog" || role === "alertdialog") context.band = { ...band, overlay: true };
      this.item(element, tag, role, context, {
        outerBand: scroll ? outer.band : band,
        scroll,
        clickable,
        sure: invites || listens || isCell || isServed,
        drags,
        style,
      });
    } else {
      this.contents(element, tag, style, context);
      if (inline) return;
      if (!display.startsWith("inline")) this.endText();
      else this.space();
    }
  }

  /** Its children, and the text that its styles draw around them. */
  private contents(element: Element, tag: string, style: CSSStyleDeclaration, context: Context): void {
    if (!context.visible || context.muted) return this.children(element, tag, context);
    const decoration = decorationOf(element, style, tag);
    if (decoration === "gutter") return;
    const strike = decoration?.struck ? "~~" : "";
    const marker = tag === "li" && markerOf(element, style);
    if (marker) this.write(element, `${marker} `, context);
    if (decoration) this.write(element, strike + decoration.before, context);
    const notation = notationOf(element, tag);
    if (notation === null) this.children(element, tag, context);
    else this.write(element, notation, context);
    if (decoration) this.write(element, decoration.after + (strike && `${strike} `), context);
  }

  /** Deeper than the stack allows. Its text and its controls are still given. */
  private flattened(element: Element, context: Context): void {
    this.endText();
    this.add({ ...this.note(element, TOO_DEEP), zone: this.zone(element, context.band) });
    this.write(element, (element as HTMLElement).innerText ?? "", context);
    this.endText();
    for (const control of element.querySelectorAll("a[href], button, input, select, textarea"))
      if (isShown(control)) this.element(control, { ...context, depth: 0 });
  }

  private editor(editor: Editor, context: Context): void {
    const { field, layer, root } = editor;
    if (this.told.has(field)) return;
    this.told.add(field).add(layer);
    this.endText();
    const { text, whole } = codeIn(editor);
    const item = this.described(field, "div", "textbox", nameOf(field, roleOf(field)), true);
    item.zone = this.zone(root, context.band);
    this.fillWith(item, text);
    if (!whole) item.children.push({ ...this.note(field, PARTLY_DRAWN), zone: item.zone });
    this.add(item);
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

  private item(
    element: Element,
    tag: string,
    role: string,
    context: Context,
    { outerBand, scroll, clickable, sure, drags, style }: Traits,
  ): void {
    const isControl = CONTROLS.has(role);
    const name = nameOf(element, role, tag);
    const item = this.described(element, tag, role, name, isControl);
    const whole = name.text.length <= MAX_NAME_CHARS;
    if (tag === "select") item.children = this.choices(element as HTMLSelectElement, context.band);
    else if (tag === "textarea" ? !isPassword(element) : role === "textbox" && isPlainEditor(element, style)) {
      item.zone = this.zone(element, outerBand);
      this.fillWith(item, tag === "textarea" ? (element as HTMLTextAreaElement).value : shownText(element));
    } else if (!(name.covers === "everything" && whole) && !["textarea", "iframe", "frame", "svg"].includes(tag)) {
      const pressed = context.pressed || role === "button" || (role === "link" && !element.querySelector("div"));
      const muted = context.muted || (name.covers !== undefined && whole);
      item.children = this.nested(element, tag, style, {
        ...context,
        muted,
        pressed,
        cursor: isControl ? "pointer" : context.cursor,
      });
    } else if (tag === "svg" && !role) item.children = this.nested(element, tag, style, context);
    if (tag === "img" && element.hasAttribute("usemap")) item.children = this.areas(element);

    if (isControl) withoutTwin(item);
    if (role) arrange(item, this.options, context.grid);

    if (clickable && becomesClickable(item, sure, drags)) item.ref = refer(element, role, name.text);
    else if (scroll || MEDIA.has(tag)) {
      item.role ||= MEDIA.has(tag) ? tag : "scrollable";
      item.ref ||= refer(element, role, name.text);
    }
    if (role === "list" && listensForClicks(element)) item.ref ||= refer(element, role, name.text);
    item.states += scroll;
    if (
      item.ref &&
      role !== "button" &&
      !REGIONS.has(role) &&
      !scroll &&
      !/checked|selected/.test(item.states) &&
      item.children.every((child) => child.role === "text") &&
      showsTick(element)
    )
      item.states += " [ticked]";
    const drawn = REGIONS.has(role) && drawnRows(element);
    if (drawn) item.states += ` [rows=${drawn}]`;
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
}
