/**
 * An address is /console, the workspace's id, and the page. Plain links to it change the page without a load.
 * One that names no workspace opens in the one last used.
 */

import { useLocation } from "preact-iso/router";

export const BASE = "/console";
const ADDRESS = /^\/console(?:\/([a-z]+_[0-9a-f]{32}))?(.*?)\/?$/;

let workspaceId: string | undefined;

const pathIn = (address: string) => ADDRESS.exec(address)?.[2] || "/";

export const href = (path: string, workspace = workspaceId) => `${BASE}${workspace ? `/${workspace}` : ""}${path}`;
export const currentPath = () => pathIn(location.pathname);
export const workspaceInAddress = () =>
  ADDRESS.exec(location.pathname)?.[1] ?? new URLSearchParams(location.search).get("workspace") ?? undefined;

export const usePath = () => pathIn(useLocation().path);
export const useQuery = (name: string) => useLocation().query[name] ?? "";

/** Every link leads into this workspace from now on, and the address names it. */
export function enterWorkspace(id: string | undefined): void {
  workspaceId = id;
  const query = new URLSearchParams(location.search);
  query.delete("workspace");
  history.replaceState(null, "", href(currentPath()) + `?${query}`.replace(/\?$/, "") + location.hash);
}

/** For code outside a component, which the router hears of as it does of the Back button. */
export function go(path: string, { replace = false, workspace = workspaceId } = {}): void {
  history[replace ? "replaceState" : "pushState"](null, "", href(path, workspace));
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
