/** A routine's steps as a list, to read and to edit. They are numbered from 1, with each block before its own. */

import type { Schemas } from "cellwright";
import { ArrowDown, ArrowUp, Pencil, Plus, Trash2 } from "lucide-preact";
import { useState } from "preact/hooks";

import { fileUrl } from "../../account";
import { Button } from "../../ui/buttons";
import { describeAction } from "../session/describe";
import { addStep, editStep } from "./step-form";

export type Step = Schemas["RoutineStep"];
export type Check = Schemas["StepCheck"];

const PLAIN_CHECKS: Record<string, string> = {
  load: "the page loads anew",
  download: "a download begins",
  no_error: "no new error is shown",
};

const sizeOf = (steps: Step[] = []): number => steps.reduce((sum, step) => sum + 1 + sizeOf(step.steps), 0);

export function describeCheck({ kind, text, url, status, target, gone }: Check): string {
  if (kind === "page") {
    return `the page is ${gone ? "not " : ""}${[url && `at ${url}`, status && `of status ${status}`].filter(Boolean).join(", ")}`;
  }
  const subject = target ? `${target.role} “${target.name}”` : `${kind} “${text}”`;
  return PLAIN_CHECKS[kind] ?? `the ${subject} is ${gone ? "gone" : "shown"}`;
}

function describeStep({ action, target }: Step) {
  if (action.type === "for_each") return { title: `For each ${action.as ?? "item"} in ${action.items}`, detail: "" };
  const name = target?.name || target?.evidence?.label || target?.evidence?.name || target?.evidence?.id;
  const described = describeAction(action, target && { ...target, name });
  if (!["if", "assert"].includes(action.type as string)) return described;
  const parts = [action.text && `“${action.text}” is shown`, action.text_gone && `“${action.text_gone}” is gone`];
  return { title: described.title, detail: [...parts, action.url].filter(Boolean).join(" · ") };
}

function Picture({ url, number }: { url: string; number: number }) {
  const [gone, setGone] = useState(false);
  const address = fileUrl(url);
  return gone ? null : (
    <a href={address} target="_blank" rel="noreferrer">
      <img src={address} alt={`The page after step ${number}`} loading="lazy" onError={() => setGone(true)} />
    </a>
  );
}

function Summary({ step }: { step: Step }) {
  const { title, detail } = describeStep(step);
  const { row, form, heading } = step.target?.context ?? {};
  const place = [row && `in the row “${row.slice(0, 60)}”`, form && `in “${form}”`, heading && `under “${heading}”`];
  const notes = [step.optional && "optional", step.output && `returns ${step.output}`];
  return (
    <div>
      {title}
      {notes.some(Boolean) && ` (${notes.filter(Boolean).join(", ")})`}
      <small>{[detail, ...place].filter(Boolean).join(" · ")}</small>
      {!!step.checks?.length && <small>Checks that {step.checks.map(describeCheck).join("; ")}</small>}
    </div>
  );
}

interface ListProps {
  steps: Step[];
  /** Saves these in place of `steps`. Without it, the list is only read. */
  save?: (steps: Step[]) => Promise<unknown>;
  first?: number;
}

export function StepList({ steps, save, first = 1 }: ListProps) {
  const splice = (at: number, count: number, ...others: Step[]) =>
    save!([...steps.slice(0, at), ...others, ...steps.slice(at + count)]);
  const tools = (step: Step, at: number, number: number) => (
    <span class="row">
      <Button
        kind="quiet"
        icon={Pencil}
        label={`Edit step ${number}`}
        run={() => editStep(step, number, (changed) => splice(at, 1, changed))}
      />
      <Button
        kind="quiet"
        icon={ArrowUp}
        label={`Move step ${number} up`}
        disabled={at === 0}
        run={() => splice(at - 1, 2, step, steps[at - 1]!)}
      />
      <Button
        kind="quiet"
        icon={ArrowDown}
        label={`Move step ${number} down`}
        disabled={at === steps.length - 1}
        run={() => splice(at, 2, steps[at + 1]!, step)}
      />
      <Button
        kind="quiet"
        icon={Plus}
        label={`Add a step after step ${number}`}
        run={() => addStep(steps.slice(at + 1), (rest) => splice(at + 1, steps.length, ...rest))}
      />
      <Button
        kind="quiet"
        icon={Trash2}
        label={`Remove step ${number}`}
        done="Saved as a new version. The earlier one is under Versions."
        run={() => splice(at, 1, ...(step.steps ?? []))}
      />
    </span>
  );
  return (
    <ol class="steps">
      {steps.map((step, at) => {
        const number = first + sizeOf(steps.slice(0, at));
        return (
          <li key={`${at} ${step.picture_url}`}>
            <div class="routine-step">
              <b>{number}</b>
              {step.picture_url && <Picture url={step.picture_url} number={number} />}
              <Summary step={step} />
              {save && tools(step, at, number)}
            </div>
            {!!step.steps?.length && (
              <StepList
                steps={step.steps}
                first={number + 1}
                save={save && ((inner) => splice(at, 1, ...(inner.length ? [{ ...step, steps: inner }] : [])))}
              />
            )}
          </li>
        );
      })}
    </ol>
  );
}
