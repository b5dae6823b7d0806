/** Tells whether any of many selectors matches an element, by trying only those that end in its tag or classes. */

const NAME = String.raw`((?:[\w-]|[^\0-\x7f])+)(?![\w\\-])`;
const [CLASS, TAG] = [String.raw`\.${NAME}`, `^${NAME}(?!\\|)`].map((source) => new RegExp(source));

/** With what is in brackets, in quotes or escaped blanked out, so that each character keeps its place. */
function outline(text: string): string {
  const blank = (part: string) => "\\".repeat(part.length);
  let plain = text.replace(/\\[0-9a-f]{1,6} ?|\\.|"(?:[^"\\]|\\.)*"/gi, blank);
  for (let before = ""; before !== plain; )
    [before, plain] = [plain, plain.replace(/\([^()]*\)|\[[^[\]]*\]/g, (part) => "=".repeat(part.length))];
  return plain;
}

export class Selectors {
  private readonly byKey = new Map<string, string[]>();
  private readonly byLook = new Map<string, Map<string, string>>();

  add(list: string): void {
    let start = 0;
    for (const part of outline(list).split(",")) {
      const last = /[^\s>+~]*$/.exec(part)![0];
      const key = (CLASS!.exec(last) ?? TAG!.exec(last))?.[0].toLowerCase() ?? "";
      if (!this.byKey.has(key)) this.byKey.set(key, []);
      this.byKey.get(key)!.push(list.slice(start, start + part.length));
      start += part.length + 1;
    }
  }

  match(element: Element, tag: string): boolean {
    if (!this.byKey.size) return false;
    const classes = element.getAttribute("class") ?? "";
    let ofTag = this.byLook.get(tag);
    if (!ofTag) this.byLook.set(tag, (ofTag = new Map()));
    let selector = ofTag.get(classes);
    if (selector === undefined) {
      const keys = ["", tag, ...classes.split(/\s+/).map((name) => `.${name}`)];
      const candidates = keys.flatMap((key) => this.byKey.get(key.toLowerCase()) ?? []);
      ofTag.set(classes, (selector = candidates.length ? `:is(${candidates.join()})` : ""));
    }
    return selector !== "" && element.matches(selector);
  }
}
