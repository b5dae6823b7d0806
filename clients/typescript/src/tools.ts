/** Ready tools for a model, and the answers to its calls in the form that its vendor's API takes. */

import { ConflictError, InvalidRequestError, NotFoundError } from "./errors.js";
import type { Session } from "./session.js";
import {
  anthropicResult,
  chatResults,
  computerOutput,
  functionOutput,
  inWords,
  type ToolResult,
  type VendorItem,
} from "./tool-messages.js";
import { invalid, type Transport } from "./transport.js";
import type { Schemas } from "./types.js";

export type ToolDefinition = Schemas["ToolDefinition"];

export interface ToolOptions {
  /** The names of the tools to offer. Default: all of them, or with `computer` none. */
  only?: string[];
  /** Offers the vendor's computer tool, on this session. */
  computer?: Session;
}

const failure = (text: string): ToolResult => ({ text, images: [], is_error: true, opened: [] });
const SKIPPED = failure("Not run, since an earlier computer action in this turn failed.");

const strict = ({ name, description, strict_parameters: parameters }: ToolDefinition) => ({
  name,
  description,
  parameters,
  strict: true,
});

export async function loadTools(api: Transport, { only, computer }: ToolOptions): Promise<Toolbox> {
  const { data: known } = await api.get("/v1/tools");
  const all = known.map(({ name }) => name);
  const names = only ?? (computer ? [] : all);
  const unknown = names.find((name) => !all.includes(name));
  if (unknown !== undefined) throw invalid(`only: there is no tool "${unknown}". The tools are: ${all.join(", ")}.`);
  const definitions = known.filter(({ name }) => names.includes(name));
  return new Toolbox(api, definitions, computer);
}

/** `close`, or `await using`, closes the sessions that the model opened. */
export class Toolbox {
  readonly #api: Transport;
  readonly #computer?: Session;
  readonly #opened: string[] = [];

  constructor(
    api: Transport,
    readonly definitions: ToolDefinition[],
    computer?: Session,
  ) {
    this.#api = api;
    this.#computer = computer;
  }

  async close(): Promise<void> {
    for (let session_id; (session_id = this.#opened.pop());) {
      await this.#api.delete("/v1/sessions/{session_id}", { session_id }).catch((error) => {
        if (!(error instanceof NotFoundError)) throw error;
      });
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.close();
  }

  /** The `tools` of the Responses API, in strict mode. */
  openai(): VendorItem[] {
    const own = this.definitions.map((tool) => ({ type: "function", ...strict(tool) }));
    return this.#computer ? [...own, { type: "computer" }] : own;
  }

  /** The `tools` of the Chat Completions API, in strict mode. */
  chat(): VendorItem[] {
    return this.definitions.map((tool) => ({ type: "function", function: strict(tool) }));
  }

  /** The `tools` of the Messages API. */
  anthropic(): VendorItem[] {
    const own = this.definitions.map(({ name, description, parameters: input_schema }) => ({
      name,
      description,
      input_schema,
    }));
    return this.#computer ? [...own, { type: "computer_toolset_20260801" }] : own;
  }

  /** `input` may be JSON as the model wrote it. A mistake of the model's is a result with `is_error`. */
  async call(name: string, input?: unknown): Promise<ToolResult> {
    const names = this.definitions.map((tool) => tool.name);
    if (!names.includes(name)) return failure(`not_found: There is no such tool. Use one of: ${names.join(", ")}.`);
    const body = { name, arguments: typeof input === "string" ? input : JSON.stringify(input ?? {}) };
    const result = await this.#api.post("/v1/tools/call", { body });
    this.#opened.push(...result.opened);
    return result;
  }

  /**
   * Runs the calls in a response's `output`, and gives the next input. It is empty if there were none.
   * If OpenAI has raised a safety check on a computer call, nothing runs until a person has acknowledged it.
   */
  async answerOpenAI(output: readonly VendorItem[], { acknowledgeSafetyChecks = false } = {}): Promise<VendorItem[]> {
    const checks = output.flatMap((item) => item.pending_safety_checks ?? []);
    if (checks.length && !acknowledgeSafetyChecks) {
      const raised = checks.map(({ message, code }) => message ?? code).join(" ");
      const detail = `${raised} Nothing ran. If a person agrees, pass acknowledgeSafetyChecks.`;
      throw new ConflictError("safety_check", detail, 409);
    }
    const answers = [];
    const notes = [];
    for (const item of output) {
      if (item.type === "function_call") {
        answers.push(functionOutput(item, await this.call(item.name, item.arguments)));
      } else if (item.type === "computer_call") {
        const openai = item.actions?.length ? item.actions : item.action ? [item.action] : [];
        const [answer, ...failed] = computerOutput(item, await this.#operate({ openai }));
        answers.push(answer);
        notes.push(...failed);
      }
    }
    return [...answers, ...notes];
  }

  /** Runs the `tool_calls` of an assistant's message, and gives the messages that follow it. */
  async answerChat(message: VendorItem): Promise<VendorItem[]> {
    const results: [string, ToolResult][] = [];
    for (const { id, function: called } of message.tool_calls ?? []) {
      results.push([id, await this.call(called.name, called.arguments)]);
    }
    return chatResults(results);
  }

  /** Runs the `tool_use` blocks of a message's `content`, and gives the content of the user's next message. */
  async answerAnthropic(content: readonly VendorItem[]): Promise<VendorItem[]> {
    const answers = [];
    let hasFailed = false;
    for (const block of content.filter(({ type }) => type === "tool_use")) {
      if (this.#computer && (block.toolset_name ?? block.name) === "computer") {
        const result: ToolResult = hasFailed ? SKIPPED : await this.#useComputer(block);
        hasFailed = result.is_error;
        answers.push(anthropicResult(block, result));
      } else {
        answers.push(anthropicResult(block, await this.call(block.name, block.input)));
      }
    }
    return answers;
  }

  /** A member of the toolset is named for its action, and the model asks when it wants to look. */
  async #useComputer({ toolset_name, name, input }: VendorItem): Promise<ToolResult> {
    const anthropic = toolset_name ? { ...input, action: name } : input;
    const screenshot = !toolset_name || ["screenshot", "zoom"].includes(name);
    return inWords(await this.#operate({ anthropic, screenshot }));
  }

  async #operate(call: Schemas["ComputerCall"]): Promise<Schemas["ComputerResult"]> {
    const session_id = this.#computer?.id;
    if (!session_id) throw invalid("A computer call needs a session: use client.tools({ computer: session }).");
    const send = (body: typeof call) => this.#api.post("/v1/sessions/{session_id}/computer", { session_id, body });
    try {
      return await send(call);
    } catch (mistake) {
      if (!(mistake instanceof InvalidRequestError)) throw mistake;
      return { ...(await send({})), error: { code: mistake.code, message: mistake.detail } };
    }
  }
}
