import type { Schemas } from "cellwright";
import { KeyRound, Plus } from "lucide-preact";

import { api, type Scope, workspace } from "../account";
import { plural, secondsBetween, shortId } from "../format";
import { usePages } from "../paging";
import { Card, Empty, Facts, Page, Status, Tags, Time } from "../ui/basics";
import { Button } from "../ui/buttons";
import { ask, confirm, show, showSecret } from "../ui/dialogs";
import { Checkboxes, Field, Select, type Values } from "../ui/forms";
import { Table } from "../ui/table";
import { PolicyFields, policyFrom, PolicyTags } from "./policy";

type Key = Schemas["ApiKey"];

const AGENT: Scope[] = [
  "sessions:read",
  "sessions:write",
  "sessions:cdp",
  "profiles:use",
  "credentials:use",
  "routines:write",
  "usage:read",
];
const EXTENSION: Scope[] = ["profiles:use", "sessions:read", "approvals:decide"];
const LIFETIMES = { 0: "Never", 7: "In 7 days", 30: "In 30 days", 90: "In 90 days", 365: "In a year" };

function create(scopes: Scope[], name?: string): void {
  async function run(values: Values) {
    const days = values.number("days");
    const expires_at = days ? new Date(Date.now() + days * 86_400_000).toISOString() : null;
    const body = {
      name: values.text("name"),
      scopes: values.all<Scope>("scopes"),
      policy: policyFrom(values),
      expires_at,
    };
    showSecret("Your new key", (await api.post("/v1/keys", { body })).key);
  }
  ask(
    "New API key",
    { submit: "Create key", run },
    <>
      <div class="pair">
        <Field label="Name" name="name" initial={name} placeholder="Support agent" required />
        <Select label="Expires" name="days" options={LIFETIMES} />
      </div>
      <Checkboxes label="Scopes" name="scopes" options={workspace().scopes} on={scopes} />
      <small>
        Keep sessions:control and approvals:decide from agents. With them, an agent can get around approvals.
      </small>
      <details>
        <summary>Policy for its sessions</summary>
        <PolicyFields />
      </details>
    </>,
  );
}

const statusOf = ({ revoked_at, expires_at }: Key) =>
  revoked_at ? "revoked" : expires_at && secondsBetween(expires_at) > 0 ? "expired" : "active";

function inspect(key: Key): void {
  show(
    key.name,
    <div class="form">
      <Tags of={key.scopes} />
      <Facts of={{ Id: <code>{key.id}</code>, Policy: <PolicyTags of={key.policy} /> }} />
    </div>,
  );
}

function revoke({ id, name }: Key): void {
  confirm(
    `Revoke ${name}?`,
    "It stops working at once, and so does every key that was made from it.",
    "Revoke key",
    () => api.delete("/v1/keys/{key_id}", { key_id: id }),
  );
}

export function Keys() {
  const actions = (
    <>
      <Button run={() => create(EXTENSION, "Browser extension")}>Key for the extension</Button>
      <Button kind="primary" icon={Plus} run={() => create(AGENT)}>
        New key
      </Button>
    </>
  );
  return (
    <Page title="API keys" about="A key can never do more than whoever made it." actions={actions}>
      <Card flush>
        <Table
          of={usePages("/v1/keys")}
          columns={{
            Name: ({ id, name, granted_to }) => (
              <>
                <strong class="long">{name}</strong>
                <small class="mono">{shortId(id)}</small>
                {granted_to && <small class="long">MCP client at {granted_to}</small>}
              </>
            ),
            Status: (key) => <Status of={statusOf(key)} />,
            Scopes: ({ scopes }) => plural(scopes.length, "scope"),
            "Made by": ({ made_by, made_by_name }) => (
              <span class="long">{made_by_name ?? (made_by ? "A deleted account" : "The operator")}</span>
            ),
            Created: ({ created_at }) => <Time at={created_at} />,
            Expires: ({ expires_at }) => <Time at={expires_at} none="Never" />,
            Actions: (key) => (
              <>
                <Button run={() => inspect(key)}>Details</Button>
                {statusOf(key) === "active" && (
                  <Button kind="danger" run={() => revoke(key)}>
                    Revoke
                  </Button>
                )}
              </>
            ),
          }}
          empty={
            <Empty icon={KeyRound} title="No keys yet">
              Make one for each agent, so that each can be limited and revoked alone.
            </Empty>
          }
        />
      </Card>
    </Page>
  );
}
