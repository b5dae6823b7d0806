import { type ComponentChildren, createContext, type InputHTMLAttributes } from "preact";
import { useContext, useId, useState } from "preact/hooks";

import { faultsOf } from "../faults";
import { reloadAll } from "../loading";
import { type Parent, Problem } from "./basics";
import { toast } from "./buttons";

/** What a form holds, as the API wants it. */
export class Values {
  constructor(readonly data: FormData) {}

  /** Exactly as typed, for passwords. */
  raw = (name: string) => String(this.data.get(name) ?? "");
  text = (name: string) => this.raw(name).trim();
  optional = (name: string) => this.text(name) || undefined;
  number = (name: string) => (this.text(name) ? Number(this.text(name)) : undefined);
  has = (name: string) => this.data.has(name);
  all = <T extends string>(name: string) => this.data.getAll(name) as T[];
  /** Separated by commas, spaces or line breaks. */
  list = (name: string) =>
    this.text(name)
      .split(/[\s,]+/)
      .filter(Boolean);
  /** One to a line. A comma separates only before a space, since inside a name it is a slip for a dot. */
  lines = (name: string) =>
    this.text(name)
      .split(/\n|,(?=\s|$)/)
      .map((line) => line.trim())
      .filter(Boolean);
}

export interface FormProps extends Parent {
  submit: string;
  run: (values: Values) => Promise<unknown>;
  done?: string;
  danger?: boolean;
  cancel?: () => void;
}

/** What is wrong with each field, by its name. */
const FieldFaults = createContext<Record<string, string>>({});

/** A field is named as the API names it, or by a part of that path. Undefined unless every fault has one. */
function placeFaults(error: unknown, form: HTMLFormElement): Record<string, string> | undefined {
  const placed: Record<string, string> = {};
  for (const { path, message } of faultsOf(error)) {
    const names = [path.join("."), ...[...path].reverse()];
    const name = names.find((name) => name && form.querySelector(`[data-field="${CSS.escape(name)}"]`));
    if (!name) return;
    placed[name] = `${placed[name] ?? ""} ${message}`.trim();
  }
  const fields = Object.keys(placed).map((name) => form.querySelector<HTMLElement>(`[name="${CSS.escape(name)}"]`));
  for (const field of fields) field?.closest("details")?.setAttribute("open", "");
  fields[0]?.focus();
  return fields.length ? placed : undefined;
}

function FieldFault({ name, id }: { name: string; id?: string }) {
  const fault = useContext(FieldFaults)[name];
  return fault ? (
    <small id={id} class="fault" role="alert">
      {fault}
    </small>
  ) : null;
}

export function Form({ submit, run, done, danger, cancel, children }: FormProps) {
  const [state, setState] = useState<{ busy?: boolean; error?: unknown; faults?: Record<string, string> }>({});
  async function send(event: Event) {
    event.preventDefault();
    if (state.busy) return;
    const form = event.target as HTMLFormElement;
    setState({ busy: true });
    try {
      await run(new Values(new FormData(form)));
      setState({});
      if (done) toast(done);
      reloadAll();
    } catch (error) {
      const faults = placeFaults(error, form);
      setState(faults ? { faults } : { error });
      if (!faults) reloadAll(); // What refused it may be a change that the page does not show yet.
    }
  }
  return (
    <form class="form" onSubmit={send}>
      <FieldFaults.Provider value={state.faults ?? {}}>{children}</FieldFaults.Provider>
      {state.error !== undefined && <Problem error={state.error} />}
      <footer>
        {cancel && (
          <button type="button" class="button" onClick={cancel}>
            Cancel
          </button>
        )}
        <button class={`button ${danger ? "danger solid" : "primary"}`} aria-busy={state.busy}>
          {submit}
        </button>
      </footer>
    </form>
  );
}

interface Labelled {
  label: string;
  name: string;
  hint?: string;
  initial?: string | number | null;
}

type Attributes = { id: string; name: string; "aria-describedby"?: string; "aria-invalid": boolean };

function Labelling({
  label,
  name,
  hint,
  children,
}: Labelled & { children: (attributes: Attributes) => ComponentChildren }) {
  const id = useId();
  const faulty = name in useContext(FieldFaults);
  return (
    <div class="field" data-field={name}>
      <label for={id}>{label}</label>
      {children({
        id,
        name,
        "aria-describedby": faulty ? `${id}-fault` : hint && `${id}-hint`,
        "aria-invalid": faulty,
      })}
      <FieldFault name={name} id={`${id}-fault`} />
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

type InputProps = Pick<
  InputHTMLAttributes,
  "required" | "placeholder" | "autocomplete" | "minLength" | "min" | "step" | "accept" | "readOnly"
> & {
  type?: "text" | "email" | "password" | "number" | "file" | "date";
};

export function Field({ label, name, hint, initial, ...input }: Labelled & InputProps) {
  return (
    <Labelling {...{ label, name, hint }}>
      {(attributes) => (
        <input
          autocomplete="off"
          autocapitalize="off"
          {...attributes}
          {...(input as object)}
          defaultValue={initial?.toString()}
        />
      )}
    </Labelling>
  );
}

export function TextArea({ placeholder, rows = 2, ...field }: Labelled & { placeholder?: string; rows?: number }) {
  return (
    <Labelling {...field}>
      {(attributes) => (
        <textarea
          {...attributes}
          rows={rows}
          spellcheck={false}
          placeholder={placeholder}
          defaultValue={field.initial?.toString()}
        />
      )}
    </Labelling>
  );
}

export function Select({ options, ...field }: Labelled & { options: Record<string, string> }) {
  const [value, setValue] = useState(field.initial ?? Object.keys(options)[0]);
  return (
    <Labelling {...field}>
      {(attributes) => (
        <select {...attributes} value={value} onChange={(event) => setValue(event.currentTarget.value)}>
          {Object.entries(options).map(([option, text]) => (
            <option value={option}>{text}</option>
          ))}
        </select>
      )}
    </Labelling>
  );
}

export function Checkbox({ label, name, hint, value, on }: Labelled & { value?: string; on?: boolean }) {
  return (
    <label class="check">
      <input type="checkbox" name={name} value={value ?? "on"} defaultChecked={on} />
      <span>
        {label}
        {hint && <small>{hint}</small>}
      </span>
    </label>
  );
}

export function Checkboxes({
  label,
  name,
  options,
  on,
}: Labelled & { options: readonly string[]; on: readonly string[] }) {
  return (
    <fieldset data-field={name}>
      <legend>{label}</legend>
      <div class="pair tight">
        {options.map((option) => (
          <Checkbox name={name} label={option} value={option} on={on.includes(option)} />
        ))}
      </div>
      <FieldFault name={name} />
    </fieldset>
  );
}
