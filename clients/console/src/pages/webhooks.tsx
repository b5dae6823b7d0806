import type { Schemas } from "cellwright";
import { Plus, Send, Webhook as WebhookIcon } from "lucide-preact";

import { api } from "../account";
import { count, moment } from "../format";
import { useLoad } from "../loading";
import { usePages } from "../paging";
import { go, href } from "../router";
import { Card, Empty, Facts, Loaded, Page, Status, Tags, Time } from "../ui/basics";
import { Button, Code } from "../ui/buttons";
import { ask, confirm, show, showSecret } from "../ui/dialogs";
import { Checkboxes, Field, type Values } from "../ui/forms";
import { Table } from "../ui/table";

type Webhook = Schemas["Webhook"];
type EventType = NonNullable<Schemas["WebhookOptions"]["events"]>[number];

const ONE = "/v1/webhooks/{webhook_id}";
const EVENTS: EventType[] = [
  "session.created",
  "session.slept",
  "session.woke",
  "session.closed",
  "approval.requested",
  "approval.decided",
  "run.succeeded",
  "run.failed",
  "crawl.succeeded",
  "crawl.failed",
  "handoff.started",
  "handoff.ended",
  "help.requested",
  "help.answered",
  "recording.ready",
  "usage.threshold",
];

const statusOf = (hook: Webhook) => (!hook.enabled ? "disabled" : hook.failing_since ? "failing" : "enabled");

function edit(hook?: Webhook): void {
  async function run({ text, optional, all }: Values) {
    const body = { url: text("url"), description: optional("description") ?? null, events: all<EventType>("events") };
    if (hook)
      await api.patch(ONE, {
        webhook_id: hook.id,
        body: { ...body, expected: { url: hook.url, description: hook.description, events: hook.events } },
      });
    else showSecret("Its signing secret", (await api.post("/v1/webhooks", { body })).secret);
  }
  ask(
    hook ? "Edit endpoint" : "New endpoint",
    { submit: hook ? "Save" : "Add endpoint", run },
    <>
      <Field label="URL" name="url" initial={hook?.url} placeholder="https://example.com/hooks" required />
      <Field label="Description" name="description" initial={hook?.description} />
      <Checkboxes label="Events (none means all)" name="events" options={EVENTS} on={hook?.events ?? []} />
    </>,
  );
}

function inspect({ event_type, body, attempts, next_attempt_at }: Schemas["Delivery"]): void {
  show(
    event_type,
    <div class="form">
      <Code>{JSON.stringify(JSON.parse(body), null, 2)}</Code>
      {attempts.map(({ at, status, error, response, duration_ms }) => (
        <p class="long">
          <strong>{status ?? error}</strong> in {count(duration_ms)} ms, {moment(at)}
          <small class="mono">{response}</small>
        </p>
      ))}
      {next_attempt_at && (
        <p class="muted">
          The next attempt is <Time at={next_attempt_at} />.
        </p>
      )}
    </div>,
  );
}

export function Webhooks() {
  return (
    <Page
      title="Webhooks"
      about="Signed events, sent to your servers and retried until they arrive."
      actions={
        <Button kind="primary" icon={Plus} run={() => edit()}>
          New endpoint
        </Button>
      }
    >
      <Card flush>
        <Table
          of={usePages("/v1/webhooks", undefined, { everyMs: 2000 })}
          columns={{
            Endpoint: ({ id, url, description }) => (
              <>
                <a class="long" href={href(`/webhooks/${id}`)}>
                  {url}
                </a>
                <small>{description}</small>
              </>
            ),
            Events: ({ events }) => <Tags of={events} none="All events" />,
            Status: (hook) => <Status of={statusOf(hook)} />,
            Created: ({ created_at }) => <Time at={created_at} />,
          }}
          empty={
            <Empty icon={WebhookIcon} title="No endpoints yet">
              Add one to hear when a session closes, or an action waits for approval.
            </Empty>
          }
        />
      </Card>
    </Page>
  );
}

export function WebhookPage({ id }: { id: string }) {
  const at = { webhook_id: id };
  const hook = useLoad(() => api.get(ONE, at), id, { everyMs: 2000 });
  const deliveries = usePages(`${ONE}/deliveries`, at, { everyMs: 2000 });
  const rotate = () =>
    confirm("Rotate the secret?", "The old one goes on signing too for a day.", "Rotate", async () =>
      showSecret("Its new signing secret", (await api.post(`${ONE}/rotate-secret`, at)).secret),
    );
  const remove = () =>
    confirm("Delete this endpoint?", "It gets no more events, and its log is deleted.", "Delete endpoint", () =>
      api.delete(ONE, at).then(() => go("/webhooks")),
    );
  const actions = hook.data && (
    <>
      <Button run={() => edit(hook.data)}>Edit</Button>
      <Button run={() => api.patch(ONE, { ...at, body: { enabled: !hook.data!.enabled } })}>
        {hook.data.enabled ? "Disable" : "Enable"}
      </Button>
      <Button run={rotate}>Rotate secret</Button>
      <Button kind="danger" run={remove}>
        Delete
      </Button>
    </>
  );
  return (
    <Page
      title={hook.data?.description ?? "Endpoint"}
      about={<span class="long">{hook.data?.url}</span>}
      back={["Webhooks", href("/webhooks")]}
      actions={actions}
    >
      <Loaded of={hook}>
        {(hook) => (
          <>
            <Card>
              <Facts
                of={{
                  Status: <Status of={statusOf(hook)} />,
                  Reason: hook.disabled_reason,
                  "Failing since": hook.failing_since && moment(hook.failing_since),
                  Events: <Tags of={hook.events} none="All events" />,
                  Created: moment(hook.created_at),
                }}
              />
            </Card>
            <Card
              title="Deliveries"
              actions={
                <Button icon={Send} disabled={!hook.enabled} run={() => api.post(`${ONE}/ping`, at)}>
                  Send a test
                </Button>
              }
              flush
            >
              <Table
                of={deliveries}
                columns={{
                  Event: ({ event_type }) => <code>{event_type}</code>,
                  Status: ({ status, attempts }) => (
                    <>
                      <Status of={status} />
                      {status !== "succeeded" && attempts.length > 0 && (
                        <small>{attempts.at(-1)!.error ?? `It answered ${attempts.at(-1)!.status}.`}</small>
                      )}
                    </>
                  ),
                  Attempts: ({ attempts }) => attempts.length,
                  Created: ({ created_at }) => <Time at={created_at} />,
                  Actions: (delivery) => (
                    <>
                      <Button run={() => inspect(delivery)}>Details</Button>
                      <Button
                        run={() =>
                          api.post(`${ONE}/deliveries/{delivery_id}/redeliver`, { ...at, delivery_id: delivery.id })
                        }
                        done="It will be sent again."
                        disabled={!hook.enabled}
                      >
                        Resend
                      </Button>
                    </>
                  ),
                }}
                empty={<Empty icon={Send} title="Nothing has been sent yet" />}
              />
            </Card>
          </>
        )}
      </Loaded>
    </Page>
  );
}
