/** Readability, for `read/article.ts`. It is loaded only into the pages whose main content is asked for. */

import { Readability } from "@mozilla/readability";

Object.assign(globalThis, { Readability });
