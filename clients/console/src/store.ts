import { useLayoutEffect, useState } from "preact/hooks";

/** A value outside the tree. A component that calls `use` renders again when it is set. */
export class Store<T> {
  readonly #listeners = new Set<(value: T) => void>();

  constructor(public value: T) {}

  set(value: T): void {
    this.value = value;
    for (const listener of this.#listeners) listener(value);
  }

  use(): T {
    const [, show] = useState(this.value);
    useLayoutEffect(() => {
      show(this.value);
      this.#listeners.add(show);
      return () => void this.#listeners.delete(show);
    }, []);
    return this.value;
  }
}
