/** The page is the path below /console. Plain links to it change the page without a load. */

import { Store } from "./store";

const BASE = "/console";
const read = () => ({
  path: location.pathname.slice(BASE.length).replace(/\/$/, "") || "/",
  query: new URLSearchParams(location.search),
});

export const place = new Store(read());
export const href = (path: string) => BASE + path;

export function go(path: string, { replace = false } = {}): void {
  history[replace ? "replaceState" : "pushState"](null, "", href(path));
  place.set(read());
}

/** Keeps filters and the chosen tab in the address, so that a page can be shared as it is. */
export function setQuery(changes: Record<string, string>): void {
  const { path, query } = read();
  for (const [name, value] of Object.entries(changes)) {
    if (value) query.set(name, value);
    else query.delete(name);
  }
  go(`${path}?${query}`.replace(/\?$/, ""), { replace: true });
}

export const useQuery = (name: string) => place.use().query.get(name) ?? "";

addEventListener("popstate", () => place.set(read()));
addEventListener("click", (event) => {
  const link = (event.target as Element).closest("a");
  const plain = !(event.metaKey || event.ctrlKey || event.shiftKey || event.altKey || event.defaultPrevented);
  if (!plain || !link || link.target || !link.getAttribute("href")?.startsWith(`${BASE}/`)) return;
  event.preventDefault();
  go(link.pathname.slice(BASE.length) + link.search);
});
