import { Cellwright } from "cellwright";

const client = new Cellwright();
await using session = await client.sessions.create({ url: "example.com", metadata: { order: 7 } });
export const title: string = (await session.click("e2", { count: 2, snapshot: "diff" })).title;
export const secret: string = (await client.post("/v1/webhooks", { body: { url: "example.com" } })).secret;
for await (const key of client.list("/v1/keys")) key.scopes.join();
export const outputs: object = (await client.routines.run("Invoice", { order: "7" })).outputs;
export const held: string = (await client.approvals.wait("apr_1", { timeoutMs: 5 })).status;

// @ts-expect-error: a credential needs its origins
await client.credentials.create({ name: "shop", fields: { password: "x" } });
// @ts-expect-error: no such option
await client.sessions.create({ tier: "huge" });
// @ts-expect-error: an action needs its type
await session.act([{ url: "example.com" }]);
// @ts-expect-error: the path needs its id
await client.delete("/v1/keys/{key_id}");
// @ts-expect-error: no such route
await client.get("/v1/nothing");
