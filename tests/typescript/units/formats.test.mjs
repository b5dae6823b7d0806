import assert from "node:assert/strict";
import test from "node:test";

import { meansTheSame } from "../../../workers/node/cellwright_node/injected/input/formats";

test("an amount is the same in any locale's format, and no other amount is", () => {
  let seed = 1;
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  for (let n = 0; n < 500; n++) {
    const amount = Math.round((random() - 0.3) * 10 ** (3 + (n % 7))) / 100 || 1;
    for (const locale of ["en-US", "de-DE", "fr-FR", "de-CH", "en-IN"]) {
      const shown = (value) => new Intl.NumberFormat(locale, { style: "currency", currency: "EUR" }).format(value);
      assert.ok(meansTheSame(shown(amount), String(amount), ""), shown(amount));
      for (const other of [-amount, amount * 10, amount * 100]) assert.ok(!meansTheSame(shown(other), String(amount), ""), shown(other));
    }
  }
});

test("a mask may add signs, but the old text may not stay", () => {
  assert.ok(meansTheSame("+1 (555) 123-4567", "5551234567", ""));
  assert.ok(meansTheSame("4242 4242 4242 4242", "4242424242424242", ""));
  assert.ok(meansTheSame("01.02.2030", "01022030", ""));
  assert.ok(!meansTheSame("OsloLima", "Lima", "Oslo"));
});
