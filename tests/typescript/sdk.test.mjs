import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { test } from "node:test";

import * as sdk from "cellwright";

const { ADMIN_KEY, FORM_URL } = process.env;
const client = new sdk.Cellwright();
const admin = new sdk.Cellwright({ apiKey: ADMIN_KEY });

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

test("waits for a person to hand back, and for one to help", async () => {
  const session = await client.sessions.create({ url: FORM_URL, tier: "shared" });
  const control = (method) => admin[method]("/v1/sessions/{session_id}/control", { session_id: session.id });
  const link = await session.createLiveLink();
  const asked = await session.askForHelp("Sign in", { timeoutMs: 0 });
  const { handoff } = await control("post");
  session.handoffWaitMs = 0;
  await assert.rejects(session.reload(), { code: "human_in_control" });
  session.handoffWaitMs = Infinity;
  const reloading = session.reload();
  await control("delete");
  assert.equal((await reloading).person_acted, true);
  assert.equal((await session.waitForHelp(asked)).status, "done");
  assert.equal((await session.waitForHandoff(link)).id, handoff.id);
  await session.revokeLiveLink(link);
  assert.equal(await session.waitForHandoff(link), null);
  assert.ok((await client.recordings.har(session.id)).log.entries.some(({ request }) => request.url === FORM_URL));
  await session.close();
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

test("takes the server's URL as people give it, and sends the saved key to no other", async (t) => {
  for (const url of ["localhost:87", "http://localhost:87/v1/", " http://localhost:87/console/sessions"]) {
    assert.equal(new sdk.Cellwright({ url }).url, "http://localhost:87");
  }
  assert.equal(new sdk.Cellwright({ url: "cw.test/team/mcp" }).url, "https://cw.test/team");
  assert.throws(() => new sdk.Cellwright({ url: "ftp://cw.test" }), sdk.InvalidRequestError);
  const site = new sdk.Cellwright({ fetch: () => fetch(FORM_URL) });
  await assert.rejects(site.sessions.get("ses_1"), { code: "unexpected_reply" });

  const before = { ...process.env };
  t.after(() => Object.assign(process.env, before));
  mkdirSync("config/cellwright", { recursive: true });
  writeFileSync("config/cellwright/client.json", JSON.stringify({ url: "http://127.0.0.1:87", api_key: "cw_saved" }));
  process.env.XDG_CONFIG_HOME = `${process.cwd()}/config`;
  delete process.env.CELLWRIGHT_URL;
  delete process.env.CELLWRIGHT_API_KEY;
  const echo = async (_url, { headers }) => Response.json(headers.get("Authorization"));
  const sent = (url) => new sdk.Cellwright({ url, fetch: echo }).workspace.get();
  assert.deepEqual(await Promise.all([sent(), sent("localhost:87"), sent("localhost:88")]), ["Bearer cw_saved", "Bearer cw_saved", null]);
  Object.assign(process.env, before);
});

test("credentials and profiles go by any name", async () => {
  await admin.credentials.create({ name: "a/b", origins: ["a.test"], fields: { password: "secret-1" } });
  assert.deepEqual((await admin.credentials.update("A/b", { fields: { pin: "1234" } })).fields, ["password", "pin"]);
  await admin.credentials.delete("a/b");
  await assert.rejects(client.credentials.get("a/b"), sdk.NotFoundError);

  await client.profiles.importState("Zoë 1.0", { cookies: [{ name: "a", value: "1", domain: "a.test", path: "/" }] });
  assert.equal((await admin.profiles.exportState("zoë 1.0")).cookies[0].value, "1");
  await client.profiles.delete("Zoë 1.0");
  await assert.rejects(client.profiles.get("Zoë 1.0"), sdk.NotFoundError);
});

test("a recording becomes a routine, which runs and is scheduled by its name", async () => {
  const session = await client.sessions.create({ url: FORM_URL, tier: "shared" });
  await session.fill("label input", "Ada");
  await session.click("button");
  await session.evaluate("out.textContent");
  await session.close();
  const steps = await all(client.recordings.steps(session.id));
  assert.deepEqual([...(await client.recordings.picture(steps.at(-1))).slice(0, 2)], [0xff, 0xd8]);
  const archive = new Uint8Array(await (await client.recordings.download(session.id)).arrayBuffer());
  assert.equal(archive.length, (await client.recordings.status(session.id)).size);

  await client.routines.create({ name: "Greet", session_id: session.id, params: { who: "Ada" } });
  const run = await client.routines.run("greet", { who: "Bo" }, { session: { tier: "shared" } });
  assert.deepEqual(run.outputs, { result: "Hello Bo" });
  const { id } = await client.schedules.create("Greet", "@yearly", { params: { who: "Cy" }, enabled: false });
  assert.equal((await client.schedules.update(id, { name: "New year" })).name, "New year");
  await client.routines.update("Greet", { steps: [{ action: { type: "evaluate", expression: "nope" } }] });
  await assert.rejects(client.routines.run("Greet"), { code: "script_error", message: /at step 1\./ });
  await client.routines.delete("Greet");
  await assert.rejects(client.schedules.get(id), sdk.NotFoundError);
});

test("a held action waits for its decision", async () => {
  const session = await client.sessions.create({ url: FORM_URL, tier: "shared", policy: { approvals: "all" } });
  const { approval } = await session.act([{ type: "click", selector: "button" }]);
  assert.equal((await client.approvals.wait(approval.id, { timeoutMs: 20 })).status, "pending");
  await admin.approvals.deny(approval.id, "Not now");
  assert.equal((await client.approvals.wait(approval.id)).note, "Not now");
});

test("keys, webhooks, usage and the audit log", async () => {
  const key = await admin.keys.create({ name: "passing" });
  assert.ok((await admin.keys.revoke(key.id)).revoked_at);
  assert.equal((await all(admin.audit.list({ subject: key.id }))).length, 2);
  assert.match(await admin.audit.export({ subject: key.id }), new RegExp(key.id));
  const hook = await admin.webhooks.create({ url: FORM_URL });
  assert.notEqual((await admin.webhooks.rotateSecret(hook.id)).secret, hook.secret);
  const ping = await admin.webhooks.ping(hook.id);
  assert.ok((await all(admin.webhooks.deliveries(hook.id))).some((each) => each.id === ping.id));
  await admin.webhooks.delete(hook.id);
  assert.match(await client.usage.export(), /^\W*\w+,/);
});
