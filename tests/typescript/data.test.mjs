import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as pause } from "node:timers/promises";

import { Cellwright } from "cellwright";

const { ADMIN_KEY, LIST_URL } = process.env;
const client = new Cellwright();
const admin = new Cellwright({ apiKey: ADMIN_KEY });

test("extracts text and rows, and leaves a scope only once a person has handed back", async () => {
  const session = await client.sessions.create({ url: LIST_URL, tier: "shared" });
  assert.deepEqual(await session.extract("th"), { text: "Item" });
  const part = await session.extract("table", { next: "a", max_rows: 1 });
  assert.deepEqual([part.rows, part.complete], [[{ Item: "Mug" }], false]);
  assert.deepEqual(await session.extract(undefined, { cursor: part.cursor }), {
    rows: [{ Item: "Jug" }],
    complete: true,
  });

  const control = (method) => admin[method]("/v1/sessions/{session_id}/control", { session_id: session.id });
  await control("post");
  const leaving = session[Symbol.asyncDispose]();
  assert.equal(await Promise.race([leaving, pause(400, "waits")]), "waits");
  assert.equal((await control("delete")).handoff.end_reason, "handed_back");
  await leaving;
  assert.equal(session.info.status, "closed");
});

test("crawls, and cancels", async () => {
  const read = [];
  for await (const page of client.crawls.run(LIST_URL, { concurrency: 1 })) read.push(page.markdown.match(/.ug/)[0]);
  assert.deepEqual(read, ["Mug", "Jug"]);
  const { id } = await client.crawls.create(LIST_URL, { requests_per_s: 0.01 });
  assert.equal((await client.crawls.cancel(id)).error.code, "cancelled");
});
