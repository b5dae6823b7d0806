/** The API's complaints about a request, each with its field and in a person's words. */

import { CellwrightError } from "cellwright";

export interface Fault {
  /** Such as ["policy", "allow_domains"]. Empty for the request as a whole. */
  path: string[];
  message: string;
}

const FIELD = String.raw`[a-z_]+(?:\.[^\s:;]+)*`;
const WORDINGS: [RegExp, string][] = [
  [/^(List|Dictionary) should have at least 1 item.*/, "Give at least one"],
  [/^(?:List|Dictionary) should have at most (\d+) items?.*/, "Give no more than $1"],
  [/^(String should have at least 1 character|Field required)$/, "Fill this in"],
  [/^String should have at least (\d+) characters/, "Use at least $1 characters"],
  [/^String should have at most (\d+) characters?/, "Use no more than $1 characters"],
  [/^String should match pattern .*\{32\}.*/, "This is not a whole id. Copy it again"],
  [/^String should match pattern.*/, "This has characters that are not allowed here, or is too long"],
  [/^Input should be greater than or equal to (.+)/, "Enter $1 or more"],
  [/^Input should be less than or equal to (.+)/, "Enter $1 or less"],
  [/^Input should be a valid (integer|number).*/, "Enter a whole number"],
  [/^Input should be a valid.*/, "This is not the kind of value that goes here"],
  [/^Input should be (.+)/, "Choose $1"],
  [/^not an origin, such as (.+)/, "Give a site's address, such as $1"],
  [/^not (an? .+)/, "This is not $1"],
];

function plain(message: string): string {
  const wording = WORDINGS.find(([pattern]) => pattern.test(message));
  const text = wording ? message.replace(...wording) : message;
  return text.replace(/^[a-z]/, (first) => first.toUpperCase()).replace(/(?<![.?!])$/, ".");
}

export function faultsOf(error: unknown): Fault[] {
  if (!(error instanceof CellwrightError)) return [];
  if (error.code !== "invalid_request") return [{ path: [], message: error.detail }];
  return error.detail.split(new RegExp(`; (?=${FIELD}: )`)).map((fault) => {
    const [, field = "", message = fault] = new RegExp(`^(${FIELD}): (.*)`, "s").exec(fault) ?? [];
    const parts = field.split(".");
    const entry = Number(parts.find((part) => /^\d+$/.test(part)));
    const path = parts.filter((part) => /^[a-z_]/i.test(part));
    return { path, message: entry > 0 ? `Entry ${entry + 1}: ${plain(message)}` : plain(message) };
  });
}
