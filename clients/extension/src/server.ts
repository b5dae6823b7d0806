/// <reference types="chrome" />

/** The server that this extension talks to. Its key stays on this device: it is not in synced storage. */

import { Cellwright } from "cellwright";

export interface Server {
  url: string;
  apiKey: string;
}

export const clientOf = (server: Server) => new Cellwright({ ...server, retryMs: 2000 });
export const hostPattern = (host: string) => `*://${host}/*`;

export async function savedServer(): Promise<Server | null> {
  return (await chrome.storage.local.get<{ server?: Server }>("server")).server ?? null;
}

/** It must be called from a click, since it asks for the right to reach the server. */
export async function connect(address: string, apiKey: string): Promise<void> {
  const isLocal = (text: string) => /^(localhost|127(\.\d+){3}|\[::1\])(:|\/|$)/i.test(text);
  const url = new URL(/^https?:\/\//i.test(address) ? address : `${isLocal(address) ? "http" : "https"}://${address}`);
  if (url.protocol === "http:" && !isLocal(url.host))
    throw new Error("Logins travel only over https, or to this computer.");
  if (!(await chrome.permissions.request({ origins: [hostPattern(url.hostname)] }))) {
    throw new Error("The extension needs your permission to reach that server.");
  }
  const server = { url: url.origin, apiKey };
  await clientOf(server).get("/v1/profiles", { query: { limit: 1 } });
  await chrome.storage.local.set({ server });
}

export const disconnect = () => chrome.storage.local.remove("server");

export const showCount = (count: number | "?") => chrome.action.setBadgeText({ text: count ? String(count) : "" });
