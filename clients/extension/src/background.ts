/** Keeps the number of pending approvals on the toolbar's icon. */

import { clientOf, savedServer, showCount } from "./server";

async function count(): Promise<void> {
  const server = await savedServer();
  if (!server) return showCount(0);
  await clientOf(server)
    .get("/v1/approvals", { query: { status: "pending", limit: 100 } })
    .then(
      ({ data }) => showCount(data.length),
      () => showCount("?"),
    );
}

const start = () => void chrome.alarms.create("count", { periodInMinutes: 0.5 });

chrome.runtime.onInstalled.addListener(start);
chrome.runtime.onStartup.addListener(start);
chrome.alarms.onAlarm.addListener(count);
chrome.storage.onChanged.addListener(count);
