/** A handle on one session. */

import { REF_PATTERN } from "./constants.js";
import { ActionError, ConflictError } from "./errors.js";
import { follow, type FollowOptions } from "./events.js";
import { helpAnswer, nextHandoff, sendBatch, untilHandedBack } from "./handoffs.js";
import { bytesOf, type Waiting } from "./resource.js";
import type { Transport } from "./transport.js";
import type { Action, Query, Schemas, SessionInfo, Step, StepOptions } from "./types.js";

/** A ref such as "e3", a CSS selector, a role and name, or a point in the viewport. */
export type Where = string | Schemas["NamedTarget"] | { x: number; y: number };

const PATH = "/v1/sessions/{session_id}";

type Fields<Name extends keyof Schemas, Keys extends keyof Schemas[Name]> = Pick<Schemas[Name], Keys> & StepOptions;
type Reading<Name extends string> = Query<"get", `${typeof PATH}/${Name}`>;

type Extracting = Fields<"ExtractData", "rows" | "fields" | "max_rows" | "cursor"> & { next?: Where };

export interface Extraction {
  text?: string;
  rows?: Record<string, string>[];
  complete?: boolean;
  /** Why it is not complete. */
  reason?: string;
  cursor?: string;
}

function target(where?: Where): Schemas["Target"] {
  if (typeof where !== "string") return where && "role" in where ? { target: where } : (where ?? {});
  const number = new RegExp(REF_PATTERN, "i").exec(where.trim())?.[1];
  return number ? { ref: `e${number}` } : { selector: where };
}

/** `await using` closes it, once no person holds it. A single action throws `ActionError` if it fails. */
export class Session {
  readonly #api: Transport;
  readonly #at: { session_id: string };
  #info?: SessionInfo;
  /** How long an action waits for a person to hand back. */
  handoffWaitMs = Infinity;

  constructor(
    api: Transport,
    readonly id: string,
    info?: SessionInfo,
  ) {
    this.#api = api;
    this.#at = { session_id: id };
    this.#info = info;
  }

  /** The session as it was last read. `refresh` reads it again. */
  get info(): SessionInfo {
    if (!this.#info) throw new Error("This session has not been read yet. Call refresh() first.");
    return this.#info;
  }

  /** For Playwright's `connectOverCDP` and Puppeteer's `connect`. Throws the reason if the session has none. */
  get cdpUrl(): string {
    return this.info.cdp_url ?? this.#refuseRawAccess();
  }

  /** For Selenium's `usingServer`. Throws the reason if the session has none. */
  get webdriverUrl(): string {
    return this.info.webdriver_url ?? this.#refuseRawAccess();
  }

  #refuseRawAccess(): never {
    const { cdp_refusal, status } = this.info;
    const reason =
      status === "running" || status === "sleeping" ? "This key lacks sessions:cdp." : "This session has ended.";
    throw new ConflictError("cdp_not_allowed", cdp_refusal ?? reason, 409);
  }

  get liveUrl(): string | null {
    return this.info.live_url;
  }

