import { ERROR_NAMES } from "./constants.js";
import type { Step } from "./types.js";

export class CellwrightError extends Error {
  /**
   * @param code Stable, such as `not_found`.
   * @param detail What went wrong, and what to do.
   * @param retryAfter Seconds, if the server said when to try again.
   */
  constructor(
    readonly code: string,
    readonly detail: string,
    readonly status: number,
    readonly retryAfter?: number,
  ) {
    super(`${code}: ${detail}`);
    this.name = new.target.name;
  }
}

/** The request is malformed, or past a limit of size. */
export class InvalidRequestError extends CellwrightError {}
/** The key or ticket is missing, wrong, expired or revoked. */
export class AuthenticationError extends CellwrightError {}
/** A scope, a policy or a plan does not allow this. */
export class ForbiddenError extends CellwrightError {}
export class NotFoundError extends CellwrightError {}
/** The thing is in a state that does not allow this. */
export class ConflictError extends CellwrightError {}
export class SessionClosedError extends CellwrightError {}
/** The workspace is at a limit. */
export class LimitError extends CellwrightError {}
/** A part of the service is away or full. */
export class UnavailableError extends CellwrightError {}

/** No server answered. */
export class UnreachableError extends UnavailableError {
  constructor(url: string, cause: unknown) {
    super("unreachable", `${url} did not answer. Is the server running?`, 503);
    this.cause = cause;
  }
}

/** An action failed. `code` says how, and `step` holds the page as it is now. */
export class ActionError extends CellwrightError {
  constructor(readonly step: Step) {
    const failure = step.results.at(-1)!.error!;
    super(failure.code, failure.message, 200);
  }
}

const CLASSES = {
  InvalidRequestError,
  AuthenticationError,
  ForbiddenError,
  NotFoundError,
  ConflictError,
  SessionClosedError,
  LimitError,
  UnavailableError,
};

const classOf = (status: number) => CLASSES[ERROR_NAMES[`${status}` as keyof typeof ERROR_NAMES]] ?? CellwrightError;

/** The reply may also be a load balancer's own page. */
export async function errorFrom(response: Response): Promise<CellwrightError> {
  const { status, headers } = response;
  const wait = Number(headers.get("Retry-After")) || undefined;
  if (headers.get("Content-Type")?.startsWith("application/problem+json")) {
    const { code, detail } = await response.json();
    return new (classOf(status))(code, detail, status, wait);
  }
  const detail = `The server answered ${status}: ${(await response.text()).slice(0, 200)}`;
  if ([502, 503, 504].includes(status)) return new UnavailableError("unavailable", detail, 503, wait);
  return new (classOf(status))("http_error", detail, status, wait);
}
