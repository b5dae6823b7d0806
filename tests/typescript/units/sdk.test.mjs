import assert from "node:assert/strict";
import test from "node:test";

import { errorFrom } from "../../../clients/typescript/src/errors";
import { follow } from "../../../clients/typescript/src/events";

test("a reply becomes the error of its status", async () => {
  const headers = { "Content-Type": "application/problem+json", "Retry-After": "3" };
  const problem = (status) => errorFrom(new Response('{"code": "c", "detail": "d"}', { status, headers }));
  const errors = await Promise.all([402, 410, 429, 418].map(problem));
  assert.deepEqual(errors.map((error) => error.name), ["ForbiddenError", "SessionClosedError", "LimitError", "CellwrightError"]);
  assert.equal(errors[2].retryAfter, 3);
  assert.equal((await errorFrom(new Response("<h1>Bad gateway", { status: 502 }))).code, "unavailable");
});

test("an event that is cut off is asked for again", async () => {
  const bodies = ['data: {"id": 1}\r\n\r\n: hello\n\ndata: {"id"', 'data: {"id": 2,\ndata: "type": "closed"}\n\n'];
  const asked = [];
  const send = async (_method, _path, { headers }) => (asked.push(headers["Last-Event-ID"]), new Response(bodies.shift()));
  const ids = [];
  for await (const event of follow({ send }, "ses_1", {})) ids.push(event.id);
  assert.deepEqual({ ids, asked }, { ids: [1, 2], asked: ["0", "1"] });
});
