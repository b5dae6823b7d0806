/** A held action and its two buttons. The console and the extension share it. */

import type { Cellwright, Schemas } from "cellwright";
import { Check, X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";

import { Facts, Tags, Time } from "./basics";
import { Button, toast } from "./buttons";
import { useSteady } from "./steadiness";

export type Approval = Schemas["Approval"];

export const PENDING_EVERY_MS = 2000;

export const pendingOf = (api: Cellwright) => api.get("/v1/approvals", { query: { status: "pending", limit: 100 } });

interface Props {
  api: Cellwright;
  approval: Approval;
  mayDecide?: boolean;
  /** Beside the live page, there is no need for more than what is asked. */
  brief?: boolean;
  picture?: ComponentChildren;
  link?: ComponentChildren;
}

export function HeldAction({ api, approval, mayDecide = true, brief, picture, link }: Props) {
  const note = useRef<HTMLInputElement>(null);
  const steady = useSteady();
  async function decide(verdict: "approve" | "deny") {
    const body = { note: note.current?.value.trim() || null };
    const { step } = await api.post(`/v1/approvals/{approval_id}/${verdict}`, { approval_id: approval.id, body });
    const failure = step?.results.at(-1)?.error;
    if (failure) toast(`Approved, but the action failed: ${failure.message}`, true);
    else toast(verdict === "approve" ? "Approved." : "Denied.");
  }
  const { row } = (approval.target?.context ?? {}) as { row?: string };
  // The summary is one line, and nobody should approve a script or a text that they saw only the start of.
  const given = approval.action.expression ?? approval.action.text ?? approval.action.url;
  // Two fields can have one label, and the reviewer must see both.
  const fields = approval.form.map(([label, value], index) => [`${index + 1}. ${label}`, value || "—"]);
  return (
    <article class="approval">
      <div>
        <h2>{approval.summary}</h2>
        <p>{approval.reason}</p>
        {row && <p>In the row “{row}”</p>}
        {approval.nearby && <p class="nearby">On the page: “{approval.nearby}”</p>}
        {!!approval.amounts?.length && (
          <div class="row">
            Amounts on the page: <Tags of={approval.amounts} />
          </div>
        )}
        {typeof given === "string" && <pre tabIndex={0}>{given}</pre>}
        {!brief && <p class="mono">{approval.url}</p>}
        {!brief && fields.length > 0 && <Facts of={Object.fromEntries(fields)} />}
        <small>
          Asked by {approval.raised_by_name} <Time at={approval.created_at} /> · expires{" "}
          <Time at={approval.expires_at} />
          {link && <> · {link}</>}
        </small>
      </div>
      {picture}
      {mayDecide && (
        <div class={brief ? "row decide" : "row decide wide"}>
          {!brief && (
            <input
              ref={note}
              aria-label="Note for the agent"
              placeholder="Note for the agent (optional)"
              maxLength={1000}
            />
          )}
          <Button kind="danger" icon={X} disabled={!steady} run={() => decide("deny")}>
            Deny
          </Button>
          <Button kind="primary" icon={Check} disabled={!steady} run={() => decide("approve")}>
            Approve
          </Button>
        </div>
      )}
    </article>
  );
}
