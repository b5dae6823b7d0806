/// <reference lib="esnext.disposable" preserve="true" />

export { Cellwright, type Scraped, type SessionFilter, type Sessions } from "./client.js";
export { ACTION_DETAILS } from "./constants.js";
export {
  ActionError,
  AuthenticationError,
  CellwrightError,
  ConflictError,
  ForbiddenError,
  InvalidRequestError,
  LimitError,
  NotFoundError,
  SessionClosedError,
  UnavailableError,
  UnreachableError,
} from "./errors.js";
export type { FollowOptions } from "./events.js";
export type { Waiting } from "./resource.js";
export { Session, type Where } from "./session.js";
export type { ToolResult } from "./tool-messages.js";
export type { Toolbox, ToolDefinition, ToolOptions } from "./tools.js";
export type { ClientOptions } from "./transport.js";
export type * from "./types.js";
