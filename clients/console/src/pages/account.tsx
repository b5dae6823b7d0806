import type { Schemas } from "cellwright";
import { Download as DownloadIcon, Plus, Users } from "lucide-preact";

import { api, identity, me, refreshAccount, setAccount } from "../account";
import { words } from "../format";
import { useLoad } from "../loading";
import { go } from "../router";
import { setTheme, theme } from "../theme";
import { Card, Empty, Page, Time } from "../ui/basics";
import { Button, Download } from "../ui/buttons";
import { Choice } from "../ui/choice";
import { ask, confirm } from "../ui/dialogs";
import { Field, Form, type Values } from "../ui/forms";
import { Table } from "../ui/table";
import { NewPassword } from "./gates";

// In order, since each browser also claims to be those after it.
const BROWSERS = { Edge: "Edg/", Firefox: "Firefox/", Chrome: "Chrome/", Safari: "Safari/" };
const SYSTEMS = { iOS: "like Mac", Android: "Android", Windows: "Windows", macOS: "Macintosh", Linux: "Linux" };

function deviceOf(agent: string): string {
  const [browser, system] = [BROWSERS, SYSTEMS].map(
    (signs) => Object.entries(signs).find(([, sign]) => agent.includes(sign))?.[0],
  );
  return browser && system ? `${browser} on ${system}` : agent || "Unknown";
}

function CurrentPassword() {
  return me().has_password ? (
    <Field label="Current password" name="current" type="password" autocomplete="current-password" required />
  ) : null;
}

export function createWorkspace(): void {
  async function run({ text }: Values) {
    await refreshAccount((await api.post("/v1/account/workspaces", { body: { name: text("name") } })).id);
    go("/");
  }
  ask("New workspace", { submit: "Create", run }, <Field label="Name" name="name" required />);
}

function changePassword(): void {
  const run = ({ raw }: Values) =>
    api
      .post("/v1/account/password", { body: { current_password: raw("current"), password: raw("password") } })
      .then(() => refreshAccount());
  ask(
    "Change your password",
    { submit: "Save password", run, done: "Saved. You are signed out everywhere else." },
    <>
      <CurrentPassword />
      <NewPassword label="New password" />
    </>,
  );
}

function leave({ id, name }: Schemas["Membership"]): void {
  confirm(`Leave ${name}?`, "The keys that you made there are revoked.", "Leave", () =>
    api
      .delete("/v1/account/workspaces/{workspace_id}", { workspace_id: id })
      .then(() => refreshAccount(id === identity.value?.workspace?.id ? null : undefined)),
  );
}

function remove(): void {
  const run = ({ raw }: Values) =>
    api.post("/v1/account/delete", { body: { current_password: raw("current") } }).then(() => setAccount(null));
  ask(
    "Delete your account?",
    { submit: "Delete account", danger: true, run },
    <>
      <p>You leave every workspace, and your keys are revoked. This cannot be undone.</p>
      <CurrentPassword />
    </>,
  );
}

export function AccountPage() {
  const { user, workspaces, may_create_workspace, last_owner_of } = identity.use()!.account;
  const rename = ({ text }: Values) =>
    api.patch("/v1/account", { body: { name: text("name") } }).then(() => refreshAccount());
  return (
    <Page title="Account" about={user.email}>
      <Card
        title="Profile"
        actions={<Button run={changePassword}>{user.has_password ? "Change password" : "Set a password"}</Button>}
      >
        <Form submit="Save" run={rename} done="Your name is saved.">
          <Field label="Name" name="name" initial={user.name} required />
        </Form>
      </Card>
      <Card
        title="Appearance"
        actions={
          <Choice
            label="Theme"
            options={{ system: "System", light: "Light", dark: "Dark" }}
            value={theme.use()}
            onChange={setTheme}
          />
        }
      />
      <Card
        title="Workspaces"
        actions={
          may_create_workspace && (
            <Button icon={Plus} run={createWorkspace}>
              New workspace
            </Button>
          )
        }
        flush
      >
        <Table
          of={{ data: workspaces }}
          columns={{
            Name: ({ name }) => <strong class="long">{name}</strong>,
            Role: ({ role }) => words(role),
            Actions: (joined) =>
              last_owner_of.includes(joined.id) ? (
                <small>You are its only owner</small>
              ) : (
                <Button kind="danger" run={() => leave(joined)}>
                  Leave
                </Button>
              ),
          }}
          empty={<Empty icon={Users} title="You are in no workspace" />}
        />
      </Card>
      <Card title="Where you are signed in" flush>
        <Table
          of={useLoad(async () => (await api.get("/v1/account/web-sessions")).data)}
          columns={{
            Device: ({ user_agent }) => <span class="long">{deviceOf(user_agent)}</span>,
            Address: ({ address }) => address,
            Since: ({ created_at }) => <Time at={created_at} />,
            Actions: ({ id, current }) =>
              current ? (
                <span class="badge good">This device</span>
              ) : (
                <Button run={() => api.delete("/v1/account/web-sessions/{web_session_id}", { web_session_id: id })}>
                  Sign out
                </Button>
              ),
          }}
          empty={null}
        />
      </Card>
      <Card
        title="Your data"
        about={
          last_owner_of.length
            ? "Take a copy. To delete your account, first hand on or delete the workspaces that only you own."
            : "Take a copy, or delete your account."
        }
        actions={
          <>
            <Download icon={DownloadIcon} url="/v1/account/export" name="cellwright-account.json">
              Export
            </Download>
            <Button kind="danger" run={remove} disabled={last_owner_of.length > 0}>
              Delete…
            </Button>
          </>
        }
      />
    </Page>
  );
}
