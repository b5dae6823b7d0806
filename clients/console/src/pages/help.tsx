/** An agent's request for a person's help. */

import type { Schemas } from "cellwright";
import { Hand } from "lucide-preact";
import { useRef } from "preact/hooks";

import { api, can } from "../account";
import { href } from "../router";
import { Card, Time } from "../ui/basics";
import { Button } from "../ui/buttons";
import { useSteady } from "../ui/steadiness";

export type HelpRequest = Schemas["HelpRequest"];

export function HelpCard({ request, inSession }: { request: HelpRequest; inSession?: boolean }) {
  const note = useRef<HTMLInputElement>(null);
  const steady = useSteady();
  const answer = (status: "done" | "declined") =>
    api.post("/v1/sessions/{session_id}/help/{help_id}/answer", {
      session_id: request.session_id,
      help_id: request.id,
      body: { status, note: note.current!.value.trim() || null },
    });
  return (
    <Card flush>
      <article class="approval">
        <div>
          <h2>{request.message}</h2>
          <small>
            {request.asked_by_name} asked for help <Time at={request.created_at} /> · expires{" "}
            <Time at={request.expires_at} />
          </small>
        </div>
        {!inSession && (
          <a class="button primary" href={href(`/sessions/${request.session_id}`)}>
            <Hand />
            Open the browser
          </a>
        )}
        {can("sessions:control") && (
          <div class="row decide wide">
            <input ref={note} aria-label="Reply to the agent" placeholder="Or reply in words" maxLength={1000} />
            <Button kind="danger" disabled={!steady} run={() => answer("declined")} done="The agent is told.">
              Decline
            </Button>
            <Button disabled={!steady} run={() => answer("done")} done="The agent is told.">
              Done
            </Button>
          </div>
        )}
      </article>
    </Card>
  );
}
