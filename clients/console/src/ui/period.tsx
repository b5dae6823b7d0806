import { localPeriod } from "../format";
import { setQuery, useQuery } from "../router";

/** The days that the address names, as the API wants them, and the fields that choose them. */
export function usePeriod() {
  const days = { from: useQuery("from"), to: useQuery("to") };
  const field = (name: "from" | "to", label: string) => (
    <label class="row muted dated">
      {label}
      <input
        type="date"
        defaultValue={days[name]}
        onChange={(event) => setQuery({ [name]: event.currentTarget.value })}
      />
    </label>
  );
  return [
    localPeriod(days.from, days.to),
    <>
      {field("from", "From")}
      {field("to", "To")}
    </>,
  ] as const;
}
