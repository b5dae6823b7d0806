/** The Record button: what the person in control does in the live view becomes steps. */

import type { Schemas } from "cellwright";
import { Circle, Square, Table2, TextCursor, Workflow } from "lucide-preact";

import { api, can } from "../../account";
import { collect, useLoad } from "../../loading";
import { Button } from "../../ui/buttons";
import { saveAsRoutine } from "./forms";

const TEACHING = "/v1/sessions/{session_id}/teaching";

export function Teaching({ sessionId: session_id }: { sessionId: string }) {
  const state = useLoad(() => api.get(TEACHING, { session_id }), session_id, { everyMs: 1000 }).data;
  if (!state || !can("sessions:control") || !can("routines:write")) return null;
  const change = (body: Schemas["Teaching"]) => api.put(TEACHING, { session_id, body });
  async function record() {
    await api.post("/v1/sessions/{session_id}/control", { session_id });
    await change({ recording: true });
  }
  async function save() {
    await change({ recording: false });
    saveAsRoutine(session_id, await collect(api.list("/v1/sessions/{session_id}/steps", { session_id })));
  }
  if (!state.recording) {
    return (
      <div class="row">
        <Button icon={Circle} run={record}>
          Record
        </Button>
        <span class="muted">Show a task once, and keep it as a routine. Passwords are never kept.</span>
      </div>
    );
  }
  return (
    <div class="row">
      <span class="badge bad" role="status">
        {state.read ? `Click the ${state.read === "rows" ? "table" : "value"} to return` : "Recording"}
      </span>
      <Button icon={TextCursor} run={() => change({ recording: true, read: "text" })}>
        Read a value
      </Button>
      <Button icon={Table2} run={() => change({ recording: true, read: "rows" })}>
        Read a table
      </Button>
      <Button icon={Square} run={() => change({ recording: false })}>
        Stop
      </Button>
      <Button kind="primary" icon={Workflow} run={save}>
        Stop and save
      </Button>
    </div>
  );
}
