/** Code editors. They take input in one element, draw their text in another, and draw only the lines on screen. */

import { ask } from "./channel";
import { lineage } from "./dom";
import { keepsSpaces } from "./notation";

export interface Editor {
  root: Element;
  field: Element;
  /** Where its lines are drawn. */
  layer: Element;
}

const KNOWN = ".monaco-editor, .cm-editor, .CodeMirror, .ace_editor";
const FIELDS = ".inputarea, .native-edit-context, .cm-content, .ace_text-input, .CodeMirror > div > textarea, .CodeMirror-code[contenteditable]";
const LAYERS = ".view-lines, .cm-content, .CodeMirror-code, .ace_text-layer";
const MAX_CLIMB = 4;

function known(root: Element): Editor | null {
  const [field, layer] = [root.querySelector(FIELDS), root.querySelector(LAYERS)];
  return field && layer ? { root, field, layer } : null;
}

/** Any other has a text area that cannot be seen, over or under a layer that keeps its white space. */
function byShape(field: HTMLTextAreaElement): Editor | null {
  const box = field.getBoundingClientRect();
  if (!field.checkVisibility() || (box.width > 8 && box.height > 8 && getComputedStyle(field).opacity !== "0")) return null;
  for (const root of [...lineage(field)].slice(1, MAX_CLIMB)) {
    if (root === document.body || root.querySelectorAll("textarea, input").length > 1) break;
    const layer = [...root.querySelectorAll("*")].slice(0, 50).find((part) => {
      if (part.contains(field) || !keepsSpaces(getComputedStyle(part))) return false;
      const { left, right, top, bottom, width } = part.getBoundingClientRect();
      return width > 50 && box.left <= right && box.right >= left - 60 && box.top <= bottom + 20 && box.bottom >= top - 20;
    });
    if (layer) return { root, field, layer };
  }
  return null;
}

/** The editor whose input goes to this element. */
export function editorOf(field: Element): Editor | null {
  const root = field.closest(KNOWN);
  if (root) return field.matches(FIELDS) ? known(root) : null;
  return field instanceof HTMLTextAreaElement ? byShape(field) : null;
}

/** The editor that an element is, or is a drawn part of. */
export function editorAround(element: Element): Editor | null {
  const root = element.closest(KNOWN);
  if (root) return element.matches("input, textarea") ? editorOf(element) : known(root);
  for (const outer of [...lineage(element)].slice(0, MAX_CLIMB)) {
    const editor = editorOf(outer.querySelector("textarea") ?? outer);
    if (editor && (editor.field === element || editor.root === element || editor.layer.contains(element))) return editor;
  }
  return null;
}

/** By their outermost elements. Those in shadow trees are found when a walk reaches their fields. */
export function editorsByRoot(): Map<Element, Editor> {
  const fields = [...document.getElementsByTagName("textarea"), ...document.getElementsByClassName("cm-content")];
  const editors = fields.map((field) => (field.closest(KNOWN) ? known(field.closest(KNOWN)!) : editorOf(field)));
  return new Map(editors.flatMap((editor) => (editor ? [[editor.root, editor]] : [])));
}

/** `whole` is false if the editor would not tell, and may hold more lines than it draws. */
export function codeIn({ root, layer }: Editor): { text: string; whole: boolean } {
  const told = root instanceof HTMLElement ? ask("editor", root) : undefined;
  if (told !== undefined) return { text: told.replaceAll("\r\n", "\n"), whole: true };
  const lines = [...layer.children] as HTMLElement[];
  const arePlaced = lines.length > 0 && lines.every((line) => getComputedStyle(line).position === "absolute");
  const areBlocks = lines.length > 0 && lines.every((line) => getComputedStyle(line).display === "block");
  const ordered = arePlaced ? lines.toSorted((a, b) => a.getBoundingClientRect().top - b.getBoundingClientRect().top) : lines;
  const text = areBlocks ? ordered.map((line) => line.textContent).join("\n") : (layer as HTMLElement).innerText;
  const scrolls = [layer, layer.parentElement!].some((box) => box.scrollHeight > 1.2 * root.clientHeight);
  return { text: text.replaceAll("\u00a0", " "), whole: !root.matches(KNOWN) && !(arePlaced && scrolls) };
}
