import { api, refreshAccount, workspace } from "../account";
import { useLoad } from "../loading";
import { go } from "../router";
import { Card, Loaded, Page } from "../ui/basics";
import { Button } from "../ui/buttons";
import { ask } from "../ui/dialogs";
import { Field, Form, type Values } from "../ui/forms";
import { PolicyFields, policyFrom } from "./policy";

function remove(): void {
  async function run({ text }: Values) {
    await api.delete("/v1/workspace", { query: { confirm: text("confirm") } });
    await refreshAccount();
    go("/");
  }
  ask(
    "Delete this workspace?",
    { submit: "Delete workspace", danger: true, run },
    <>
      <p>
        Its sessions close, its subscription ends, and its recordings, profiles and credentials are deleted for good.
      </p>
      <Field label={`Type “${workspace().name}” to confirm`} name="confirm" required />
    </>,
  );
}

export function WorkspaceSettings() {
  const rename = ({ text }: Values) =>
    api.patch("/v1/workspace", { body: { name: text("name") } }).then(() => refreshAccount());
  return (
    <Page title="Settings" about="These hold for everyone in the workspace.">
      <Loaded of={useLoad(() => api.get("/v1/workspace"))}>
        {({ id, name, policy }) => (
          <>
            <Card title="Workspace">
              <Form submit="Rename" run={rename} done="The workspace is renamed.">
                <Field label="Name" name="name" initial={name} hint={`Its id is ${id}.`} required />
              </Form>
            </Card>
            <Card title="Policy" about="It bounds every new session. A key or a session can only tighten it.">
              <Form
                submit="Save policy"
                run={(values) => api.patch("/v1/workspace", { body: { policy: policyFrom(values, policy) } })}
                done="The policy is saved."
              >
                <PolicyFields of={policy} />
              </Form>
            </Card>
            {workspace().role === "owner" && (
              <Card
                title="Delete this workspace"
                about="This cannot be undone."
                actions={
                  <Button kind="danger" run={remove}>
                    Delete…
                  </Button>
                }
              />
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}
