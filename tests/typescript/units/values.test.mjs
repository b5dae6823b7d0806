import assert from "node:assert/strict";
import test from "node:test";

import { decode, encode, isPlain } from "../../../workers/node/cellwright_node/injected/state/values";

const VALUES = [new Date(5), new Map([[1, new Set(["a"])]]), 10n, NaN, -0, new Uint8Array([1, 255]), /a/gi, { a: undefined }];

test("what IndexedDB holds and JSON cannot comes back as it was", async () => {
  for (const value of VALUES) {
    assert.equal(isPlain([value]), false, String(value));
    assert.deepEqual(await decode(JSON.parse(JSON.stringify(await encode([value])))), [value]);
  }
  assert.equal(isPlain({ a: [1, "b", null] }), true);
});
