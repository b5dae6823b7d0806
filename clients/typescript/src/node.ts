/** The entry point in Node, where a client also finds the server that `cellwright up` runs for this user. */

import { existsSync, readFileSync } from "node:fs";
import { homedir, platform } from "node:os";

import { Cellwright as Portable } from "./client.js";
import { environment, givenUrl, type ClientOptions } from "./transport.js";

export * from "./index.js";

function withSaved(options: ClientOptions): ClientOptions {
  const usual = `${homedir()}/${platform() === "darwin" ? "Library/Application Support" : ".config"}`;
  const file = `${environment.XDG_CONFIG_HOME?.trim() || usual}/cellwright/client.json`;
  const given = givenUrl(options.url);
  const apiKey = (options.apiKey ?? environment.CELLWRIGHT_API_KEY)?.trim();
  if ((given && apiKey) || !existsSync(file)) return options;
  const saved: { url: string; api_key: string } = JSON.parse(readFileSync(file, "utf8"));
  const url = given || saved.url;
  // The saved key goes to the saved server, and to no other.
  const isSaved = url.replace("//localhost:", "//127.0.0.1:") === saved.url;
  return { ...options, url, apiKey: apiKey || (isSaved ? saved.api_key : undefined) };
}

export class Cellwright extends Portable {
  constructor(options: ClientOptions = {}) {
    super(withSaved(options));
  }
}
