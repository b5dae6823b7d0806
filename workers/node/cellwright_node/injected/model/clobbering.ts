/**
 * A form's fields and images hide its own properties of the same name, such as `id`, `matches` or `parentNode`.
 * So in this world, whose prototypes are ours alone, the DOM hands out a stand-in for each form, which looks past them.
 */

type Native = (this: unknown, ...args: unknown[]) => unknown;

// The bundle may be loaded twice into one world, and the prototypes are changed only once.
const shared = globalThis as { [key: symbol]: [WeakMap<object, object>, WeakMap<object, object>] | undefined };
const KEY = Symbol.for("forms");
const isFirst = !shared[KEY];
const [standIns, forms] = (shared[KEY] ??= [new WeakMap(), new WeakMap()]);

const FORM = HTMLFormElement.prototype;

/** The browser's own `firstChild` and `nextSibling`, which a walk of a large page gets faster. No field has these names. */
export const FIRST_CHILD = Symbol.for("firstChild");
export const NEXT_SIBLING = Symbol.for("nextSibling");
export type Walked = Node & { [FIRST_CHILD]: Walked | null; [NEXT_SIBLING]: Walked | null };

/** What the browser's own functions take. */
export const real = <T>(value: T): T => (forms.get(value as object) as T | undefined) ?? value;

const PAST_FIELDS: ProxyHandler<object> = {
  get(form, key) {
    const value: unknown = Reflect.get(FORM, key, form);
    return typeof value === "function" ? (...args: unknown[]) => (value as Native).apply(form, args.map(real)) : value;
  },
};

export function unclobbered<T>(value: T): T {
  if (!(value instanceof HTMLFormElement) || forms.has(value)) return value;
  let standIn = standIns.get(value);
  if (!standIn) {
    standIns.set(value, (standIn = new Proxy(value, PAST_FIELDS)));
    forms.set(standIn, value);
  }
  return standIn as T;
}

function mediate(owner: object, names: string): void {
  for (const name of names.split(" ")) {
    const { get, value } = Object.getOwnPropertyDescriptor(owner, name) as { get?: Native; value: Native };
    const getter: Native = function () {
      return unclobbered(get!.call(this));
    };
    const method: Native = function (...args) {
      args[0] &&= real(args[0]);
      const result = value.apply(this, args);
      return Array.isArray(result) ? result.map(unclobbered) : unclobbered(result);
    };
    Object.defineProperty(owner, name, get ? { get: getter } : { value: method });
  }
}

if (isFirst) {
  for (const name of ["firstChild", "nextSibling"])
    Object.defineProperty(Node.prototype, Symbol.for(name), Object.getOwnPropertyDescriptor(Node.prototype, name)!);
  mediate(Node.prototype, "firstChild nextSibling parentNode parentElement contains");
  mediate(Element.prototype, "firstElementChild nextElementSibling previousElementSibling closest querySelector");
  mediate(Document.prototype, "activeElement createTreeWalker elementFromPoint getElementById querySelector");
  mediate(DocumentFragment.prototype, "getElementById querySelector");
  mediate(ShadowRoot.prototype, "activeElement elementsFromPoint");
  mediate(HTMLSlotElement.prototype, "assignedElements assignedNodes");
  for (const field of [HTMLInputElement, HTMLButtonElement, HTMLSelectElement, HTMLTextAreaElement])
    mediate(field.prototype, "form");
  mediate(MutationRecord.prototype, "target");
  mediate(SubmitEvent.prototype, "submitter");
  mediate(TreeWalker.prototype, "nextNode");
  mediate(Range.prototype, "selectNodeContents");
  mediate(Selection.prototype, "selectAllChildren");
  const styleOf = getComputedStyle;
  window.getComputedStyle = (element, pseudo) =>
    styleOf(element instanceof HTMLFormElement ? real(element) : element, pseudo);
  for (const list of [NodeList, HTMLCollection]) {
    Object.defineProperty(list.prototype, Symbol.iterator, {
      value(this: NodeList) {
        const nodes = [];
        for (let n = 0, count = this.length; n < count; n++) nodes.push(unclobbered(this[n]));
        return nodes[Symbol.iterator]();
      },
    });
  }
}
