import { InvalidRequestError, type Schemas } from "cellwright";
import { Download as DownloadIcon, Fingerprint, Plus, Trash2 } from "lucide-preact";

import { api, can, fileUrl } from "../account";
import { bytes, messageOf } from "../format";
import { collect } from "../loading";
import { usePages } from "../paging";
import { Card, Empty, Page, Tags, Time } from "../ui/basics";
import { Button, Download } from "../ui/buttons";
import { ask, confirm } from "../ui/dialogs";
import { Field, type Values } from "../ui/forms";
import { Table } from "../ui/table";
import { newSession, SessionLink } from "./sessions";

const SITES_SHOWN = 4;

function create(): void {
  async function run({ text, data }: Values) {
    const body = data.get("file") as File;
    const known = body.name ? await collect(api.list("/v1/profiles")) : [];
    const { id } = await api.post("/v1/profiles", { body: { name: text("name") } });
    if (!body.name) return;
    try {
      await api.send("put", "/v1/profiles/{id}/storage_state", { id, body, query: { merge: true } });
    } catch (error) {
      if (!known.some((profile) => profile.id === id)) await api.delete("/v1/profiles/{profile}", { profile: id });
      if (!(error instanceof InvalidRequestError)) throw error;
      throw new InvalidRequestError("invalid_request", `file: Nothing was imported. ${messageOf(error)}`, error.status);
    }
  }
  ask(
    "New profile",
    { submit: "Create", run },
    <>
      <Field label="Name" name="name" required />
      <Field
        label="Import logins (optional)"
        name="file"
        type="file"
        accept=".json,.txt"
        hint="A Playwright storage_state, cookies.txt or JSON cookie file. If the profile exists, they are added to it."
      />
    </>,
  );
}

function remove({ id, name }: Schemas["Profile"]): void {
  confirm(`Delete ${name}?`, "Its saved logins are lost for good.", "Delete profile", () =>
    api.delete("/v1/profiles/{profile}", { profile: id }),
  );
}

export function Profiles() {
  return (
    <Page
      title="Profiles"
      about="Cookies and storage that carry over from one session to the next."
      actions={
        <Button kind="primary" icon={Plus} run={create}>
          New profile
        </Button>
      }
    >
      <Card flush>
        <Table
          of={usePages("/v1/profiles", undefined, { everyMs: 5000 })}
          columns={{
            Name: ({ name, held_by }) => (
              <>
                <strong class="long">{name}</strong>
                {held_by && (
                  <small>
                    In use by <SessionLink id={held_by} />
                  </small>
                )}
              </>
            ),
            Sites: ({ sites }) => (
              <Tags
                of={
                  sites.length > SITES_SHOWN
                    ? [...sites.slice(0, SITES_SHOWN), `+${sites.length - SITES_SHOWN}`]
                    : sites
                }
              />
            ),
            Size: ({ size }) => <span class="whole">{bytes(size)}</span>,
            Saved: ({ saved_at }) => <Time at={saved_at} none="Never" />,
            Actions: (profile) => (
              <>
                <Button run={() => newSession(profile.name)}>Open</Button>
                {can("profiles:export") && profile.size > 0 && (
                  <Download
                    icon={DownloadIcon}
                    url={fileUrl(`/v1/profiles/${profile.id}/storage_state`)}
                    name={`${profile.name}.json`}
                  >
                    Export
                  </Download>
                )}
                <Button kind="quiet" icon={Trash2} label={`Delete ${profile.name}`} run={() => remove(profile)} />
              </>
            ),
          }}
          empty={
            <Empty icon={Fingerprint} title="No profiles yet">
              Sign in once in a live browser, or send a login from the extension, and every later session starts signed
              in.
            </Empty>
          }
        />
      </Card>
    </Page>
  );
}
