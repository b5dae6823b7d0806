/** The little of Node that `node.ts` uses. All of its types would let browser code use them too. */

declare module "node:fs" {
  export function existsSync(path: string): boolean;
  export function readFileSync(path: string, encoding: "utf8"): string;
}

declare module "node:os" {
  export function homedir(): string;
  export function platform(): string;
}
