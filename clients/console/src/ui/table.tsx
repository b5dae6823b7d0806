import type { ComponentChildren } from "preact";

import type { Pages } from "../loading";
import { Loaded } from "./basics";
import { Button } from "./buttons";

interface Props<T> {
  of: Pages<T>;
  /** By heading. The one named "Actions" is set at the right, without its heading. */
  columns: Record<string, (item: T) => ComponentChildren>;
  empty: ComponentChildren;
  isCurrent?: (item: T) => boolean;
}

/** On a phone each row becomes a small card. */
export function Table<T extends object>({ of, columns, empty, isCurrent }: Props<T>) {
  const cells = Object.entries(columns);
  const table = (items: T[]) => (
    <table>
      <thead>
        <tr>
          {cells.map(([name]) => (
            <th scope="col">
              <span class={name === "Actions" ? "unseen" : ""}>{name}</span>
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {items.map((item, index) => (
          <tr key={"id" in item ? item.id : index} aria-current={isCurrent?.(item)}>
            {cells.map(([name, show]) => (
              <td data-name={name}>
                <div>{show(item)}</div>
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
  return (
    <>
      <Loaded of={of}>{(items) => (items.length ? table(items) : empty)}</Loaded>
      {of.more && (
        <div class="more">
          <Button run={of.more}>Show more</Button>
        </div>
      )}
    </>
  );
}
