import type { Schemas } from "cellwright";
import { LockKeyhole, Plus, Trash2 } from "lucide-preact";

import { api, can } from "../account";
import { plural, words } from "../format";
import { usePages } from "../paging";
import { Card, Empty, Page, Tags, Time } from "../ui/basics";
import { Button } from "../ui/buttons";
import { ask, confirm } from "../ui/dialogs";
import { Checkbox, Checkboxes, Field, TextArea, type Values } from "../ui/forms";
import { Table } from "../ui/table";

type Credential = Schemas["Credential"];

const ONE = "/v1/credentials/{credential_id}";
const USUAL = ["username", "password", "totp"];

function edit(before?: Credential): void {
  const names = [...new Set([...USUAL, ...(before?.fields ?? [])])];
  async function run({ raw, text, list, has, all }: Values) {
    const typed = [...names.map((name) => [name, raw(`fields.${name}`)]), [text("other"), raw("other_value")]];
    const body = {
      name: text("name"),
      origins: list("origins"),
      fields: Object.fromEntries(typed.filter(([, value]) => value)),
      require_approval: has("require_approval"),
      allow_scripts: has("allow_scripts"),
      key_ids: list("key_ids"),
    };
    if (!before) return api.post("/v1/credentials", { body });
    const fields = { ...body.fields, ...Object.fromEntries(all("remove").map((name) => [name, null])) };
    const expected = { updated_at: before.updated_at };
    return api.patch(ONE, { credential_id: before.id, body: { ...body, fields, expected } });
  }
  const field = (name: string) => (
    <Field
      label={name === "totp" ? "One-time code key" : words(name)}
      name={`fields.${name}`}
      type={name === "username" ? "text" : "password"}
      autocomplete={name === "username" ? "off" : "new-password"}
      placeholder={before?.fields.includes(name) ? "Unchanged" : name === "totp" ? "otpauth:// or base32" : ""}
    />
  );
  ask(
    before ? `Edit ${before.name}` : "New credential",
    { submit: "Save credential", run },
    <>
      <Field label="Name" name="name" initial={before?.name} hint="Agents ask for it by this." required />
      <TextArea
        label="Sites where it may be filled"
        name="origins"
        initial={before?.origins.join("\n")}
        placeholder="https://example.com"
      />
      <div class="pair">{names.map(field)}</div>
      {before && before.fields.length > 1 && (
        <Checkboxes label="Remove these fields" name="remove" options={before.fields} on={[]} />
      )}
      <Checkbox label="Ask for approval at each use" name="require_approval" on={before?.require_approval} />
      <details>
        <summary>More</summary>
        <div class="form">
          <div class="pair">
            <Field label="Another field" name="other" placeholder="pin" />
            <Field label="Its value" name="other_value" type="password" autocomplete="new-password" />
          </div>
          <TextArea
            label="Only for these key ids"
            name="key_ids"
            initial={before?.key_ids.join("\n")}
            hint="Empty allows every key that can use the vault."
          />
          <Checkbox
            label="Fill it in sessions that run scripts"
            name="allow_scripts"
            on={before?.allow_scripts}
            hint="An agent can then read it."
          />
        </div>
      </details>
    </>,
  );
}

function remove({ id, name }: Credential): void {
  confirm(`Delete ${name}?`, "Agents and routines that fill it will fail.", "Delete credential", () =>
    api.delete(ONE, { credential_id: id }),
  );
}

const rulesOf = ({ require_approval, allow_scripts, key_ids }: Credential) =>
  [
    require_approval && "Needs approval",
    allow_scripts && "Scripts can read it",
    key_ids.length > 0 && `For ${plural(key_ids.length, "key")}`,
  ]
    .filter(Boolean)
    .join(" · ");

export function Vault() {
  const manages = can("credentials:manage");
  return (
    <Page
      title="Vault"
      about="Logins that agents can fill in, but never see."
      actions={
        manages && (
          <Button kind="primary" icon={Plus} run={() => edit()}>
            New credential
          </Button>
        )
      }
    >
      <Card flush>
        <Table
          of={usePages("/v1/credentials")}
          columns={{
            Name: (credential) => (
              <>
                <strong class="long">{credential.name}</strong>
                <small>{rulesOf(credential)}</small>
              </>
            ),
            Sites: ({ origins }) => <Tags of={origins} />,
            Fields: ({ fields }) => <Tags of={fields} />,
            "Last used": ({ last_used_at }) => <Time at={last_used_at} none="Never" />,
            Actions: (credential) =>
              manages && (
                <>
                  <Button run={() => edit(credential)}>Edit</Button>
                  <Button
                    kind="quiet"
                    icon={Trash2}
                    label={`Delete ${credential.name}`}
                    run={() => remove(credential)}
                  />
                </>
              ),
          }}
          empty={
            <Empty icon={LockKeyhole} title="The vault is empty">
              A credential is filled only on the sites that you name, and is never shown again.
            </Empty>
          }
        />
      </Card>
    </Page>
  );
}
