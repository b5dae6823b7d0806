import { History, ShieldCheck } from "lucide-preact";
import { useEffect } from "preact/hooks";

import { api, can, fileUrl } from "../account";
import { words } from "../format";
import { type Loading, useLoad } from "../loading";
import { usePages } from "../paging";
import { href } from "../router";
import { Store } from "../store";
import { type Approval, HeldAction, PENDING_EVERY_MS, pendingOf } from "../ui/approval";
import { Card, Empty, Loaded, Page, Status, Time } from "../ui/basics";
import { Table } from "../ui/table";
import { HelpCard, type HelpRequest } from "./help";
import { SessionLink } from "./sessions";

const pending = new Store<Loading<Approval[]>>({});
const asked = new Store<HelpRequest[]>([]);

/** The menu calls this, and every page shares what it reads. It polls, since a browser has few connections to hold open. */
export function usePendingCount(): number {
  // Oldest first, so that a new one never moves under a finger.
  const load = async () => (can("sessions:read") ? (await pendingOf(api)).data.reverse() : []);
  const { data, error } = useLoad(load, "", { everyMs: PENDING_EVERY_MS });
  useEffect(() => pending.set({ data, error }), [data, error]);
  const loadHelp = async () => (can("sessions:read") ? (await api.get("/v1/help")).data.reverse() : []);
  const help = useLoad(loadHelp, "", { everyMs: PENDING_EVERY_MS }).data;
  useEffect(() => asked.set(help ?? []), [help]);
  return (data?.length ?? 0) + (help?.length ?? 0);
}

export function HeldInSession({ id }: { id: string }) {
  const held = pending.use().data?.filter(({ session_id }) => session_id === id) ?? [];
  const details = <a href={href("/approvals")}>Details</a>;
  return (
    <>
      {asked
        .use()
        .map((request) => request.session_id === id && <HelpCard key={request.id} request={request} inSession />)}
      {held.map((approval) => (
        <Card key={approval.id} flush>
          <HeldAction api={api} approval={approval} mayDecide={can("approvals:decide")} link={details} brief />
        </Card>
      ))}
    </>
  );
}

function Held({ approval }: { approval: Approval }) {
  const url = fileUrl(`/v1/approvals/${approval.id}/screenshot`);
  const picture = approval.has_screenshot && (
    <a class="shot" href={url} target="_blank">
      <img src={url} alt="The page when the action was held" />
    </a>
  );
  const link = <a href={href(`/sessions/${approval.session_id}`)}>Watch the session</a>;
  return (
    <Card flush>
      <HeldAction api={api} approval={approval} mayDecide={can("approvals:decide")} picture={picture} link={link} />
    </Card>
  );
}

export function Approvals() {
  const waiting = pending.use();
  const help = asked.use();
  const all = usePages("/v1/approvals", undefined, { revision: waiting.data?.map(({ id }) => id).join() });
  return (
    <Page title="Approvals" about="Agents that wait for a person. Approving an action runs it, once.">
      {help.map((request) => (
        <HelpCard key={request.id} request={request} />
      ))}
      <Loaded of={waiting}>
        {(held) =>
          held.length || help.length ? (
            held.map((approval) => <Held key={approval.id} approval={approval} />)
          ) : (
            <Card flush>
              <Empty icon={ShieldCheck} title="Nothing is waiting">
                When a session's policy holds an action, it appears here.
              </Empty>
            </Card>
          )
        }
      </Loaded>
      <Card title="History" flush>
        <Table
          of={{ ...all, data: all.data?.filter(({ status }) => status !== "pending") }}
          columns={{
            Action: ({ summary, note }) => (
              <span class="long">
                {summary}
                <small>{note}</small>
              </span>
            ),
            Outcome: ({ status, failure }) =>
              failure ? (
                <>
                  <span class="badge bad">Approved, then failed</span>
                  <small>{words(failure)}</small>
                </>
              ) : (
                <Status of={status} />
              ),
            By: ({ decided_by_name }) => decided_by_name ?? "—",
            When: ({ decided_at }) => <Time at={decided_at} />,
            Session: ({ session_id }) => <SessionLink id={session_id} />,
          }}
          empty={<Empty icon={History} title="No decisions yet" />}
        />
      </Card>
    </Page>
  );
}
