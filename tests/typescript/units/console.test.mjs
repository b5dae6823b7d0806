import assert from "node:assert/strict";
import test from "node:test";

import { bytes, duration, shortId, words } from "../../../clients/console/src/format";
import { describeAction } from "../../../clients/console/src/pages/session/describe";
import { filtersOf } from "../../../clients/console/src/pages/session-search";

test("a duration has at most two units", () => {
  assert.deepEqual([0, 0.2, 59.6, 61, 3600, 3725].map(duration), ["0 s", "< 1 s", "1 min", "1 min 1 s", "1 h", "1 h 2 min"]);
});

test("sizes, names and ids are shortened", () => {
  assert.deepEqual([0, 999, 2000, 3e9].map(bytes), ["0 B", "999 B", "2 kB", "3 GB"]);
  assert.equal(words("idle_timeout"), "Idle timeout");
  assert.equal(shortId(`ses_${"a".repeat(24)}12345678`), "ses_…12345678");
});

test("an action is described by its target and its details, but never by a password", () => {
  const field = { role: "textbox", name: "Code" };
  assert.deepEqual(describeAction({ type: "fill", text: "12" }, field), { title: "Fill textbox “Code”", detail: "12" });
  assert.equal(describeAction({ type: "fill", text: "12" }, { ...field, sensitive: true }).detail, "Hidden");
  assert.equal(describeAction({ type: "select", ref: "e1", options: ["A", "B"] }).detail, "A, B");
  assert.equal(describeAction({ type: "fill_credential", credential: "bank", field: "totp" }).detail, "bank · totp");
  assert.equal(describeAction({ type: "click", x: 0, y: 4 }).title, "Click at 0, 4");
});

test("the search field takes the end of an id, and values with commas", () => {
  assert.deepEqual(filtersOf("ses_…12ab34cd"), { id_suffix: "12ab34cd" });
  assert.deepEqual(filtersOf("who=Doe, Jane, order=7"), { "metadata.who": "Doe, Jane", "metadata.order": "7" });
  assert.deepEqual(filtersOf('query="a=1,b=2"'), { "metadata.query": "a=1,b=2" });
});
