/** Runs in the page's own world, before its scripts, to see what the isolated world cannot. */

import { hear, keepHearing, tell } from "./model/channel";
import { trackCauses } from "./hooks/causes";
import { serveClipboard } from "./hooks/clipboard";
import { serveEditors } from "./hooks/editors";
import { serveFilePicker } from "./hooks/file-picker";
import { trackHandlers } from "./hooks/handlers";

// A node that has restarted runs this again.
if (!tell("present")) {
  hear("present", () => {});
  keepHearing();
  trackHandlers();
  trackCauses();
  serveEditors();
  serveClipboard();
  serveFilePicker();
}
