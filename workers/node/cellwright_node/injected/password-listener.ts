/** Runs in the isolated world of every document, before its scripts, so that it hears of a password whoever types it. */

import { reportTyping } from "./model/passwords";

addEventListener("input", (event) => reportTyping(event.composedPath()[0]), true);
