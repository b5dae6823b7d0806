/** Routines, their runs, and schedules. */

import { CellwrightError } from "./errors.js";
import { Resource, type Waiting } from "./resource.js";
import { sleep } from "./transport.js";
import type { Query, Schemas } from "./types.js";

const ROUTINE = "/v1/routines/{routine_id}";
const RUN = "/v1/runs/{run_id}";
const SCHEDULE = "/v1/schedules/{schedule_id}";

type Params = Schemas["RunOptions"]["params"];
type RunOptions = Omit<Schemas["RunOptions"], "params">;

/** `routine` is an id, or a name that only one routine has. */
export class Routines extends Resource {
  /** From a session's actions, or from steps. `params` has each parameter's value as it was typed. */
  create(body: Schemas["RoutineOptions"]) {
    return this.api.post("/v1/routines", { body });
  }

  list() {
    return this.api.list("/v1/routines");
  }

  async get(routine: string) {
    return this.api.get(ROUTINE, await this.#at(routine));
  }

  /** Newest first. */
  async versions(routine: string) {
    return (await this.api.get(`${ROUTINE}/versions`, await this.#at(routine))).data;
  }

  /** With the `version` that was edited, it throws a conflict if that copy is stale. */
  async update(routine: string, body: Schemas["RoutineChanges"]) {
    return this.api.patch(ROUTINE, { ...(await this.#at(routine)), body });
  }

  async delete(routine: string) {
    return this.api.delete(ROUTINE, await this.#at(routine));
  }

  /** Queues a run, and returns at once. */
  async start(routine: string, params?: Params, options?: RunOptions) {
    return this.api.post(`${ROUTINE}/runs`, { ...(await this.#at(routine)), body: { params, ...options } });
  }

  /** Runs it to its end, and throws its error if it fails. */
  async run(routine: string, params?: Params, options?: RunOptions): Promise<Schemas["Run"]> {
    const run = await new Runs(this.api).wait((await this.start(routine, params, options)).id);
    if (!run.error) return run;
    const where = run.error.step == null ? "" : ` at step ${run.error.step + 1}`;
    throw new CellwrightError(run.error.code, `Run ${run.id} failed${where}. ${run.error.message}`, 422);
  }

  async #at(routine: string) {
    return { routine_id: await this.idOf(routine, this.list()) };
  }
}

export class Runs extends Resource {
  /** Newest first. */
  list(query?: Query<"get", "/v1/runs">) {
    return this.api.list("/v1/runs", { query });
  }

  get(run_id: string) {
    return this.api.get(RUN, { run_id });
  }

  /** The run once it has ended, whether it succeeded or failed. */
  async wait(run_id: string, { timeoutMs = Infinity, signal }: Waiting = {}): Promise<Schemas["Run"]> {
    for (const began = performance.now(); ;) {
      const run = await this.api.get(RUN, { run_id, signal });
      if (run.ended_at) return run;
      const waitedMs = performance.now() - began;
      if (waitedMs > timeoutMs) {
        throw new CellwrightError("timeout", `Run ${run.id} is still ${run.status}. Wait again, or cancel it.`, 504);
      }
      await sleep(Math.min(50 + waitedMs / 10, 2000), signal);
    }
  }

  /** A new version, with what was done in the run's session since it failed in place of the steps left. */
  repair(run_id: string, body?: Schemas["Repair"]) {
    return this.api.post(`${RUN}/repair`, { run_id, body });
  }

  cancel(run_id: string) {
    return this.api.post(`${RUN}/cancel`, { run_id });
  }
}

export class Schedules extends Resource {
  /** Its runs have this key's rights, for as long as the key is in force. */
  async create(routine: string, cron: string, options?: Omit<Schemas["ScheduleOptions"], "routine_id" | "cron">) {
    const routine_id = await this.idOf(routine, this.api.list("/v1/routines"));
    return this.api.post("/v1/schedules", { body: { routine_id, cron, ...options } });
  }

  list(query?: Query<"get", "/v1/schedules">) {
    return this.api.list("/v1/schedules", { query });
  }

  get(schedule_id: string) {
    return this.api.get(SCHEDULE, { schedule_id });
  }

  update(schedule_id: string, body: Schemas["ScheduleChanges"]) {
    return this.api.patch(SCHEDULE, { schedule_id, body });
  }

  delete(schedule_id: string) {
    return this.api.delete(SCHEDULE, { schedule_id });
  }
}
