/** Waiting for people: for one to hand back, and for one to answer a request for help. */

import type { Waiting } from "./resource.js";
import { sleep, type Transport } from "./transport.js";
import type { Schemas, Step } from "./types.js";

const PATH = "/v1/sessions/{session_id}";
const POLL_MS = 500;

/** The last hand-off that each client was given for each link. */
const returned = new WeakMap<Transport, Map<string, string>>();

/** While a person has control it waits, for `waitMs` at most. What has run is never sent again. */
export async function sendBatch(api: Transport, session_id: string, batch: Schemas["Batch"], waitMs: number) {
  const deadline = performance.now() + waitMs;
  let step: Step = await api.post(`${PATH}/actions`, { session_id, body: batch });
  while (step.results.at(-1)?.error?.code === "human_in_control" && performance.now() < deadline) {
    await sleep(POLL_MS);
    const done = step.results.slice(0, -1);
    const body = { ...batch, actions: batch.actions.slice(done.length), tab: done.length ? null : batch.tab };
    const next = await api.post(`${PATH}/actions`, { session_id, body });
    step = {
      ...next,
      results: [...done, ...next.results],
      downloads: [...new Map([...step.downloads, ...next.downloads].map((file) => [file.id, file])).values()],
      blocked: [...step.blocked, ...next.blocked],
      console_errors: step.console_errors + next.console_errors,
      network_errors: step.network_errors + next.network_errors,
    };
  }
  return step;
}

/** A scope cannot tell whether it ends in an error, so it never takes the browser from a person. */
export async function untilHandedBack(api: Transport, session_id: string, waitMs: number): Promise<void> {
  const deadline = performance.now() + waitMs;
  try {
    while (performance.now() < deadline && (await api.get(`${PATH}/control`, { session_id })).handoff)
      await sleep(POLL_MS);
  } catch {
    // It has ended, or the close that follows will say what is wrong.
  }
}

export async function nextHandoff(api: Transport, session_id: string, link_id: string, signal?: AbortSignal) {
  const given = returned.get(api) ?? new Map<string, string>();
  returned.set(api, given);
  const known = given.get(link_id);
  for (;;) {
    const link = await api.get(`${PATH}/live/{link_id}`, { session_id, link_id, signal });
    const handoff = link.handoff?.id === known ? null : link.handoff;
    if (handoff?.ended_at) given.set(link_id, handoff.id);
    if (handoff ? handoff.ended_at : link.status !== "active") return handoff;
    await sleep(POLL_MS, signal);
  }
}

export async function helpAnswer(
  api: Transport,
  session_id: string,
  help_id: string,
  { timeoutMs = Infinity, signal }: Waiting,
): Promise<Schemas["HelpRequest"]> {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    const request = await api.get(`${PATH}/help/{help_id}`, { session_id, help_id, signal });
    if (request.status !== "pending" || performance.now() >= deadline) return request;
    await sleep(POLL_MS, signal);
  }
}