  async refresh(): Promise<SessionInfo> {
    return (this.#info = await this.#api.get(PATH, this.#at));
  }

  async close(): Promise<SessionInfo> {
    return (this.#info = await this.#api.delete(PATH, this.#at));
  }

  /** Saves the session and frees its browser. The next action or read wakes it, with its pages loaded again. */
  async sleep(): Promise<SessionInfo> {
    return (this.#info = await this.#api.post(`${PATH}/sleep`, this.#at));
  }

  /** Wakes it ahead of its next use. */
  async wake(): Promise<SessionInfo> {
    return (this.#info = await this.#api.post(`${PATH}/wake`, this.#at));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await untilHandedBack(this.#api, this.id, this.handoffWaitMs);
    await this.close();
  }

  /** Runs a batch, which stops at its first failure. It does not throw for that: look at `ok`. */
  act(actions: Action[], options?: StepOptions): Promise<Step> {
    return sendBatch(this.#api, this.id, { actions, ...options }, this.handoffWaitMs);
  }

  navigate(url: string, options?: StepOptions) {
    return this.#one({ type: "navigate", url }, options);
  }

  back(options?: StepOptions) {
    return this.#one({ type: "back" }, options);
  }

  forward(options?: StepOptions) {
    return this.#one({ type: "forward" }, options);
  }

  reload(options?: StepOptions) {
    return this.#one({ type: "reload" }, options);
  }

  click(
    where: Where,
    { button, count, modifiers, ...options }: Fields<"Click", "button" | "count" | "modifiers"> = {},
  ) {
    return this.#one({ type: "click", ...target(where), button, count, modifiers }, options);
  }

  hover(where: Where, options?: StepOptions) {
    return this.#one({ type: "hover", ...target(where) }, options);
  }

  /** Replaces what the field holds. */
  fill(where: Where, text: string, options?: StepOptions) {
    return this.#one({ type: "fill", ...target(where), text }, options);
  }

  /** Types key by key, into `where` or whatever has the focus. */
  type(text: string, where?: Where, options?: StepOptions) {
    return this.#one({ type: "type", ...target(where), text }, options);
  }

  /** Enters the text as it is, at the caret, with no keys. */
  insertText(text: string, where?: Where, options?: StepOptions) {
    return this.#one({ type: "insert_text", ...target(where), text }, options);
  }

  /** What the session's clipboard holds, after setting it to `text` if that is given. */
  async clipboard(text?: string): Promise<string> {
    const step = await this.#one({ type: "clipboard", text }, { snapshot: "none" });
    return text ?? (step.results[0]!.value as { text: string }).text;
  }

  /** Answers the page's HTTP Basic or Digest challenge from the vault. */
  authenticate(credential: string, options?: StepOptions) {
    return this.#one({ type: "authenticate", credential }, options);
  }

  press(key: string, where?: Where, options?: StepOptions) {
    return this.#one({ type: "press", ...target(where), key }, options);
  }

  /** Chooses options by label or by value. */
  select(where: Where, choices: string | string[], options?: StepOptions) {
    return this.#one({ type: "select", ...target(where), options: [choices].flat() }, options);
  }

  check(where: Where, checked = true, options?: StepOptions) {
    return this.#one({ type: "check", ...target(where), checked }, options);
  }

  scroll({ dx, dy, ...options }: Fields<"Scroll", "dx" | "dy">, where?: Where) {
    return this.#one({ type: "scroll", ...target(where), dx, dy }, options);
  }

  drag(from: Where, to: Where, options?: StepOptions) {
    return this.#one({ type: "drag", from: target(from), to: target(to) }, options);
  }

  /** Gives files from `addFile` to an input, a button that opens a chooser, or a drop zone. */
  upload(where: Where, files: { id: string }[], options?: StepOptions) {
    return this.#one({ type: "upload", ...target(where), files: files.map((file) => file.id) }, options);
  }

  /** Waits for one condition. */
  wait(condition: Omit<Schemas["Wait"], "type">, options?: StepOptions) {
    return this.#one({ type: "wait", ...condition }, options);
  }

  async evaluate<T = unknown>(expression: string, options?: StepOptions): Promise<T> {
    const step = await this.#one({ type: "evaluate", expression }, { snapshot: "none", ...options });
    return step.results[0]!.value as T;
  }

  /** An element's `text`, or a list's `rows` and whether they are `complete`. It runs no script of yours. */
  async extract(where?: Where, given: Extracting = {}): Promise<Extraction> {
    const { rows, fields, next, max_rows, cursor, ...options } = given;
    const wanted = { rows, fields, max_rows, cursor, next: next ? target(next) : undefined };
    const patient = { snapshot: "none" as const, timeout_ms: 110_000, ...options };
    const step = await this.#one({ type: "extract", ...target(where), ...wanted }, patient);
    return step.results[0]!.value as Extraction;
  }

  answerDialog(accept = true, text?: string, options?: StepOptions) {
    return this.#one({ type: "dialog", accept, text }, options);
  }

  newTab(url?: string, options?: StepOptions) {
    return this.#one({ type: "new_tab", url }, options);
  }

  switchTab(tab: string) {
    return this.#one({ type: "switch_tab", tab });
  }

  closeTab(tab?: string) {
    return this.#one({ type: "close_tab", tab });
  }

  setViewport(width: number, height: number, options?: StepOptions) {
    return this.#one({ type: "set_viewport", width, height }, options);
  }

  /** Fills in a value from the vault, which the caller never sees. */
  fillCredential(where: Where, credential: string, field: string, options?: StepOptions) {
    return this.#one({ type: "fill_credential", ...target(where), credential, field }, options);
  }

  snapshot(query?: Reading<"snapshot">) {
    return this.#api.get(`${PATH}/snapshot`, { ...this.#at, query });
  }

  content(query?: Reading<"content">) {
    return this.#api.get(`${PATH}/content`, { ...this.#at, query });
  }

  screenshot(query?: Reading<"screenshot">) {
    return this.#bytes("screenshot", query);
  }

  pdf(query?: Reading<"pdf">) {
    return this.#bytes("pdf", query);
  }

  console(query?: Reading<"console">) {
    return this.#api.list(`${PATH}/console`, { ...this.#at, query });
  }

  network(query?: Reading<"network">) {
    return this.#api.list(`${PATH}/network`, { ...this.#at, query });
  }

  /** Of a request that `network` lists. */
  responseBody(request_id: number, query?: Reading<"network/{request_id}/body">) {
    return this.#api.get(`${PATH}/network/{request_id}/body`, { ...this.#at, request_id, query });
  }

  /** Its uploads and downloads, oldest first. */
  async files() {
    return (await this.#api.get(`${PATH}/files`, this.#at)).data;
  }

  async addFile(name: string, content: Blob | Uint8Array | string): Promise<Schemas["File"]> {
    const body = new FormData();
    body.set("file", new Blob([content as BlobPart]), name);
    return (await this.#api.send("post", `${PATH}/files`, { ...this.#at, body })).json();
  }

  /** Read the response whole, or stream its `body`. */
  download(file: { id: string }): Promise<Response> {
    return this.#api.send("get", `${PATH}/files/{file_id}`, { ...this.#at, file_id: file.id });
  }

  /** Every event so far, and then each as it happens. */
  events(options: FollowOptions = {}) {
    return follow(this.#api, this.id, options);
  }

  steps() {
    return this.#api.list(`${PATH}/steps`, this.#at);
  }

  /** A new session with the cookies, storage and tabs that this one had after step `seq`. */
  async fork(body?: Schemas["ForkOptions"]): Promise<Session> {
    return this.#handle(await this.#api.post(`${PATH}/fork`, { ...this.#at, body }));
  }

  /** A new session that goes on from where this one ended. */
  async resume(body?: Schemas["ForkOptions"]): Promise<Session> {
    return this.#handle(await this.#api.post(`${PATH}/resume`, { ...this.#at, body }));
  }

  /** A page for someone with no account. With `control` they can take over. */
  createLiveLink(body?: Schemas["LinkOptions"]) {
    return this.#api.post(`${PATH}/live`, { ...this.#at, body });
  }

  revokeLiveLink(link: { id: string }) {
    return this.#api.delete(`${PATH}/live/{link_id}`, { ...this.#at, link_id: link.id });
  }

  /** The next hand-off to end, by this link or any other way. Null if the link lapses first. */
  waitForHandoff(link: { id: string }, signal?: AbortSignal): Promise<Schemas["Handoff"] | null> {
    return nextHandoff(this.#api, this.id, link.id, signal);
  }

  /** Asks a person, and waits for the answer. Its `status` is `done` if they helped, and `pending` on timeout. */
  async askForHelp(message: string, { expires_in_s, ...waiting }: Waiting & { expires_in_s?: number } = {}) {
    const request = await this.#api.post(`${PATH}/help`, { ...this.#at, body: { message, expires_in_s } });
    return this.waitForHelp(request, waiting);
  }

  waitForHelp(request: { id: string }, waiting: Waiting = {}) {
    return helpAnswer(this.#api, this.id, request.id, waiting);
  }

  #handle(info: SessionInfo): Session {
    return new Session(this.#api, info.id, info);
  }

  async #one(action: Action, options?: StepOptions): Promise<Step> {
    const step = await this.act([action], options);
    if (!step.ok) throw new ActionError(step);
    return step;
  }

  #bytes(name: string, query?: object): Promise<Uint8Array> {
    return bytesOf(this.#api.send("get", `${PATH}/${name}`, { ...this.#at, query }));
  }
}
