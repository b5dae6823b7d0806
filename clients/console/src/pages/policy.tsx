/** A policy as form fields. Sessions, keys and the workspace each take one. */

import type { Schemas } from "cellwright";

import { asText } from "../format";
import { Tags } from "../ui/basics";
import { Checkbox, Field, Select, TextArea, type Values } from "../ui/forms";

type Policy = Schemas["Policy"];

const APPROVALS = { none: "Never", destructive: "For actions that look destructive", all: "For every action" };
const LIMITS = {
  max_duration_s: "Longest session (seconds)",
  idle_timeout_s: "Idle timeout (seconds)",
  max_pages: "Most tabs",
  max_actions: "Most actions",
};

export function PolicyFields({ of = {} }: { of?: Policy }) {
  const closed = of.allow_domains?.length === 0;
  return (
    <div class="form">
      <Select label="Ask a person for approval" name="approvals" options={APPROVALS} initial={of.approvals} />
      <div class="pair">
        <TextArea
          label="Allowed domains"
          name="allow_domains"
          initial={of.allow_domains?.join("\n")}
          placeholder={closed ? "" : "*.example.com"}
          hint={closed ? "One to a line. No site is allowed now." : "One to a line. Empty allows every public site."}
        />
        <TextArea label="Blocked domains" name="block_domains" initial={of.block_domains?.join("\n")} />
      </div>
      {closed && (
        <Checkbox
          label="Allow no site while that list is empty"
          name="closed"
          hint="Clear this to allow every public site."
          on
        />
      )}
      <div class="pair">
        {Object.entries(LIMITS).map(([name, label]) => (
          <Field label={label} name={name} type="number" min={1} initial={of[name as keyof typeof LIMITS]} />
        ))}
      </div>
      <Checkbox label="Block trackers" name="block_trackers" on={of.block_trackers} />
    </div>
  );
}

/** What the form has no field for is kept from `before`. */
export function policyFrom(values: Values, before: Policy = {}): Policy {
  const allowed = values.lines("allow_domains");
  return {
    ...before,
    ...Object.fromEntries(Object.keys(LIMITS).map((name) => [name, values.number(name)])),
    approvals: values.text("approvals") as Policy["approvals"],
    allow_domains: allowed.length || values.has("closed") ? allowed : null,
    block_domains: values.lines("block_domains"),
    block_trackers: values.has("block_trackers"),
  };
}

export function PolicyTags({ of }: { of: Policy }) {
  const limits = Object.entries(of).filter(
    ([name, value]) => value && value !== "none" && (name === "allow_domains" || asText(value) !== "[]"),
  );
  return (
    <Tags of={limits.map(([name, value]) => `${name}: ${[value].flat().join(", ") || "no site"}`)} none="No limits" />
  );
}
