/** Reads one site's login from this browser, and adds it to a profile. */

import type { Cellwright } from "cellwright";

import { hostPattern } from "./server";

const SAME_SITE = { strict: "Strict", lax: "Lax", no_restriction: "None", unspecified: null } as const;

/** A site's cookies can be set on any domain above it: app.example.com gets those of example.com. */
function domainsOf(host: string): string[] {
  const labels = host.split(".");
  return /^[\d.]+$/.test(host)
    ? [host]
    : [host, ...labels.slice(1, -1).map((_, index) => labels.slice(index + 1).join("."))];
}

async function readCookies(tab: chrome.tabs.Tab, host: string) {
  const domains = domainsOf(host);
  const storeId = (await chrome.cookies.getAllCookieStores()).find(({ tabIds }) => tabIds.includes(tab.id!))?.id;
  const { partitionKey } = await chrome.cookies.getPartitionKey({ tabId: tab.id!, frameId: 0 });
  const filter = { storeId, domain: domains.at(-1) };
  const found = [
    ...(await chrome.cookies.getAll(filter)),
    ...(await chrome.cookies.getAll({ ...filter, partitionKey })),
  ];
  return found
    .filter(({ domain, hostOnly }) => (hostOnly ? domain === host : domains.includes(domain.replace(/^\./, ""))))
    .map(({ name, value, domain, path, httpOnly, secure, ...cookie }) => ({
      ...{ name, value, domain, path, httpOnly, secure },
      expires: cookie.expirationDate ?? -1,
      sameSite: SAME_SITE[cookie.sameSite],
      ...(cookie.partitionKey && { partitionKey: cookie.partitionKey.topLevelSite, _crHasCrossSiteAncestor: false }),
    }));
}

/** It must be called from a click. The right to read the site is asked for then, and given back afterwards. */
export async function sendLogin(api: Cellwright, tab: chrome.tabs.Tab, name: string) {
  const { hostname, origin } = new URL(tab.url!);
  const origins = domainsOf(hostname).map(hostPattern);
  if (!(await chrome.permissions.request({ origins })))
    throw new Error(`Reading the login needs your permission for ${hostname}.`);
  try {
    const target = { tabId: tab.id! };
    await chrome.scripting.executeScript({ target, files: ["storage.js"] });
    const [injection] = await chrome.scripting.executeScript({ target, func: () => readCellwrightStorage() });
    if (injection?.result?.origin !== origin)
      throw new Error("The tab has changed, or its storage cannot be read. Nothing was sent.");
    const { json, skipped, leftOut } = injection.result;
    const cookies = await readCookies(tab, hostname);
    const { id } = await api.post("/v1/profiles", { body: { name } });
    await api.send("put", "/v1/profiles/{id}/storage_state", {
      id,
      query: { merge: true },
      body: { cookies, origins: [JSON.parse(json)] },
    });
    return { cookies: cookies.length, skipped, leftOut };
  } finally {
    const lent = origins.filter((pattern) => pattern !== hostPattern(new URL(api.url).hostname));
    // Chrome refuses to remove what an administrator's policy granted.
    await chrome.permissions.remove({ origins: lent }).catch(() => {});
  }
}
