/** Does each job that a line of standard input names through the TypeScript SDK, and answers with its time and result. */

import { createInterface } from "node:readline";

import { Cellwright } from "cellwright";

const client = new Cellwright();
const jobs = {
  cycle: async () => (await (await client.sessions.create()).close()).status,
  click: async (id, [x, y]) => (await client.sessions.attach(id).click({ x, y })).snapshot,
  snapshot: async (id) => (await client.sessions.attach(id).snapshot()).snapshot,
  screenshot: async (id) => (await client.sessions.attach(id).screenshot({ format: "jpeg" })).length,
  scrape: async (url) => (await client.scrape(url)).markdown,
  async list() {
    const ids = [];
    for await (const session of client.sessions.list({ status: "running" })) ids.push(session.id);
    return ids;
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const [job, ...values] = JSON.parse(line);
  const started = performance.now();
  const result = await jobs[job](...values);
  console.log(JSON.stringify([performance.now() - started, result]));
}
