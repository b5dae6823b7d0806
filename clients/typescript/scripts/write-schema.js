/** Writes src/schema.ts from the OpenAPI document on standard input. */

import { writeFile } from "node:fs/promises";
import { json } from "node:stream/consumers";
import openapiTS, { astToString } from "openapi-typescript";

const document = await json(process.stdin);
const { schemas } = document.components;

const sent = new Set();
function noteSent(part) {
  for (const [, name] of JSON.stringify(part ?? {}).matchAll(/#\/components\/schemas\/([^"]+)/g)) {
    if (!sent.has(name)) noteSent(schemas[(sent.add(name), name)]);
  }
}
for (const path of Object.values(document.paths)) for (const call of Object.values(path)) noteSent(call.requestBody);

// A default makes a field optional in a request, but a reply always has it.
for (const [name, schema] of Object.entries(schemas)) {
  if (schema.properties && !sent.has(name)) schema.required = Object.keys(schema.properties);
}

const types = await openapiTS(document, { defaultNonNullable: false, emptyObjectsUnknown: true });
await writeFile(new URL("../src/schema.ts", import.meta.url), astToString(types));
