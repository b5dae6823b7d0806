/** Runs in the isolated world of every document, before its scripts, so that it hears of each edit, whoever makes it. */

import { reportTyping } from "./model/passwords";
import { followTouches } from "./model/touches";

addEventListener("input", (event) => reportTyping(event.composedPath()[0]), true);
followTouches();
