/** The page is the path below /console. Plain links to it change the page without a load. */

import { useLocation } from "preact-iso/router";

export const BASE = "/console";
export const href = (path: string) => BASE + path;
export const currentPath = () => location.pathname.slice(BASE.length).replace(/\/$/, "") || "/";

export const usePath = () => useLocation().path.slice(BASE.length) || "/";
export const useQuery = (name: string) => useLocation().query[name] ?? "";

/** For code outside a component, which the router hears of as it does of the Back button. */
export function go(path: string, { replace = false } = {}): void {
  history[replace ? "replaceState" : "pushState"](null, "", href(path));
  dispatchEvent(new PopStateEvent("popstate"));
}

/** Keeps filters and the chosen tab in the address, so that a page can be shared as it is. */
export function setQuery(changes: Record<string, string>): void {
  const query = new URLSearchParams(location.search);
  for (const [name, value] of Object.entries(changes)) {
    if (value) query.set(name, value);
    else query.delete(name);
  }
  go(`${currentPath()}?${query}`.replace(/\?$/, ""), { replace: true });
}
