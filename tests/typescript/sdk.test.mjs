import assert from "node:assert/strict";
import { test } from "node:test";

import * as sdk from "cellwright";

const { ADMIN_KEY, FORM_URL } = process.env;
const client = new sdk.Cellwright();

async function all(items) {
  const found = [];
  for await (const item of items) found.push(item);
  return found;
}

test("drives a page", async () => {
  const session = await client.sessions.create({ url: FORM_URL });
  const ref = /textbox "Name" \[ref=(e\d+)\]/.exec((await session.snapshot()).snapshot)[1];
  await session.fill(ref, "Zoë");
  await session.select("select", "B");
  assert.match((await session.click("button")).snapshot, /Hello Zoë/);
  assert.equal(await session.evaluate("document.querySelector('select').value"), "B");
  assert.deepEqual([...(await session.screenshot({ format: "png" })).slice(1, 4)], [...Buffer.from("PNG")]);
  assert.ok((await all(session.console())).some((message) => message.text === "hi"));

  const file = await session.addFile("notes.txt", "été");
  await session.upload("[type=file]", [file]);
  assert.equal(await session.evaluate("document.querySelector('[type=file]').files[0].text()"), "été");
  assert.equal(await (await session.download(file)).text(), "été");
  assert.match(session.cdpUrl, /^ws:.*ticket=/);
  assert.equal((await session.close()).status, "closed");
  await assert.rejects(session.click("button"), sdk.SessionClosedError);
});

test("errors have classes and codes", async () => {
  const session = await client.sessions.create({ url: FORM_URL, tier: "shared" });
  await assert.rejects(session.click("input"), (error) => {
    return error instanceof sdk.ActionError && error.code === "ambiguous" && error.step.title === "Form";
  });
  await assert.rejects(client.sessions.create({ colour: 1 }), { name: "InvalidRequestError", message: /colour/ });
  await assert.rejects(client.sessions.get("ses_0"), sdk.NotFoundError);
  await assert.rejects(client.sessions.get(".."), sdk.InvalidRequestError);
  await assert.rejects(client.get("/v1/audit"), sdk.ForbiddenError);
  await assert.rejects(new sdk.Cellwright({ apiKey: "cw_wrong" }).get("/v1/sessions"), sdk.AuthenticationError);
});

test("lists go on past a page, and filter", async () => {
  for (const name of ["a", "b/c", "d"]) await client.post("/v1/profiles", { body: { name } });
  const profiles = await all(client.list("/v1/profiles", { query: { limit: 1 } }));
  assert.deepEqual(profiles.map((profile) => profile.name).sort(), ["a", "b/c", "d"]);
  const { id } = await client.sessions.create({ tier: "shared", metadata: { order: 7 } });
  assert.deepEqual((await all(client.sessions.list({ metadata: { order: 7 } }))).map((each) => each.id), [id]);
});

test("a POST whose reply is lost is repeated, and happens once", async () => {
  let calls = 0;
  const losing = async (...request) => {
    const response = await fetch(...request);
    if (++calls % 3 === 1) throw new TypeError("terminated");
    return calls % 3 === 2 ? new Response("Bad gateway", { status: 502 }) : response;
  };
  await new sdk.Cellwright({ apiKey: ADMIN_KEY, fetch: losing }).post("/v1/keys", { body: { name: "once" } });
  assert.equal(calls, 3);
  const keys = await all(new sdk.Cellwright({ apiKey: ADMIN_KEY }).list("/v1/keys"));
  assert.equal(keys.filter((key) => key.name === "once").length, 1);
});

test("gives up on a server that never answers", async () => {
  const absent = new sdk.Cellwright({ fetch: () => Promise.reject(new TypeError("fetch failed")) });
  await assert.rejects(absent.get("/v1/sessions"), sdk.UnreachableError);
});

test("an event stream that is cut mid-line misses and repeats nothing", async () => {
  const cutting = async (...request) => {
    const response = await fetch(...request);
    if (!response.headers.get("content-type")?.includes("event-stream")) return response;
    let text = "";
    for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) {
      const first = /^data:.*\n/m.exec((text += chunk));
      if (first) return new Response(`${text.slice(0, first.index)}${first[0]}\ndata: {"id`);
    }
    return new Response("");
  };
  const session = await client.sessions.create({ tier: "shared" });
  const following = all(new sdk.Cellwright({ fetch: cutting }).sessions.attach(session.id).events({ types: ["action", "closed"] }));
  await session.navigate(FORM_URL);
  await session.click("button");
  await session.close();
  assert.deepEqual((await following).map((event) => event.data.action?.type ?? event.type), ["navigate", "click", "closed"]);
});

test("a stream can be aborted", async () => {
  const session = await client.sessions.create({ tier: "shared" });
  await assert.rejects(all(session.events({ signal: AbortSignal.timeout(300) })), { name: "TimeoutError" });
});

test("scrapes, and one failure stops no other", async () => {
  const results = await all(client.scrapeMany([FORM_URL, "ftp://nope", FORM_URL], { concurrency: 2 }));
  results.sort((a, b) => a.index - b.index);
  assert.deepEqual(results.map((each) => each.page?.title ?? each.error.code), ["Form", "invalid_request", "Form"]);
});
