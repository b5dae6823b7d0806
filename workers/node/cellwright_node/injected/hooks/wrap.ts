/* eslint-disable @typescript-eslint/no-explicit-any -- these stand in for built-ins of every signature */
export type Callable = (...args: any[]) => any;
export type Trap = (original: Callable, self: any, args: any[]) => unknown;

export const apply = Reflect.apply;

/** A proxy keeps the built-in's name, length and source text, which libraries test for. */
export function wrap(owner: any, name: string, trap: Trap): void {
  if (typeof owner[name] === "function") owner[name] = new Proxy(owner[name], { apply: trap });
}
