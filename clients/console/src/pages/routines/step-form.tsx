/** The dialogs that edit a step and add one. */

import { useState } from "preact/hooks";

import { words } from "../../format";
import { Choice } from "../../ui/choice";
import { ask } from "../../ui/dialogs";
import { Checkbox, Field, Select, TextArea, type Values } from "../../ui/forms";
import { type Check, describeCheck, type Step } from "./steps";

const PLACES = ["row", "form", "heading"] as const;
const HEALING = {
  safe: "Only on evidence that it is the same control",
  never: "Never",
  loose: "Also if its words or its heading have changed",
};
const NEW_CHECKS = { "": "None", text: "Text on the page", heading: "Heading", message: "Message", page: "Address" };
const NEW_STEPS = {
  click: "Click",
  fill: "Fill",
  navigate: "Open",
  extract: "Read",
  assert: "Assert",
  if: "If",
  for_each: "For each",
};

const editable = ({ action }: Step) =>
  Object.entries(action).filter(
    ([name, value]) => !["type", "button"].includes(name) && (typeof value === "string" || name === "options"),
  );

function editedTarget({ target }: Step, { text }: Values): Step["target"] {
  if (!target) return target;
  const context = Object.fromEntries(PLACES.map((place) => [place, text(place)]));
  const [role, name] = [text("role"), text("name")];
  const same = role === target.role && name === target.name && text("row") === target.context?.row;
  // What was recorded of one element says nothing of another.
  if (!same) return { ...target, role, name, context, evidence: null };
  const isDropped = (words: string) =>
    PLACES.some((place) => words === target.context?.[place] && words !== text(place));
  const evidence = target.evidence && {
    ...target.evidence,
    title: isDropped(target.evidence.title ?? "") ? "" : target.evidence.title,
    groups: target.evidence.groups?.filter((group) => !isDropped(group)),
  };
  return { ...target, context, evidence };
}

function editedChecks({ checks = [] }: Step, { has, text }: Values): Check[] {
  const withWords = (check: Check, said: string) =>
    said ? { ...check, [check.kind === "page" ? "url" : "text"]: said } : check;
  const kept = checks.flatMap((check, at) => (has(`keep.${at}`) ? [withWords(check, text(`check.${at}`))] : []));
  const kind = text("new_kind") as Check["kind"] | "";
  return kind ? [...kept, withWords({ kind }, text("new_check"))] : kept;
}

export function editStep(step: Step, number: number, save: (step: Step) => Promise<unknown>): void {
  const { target, action } = step;
  function run(values: Values) {
    const fields = editable(step).map(([name]) => {
      const value = values.raw(`action.${name}`).replaceAll("\r\n", "\n");
      return [name, name === "options" ? value.split("\n").filter(Boolean) : value];
    });
    return save({
      ...step,
      action: { ...action, ...Object.fromEntries(fields) },
      target: editedTarget(step, values),
      checks: editedChecks(step, values),
      optional: values.has("optional"),
      output: values.optional("output"),
      heal: (values.optional("heal") ?? step.heal) as Step["heal"],
    });
  }
  ask(
    `Step ${number}: ${words(action.type as string)}`,
    { submit: "Save step", run },
    <>
      {editable(step).map(([name, value]) => (
        <TextArea label={words(name)} name={`action.${name}`} initial={[value].flat().join("\n")} rows={1} />
      ))}
      {target && (
        <fieldset>
          <legend>Target</legend>
          <div class="pair">
            <Field label="Role" name="role" initial={target.role} required />
            <Field label="Name" name="name" initial={target.name} />
            {PLACES.map((place) => (
              <Field label={words(place)} name={place} initial={target.context?.[place]} />
            ))}
            <Select label="Heal" name="heal" options={HEALING} initial={step.heal} />
          </div>
        </fieldset>
      )}
      {action.type !== "for_each" && (
        <fieldset>
          <legend>Checks</legend>
          {step.checks?.map((check, at) => (
            <div class="pair">
              <Checkbox label={`Check that ${describeCheck(check)}`} name={`keep.${at}`} on />
              {(check.text || check.url) && (
                <Field label={`Pattern of check ${at + 1}`} name={`check.${at}`} initial={check.text ?? check.url} />
              )}
            </div>
          ))}
          <div class="pair">
            <Select label="Another check" name="new_kind" options={NEW_CHECKS} />
            <Field label="Its pattern" name="new_check" hint="# is any number or date, and * any words." />
          </div>
        </fieldset>
      )}
      {["extract", "evaluate"].includes(action.type as string) && (
        <Field label="Return it as" name="output" initial={step.output} />
      )}
      <Checkbox label="Skip this step if its target is not there" name="optional" on={step.optional} />
    </>,
  );
}

function NewStepFields() {
  const [type, setType] = useState<keyof typeof NEW_STEPS>("assert");
  return (
    <>
      <Choice label="Kind of step" options={NEW_STEPS} value={type} onChange={setType} />
      <input type="hidden" name="type" value={type} />
      <div class="pair" key={type}>
        {["click", "fill"].includes(type) && (
          <>
            <Field label="Role" name="role" initial={type === "click" ? "button" : "textbox"} required />
            <Field label="Name" name="name" required />
          </>
        )}
        {type === "fill" && <Field label="Text" name="text" hint="It may hold {{parameters}}." />}
        {type === "navigate" && <Field label="Address" name="url" required />}
        {type === "extract" && (
          <>
            <Field label="CSS selector" name="selector" required />
            <Field label="Return it as" name="output" required />
            <Checkbox label="As rows" name="rows" />
          </>
        )}
        {["assert", "if"].includes(type) && <Field label="Text on the page" name="text" required />}
        {type === "for_each" && (
          <>
            <Field label="List" name="items" hint="A new parameter, or rows that were read." required />
            <Field label="Name of each item" name="as" initial="item" required />
          </>
        )}
        {["if", "for_each"].includes(type) && (
          <Field label="How many of the next steps it holds" name="count" type="number" min={1} initial={1} required />
        )}
      </div>
    </>
  );
}

/** `rest` are the steps that come after the new one, some of which a new block takes in. */
export function addStep(rest: Step[], save: (steps: Step[]) => Promise<unknown>): void {
  function run({ text, raw, has, optional, number }: Values) {
    const fields = ["type", "text", "url", "selector", "items", "as"].filter(has).map((name) => [name, raw(name)]);
    const count = number("count") ?? 0;
    const step: Step = {
      action: { ...Object.fromEntries(fields), ...(has("rows") && { rows: true }) },
      target: has("role") ? { role: text("role"), name: text("name") } : undefined,
      output: optional("output"),
      steps: rest.slice(0, count),
    };
    return save([step, ...rest.slice(count)]);
  }
  ask("Add a step", { submit: "Add step", run }, <NewStepFields />);
}
