import { useId } from "preact/hooks";

interface Props<T> {
  label: string;
  options: Record<T & string, string>;
  value: T;
  onChange: (value: T) => void;
  look?: "tabs" | "segments";
}

/** One choice of a few. They are radio buttons, which gives them the arrow keys. */
export function Choice<T extends string>({ label, options, value, onChange, look = "segments" }: Props<T>) {
  const name = useId();
  return (
    <div class={`choice ${look}`} role="radiogroup" aria-label={label}>
      {Object.entries<string>(options).map(([option, text]) => (
        <label key={option}>
          <input type="radio" name={name} checked={option === value} onChange={() => onChange(option as T)} />
          {text}
        </label>
      ))}
    </div>
  );
}
