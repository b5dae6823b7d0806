/** The page behind `live_url` and live links. It needs no account, and tells the page that embeds it of hand-offs. */

import "../styles/base.css";
import "../styles/viewer.css";

import { Cellwright } from "cellwright";
import { render } from "preact";

import type { View } from "./connection";
import { Viewer } from "./viewer";

const sessionId = location.pathname.split("/")[2]!;
const ticket = new URLSearchParams(location.search).get("ticket") || "none";
const api = new Cellwright({ url: location.origin, retryMs: 4000 });

/** The third of the ticket's claims. Only one that the server accepted is ever read. */
function embedders(): string[] {
  return JSON.parse(atob(ticket.split(".")[0]!.replaceAll("-", "+").replaceAll("_", "/")))[2];
}

function tell(type: string, data: object): void {
  if (parent === window) return;
  for (const origin of embedders()) parent.postMessage({ source: "cellwright", type, data }, origin);
}

let underWay: string | undefined;

function announce({ state }: View): void {
  const handoff = state?.handoff;
  if (handoff && !handoff.ended_at && underWay !== handoff.id) {
    underWay = handoff.id;
    tell("handoff.started", handoff);
  } else if (handoff?.ended_at && underWay === handoff.id) {
    underWay = undefined;
    tell("handoff.ended", handoff);
  }
}

render(
  <main class="alone">
    <h1 class="unseen">Live browser</h1>
    <Viewer source={{ api, sessionId, query: { ticket } }} onView={announce} />
  </main>,
  document.body,
);
