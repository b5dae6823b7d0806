/** Which fields are for secrets, and telling the node what is typed into them, so that it stores none of it. */

// A property that is set in an isolated world is seen by each of our bundles there, and not by the page.
type Field = (HTMLInputElement | HTMLTextAreaElement) & { cellwrightField?: number };

declare const cellwrightTyped: ((report: string) => void) | undefined;

const MAX_CHARS = 128;
const passwords = new WeakSet<Element>();

const isField = (element: unknown): element is Field =>
  element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement;

export const markPassword = (element: Element) => void passwords.add(element);

/** A field that has held a password goes on hiding it, even if the page reveals it. */
export function isPassword(element: Element): boolean {
  if (passwords.has(element)) return true;
  if (!isField(element)) return false;
  const masked = () => !["none", ""].includes(getComputedStyle(element).getPropertyValue("-webkit-text-security"));
  if (element.type !== "password" && !element.autocomplete.includes("password") && !masked()) return false;
  passwords.add(element);
  return true;
}

export function isSensitive(element: Element): boolean {
  return (
    isPassword(element) || /\b(one-time-code|cc-(number|csc|exp))/i.test(element.getAttribute("autocomplete") ?? "")
  );
}

/** Whether the page has the same text in the open: as a user's name, or as a part of its own addresses. */
function isInTheOpen(value: string): boolean {
  const fields = [...document.querySelectorAll("input")].filter((other) => other.type !== "hidden");
  if (fields.some((other) => other.value === value && !isSensitive(other))) return true;
  const paths = [location.pathname, ...[...document.querySelectorAll("a")].map((link) => link.pathname ?? "")];
  return paths.some((path) => path.includes(value));
}

const beginning = (text: string) => [...text.slice(0, 2 * MAX_CHARS)].slice(0, MAX_CHARS).join("");

export function reportTyping(field: unknown): void {
  if (!isField(field) || !isSensitive(field) || typeof cellwrightTyped !== "function") return;
  cellwrightTyped(
    JSON.stringify({
      field: (field.cellwrightField ??= Math.random()),
      value: beginning(field.value),
      names: [field.name, field.id].map(beginning),
      is_in_the_open: isInTheOpen(field.value),
    }),
  );
}
