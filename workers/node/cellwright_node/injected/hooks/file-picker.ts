/** The browser cannot be given files for `showOpenFilePicker`, so during an upload a file input stands in for it. */

import { hear } from "../model/channel";
import { apply, wrap } from "./wrap";

const OPENS_WITHIN_MS = 3000;

function handleOf(file: File) {
  const granted = async () => "granted";
  return {
    kind: "file",
    name: file.name,
    getFile: async () => file,
    queryPermission: granted,
    requestPermission: granted,
  };
}

export function serveFilePicker(): void {
  let until = 0;
  hear("chooser", () => (until = performance.now() + OPENS_WITHIN_MS));
  wrap(window, "showOpenFilePicker", (original, self, args) => {
    if (performance.now() > until) return apply(original, self, args);
    const input = Object.assign(document.createElement("input"), { type: "file", multiple: !!args[0]?.multiple });
    const chosen = new Promise((resolve) => (input.onchange = () => resolve([...input.files!].map(handleOf))));
    input.click();
    return chosen;
  });
}
