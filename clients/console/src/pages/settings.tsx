import type { Schemas } from "cellwright";
import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";

import { api, refreshAccount, workspace } from "../account";
import { useLoad } from "../loading";
import { go } from "../router";
import { Card, Loaded, Page } from "../ui/basics";
import { Button } from "../ui/buttons";
import { ask } from "../ui/dialogs";
import { Field, Form, type FormProps, type Values } from "../ui/forms";
import { PolicyFields, policyFrom } from "./policy";

function remove(): void {
  async function run({ text }: Values) {
    await api.delete("/v1/workspace", { query: { confirm: text("confirm") } });
    await refreshAccount(null);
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

type Info = Schemas["WorkspaceInfo"];

interface EditorProps<Name extends "name" | "policy"> extends Pick<FormProps, "submit" | "done"> {
  name: Name;
  latest: Info[Name];
  read: (values: Values, before: Info[Name]) => Info[Name];
  children: (before: Info[Name]) => ComponentChildren;
}

/** It keeps the copy that its fields were filled from, and saves only if that is still the workspace's. */
function Editor<Name extends "name" | "policy">({ name, latest, read, children, ...form }: EditorProps<Name>) {
  const [copy, setCopy] = useState(latest);
  const text = JSON.stringify;
  const [outdated, setOutdated] = useState(false);
  // Only a new reading tells of a change elsewhere. After a save, the copy is ahead of the last one.
  useEffect(() => setOutdated(text(latest) !== text(copy)), [text(latest)]);
  async function run(values: Values) {
    const body = { [name]: read(values, copy), expected: { [name]: copy } };
    setCopy((await api.patch("/v1/workspace", { body }))[name]);
  }
  return (
    <>
      {outdated && (
        <div class="notice warn">
          <span>This was changed elsewhere after you opened it.</span>
          <Button run={() => (setCopy(latest), setOutdated(false))}>Load the latest</Button>
        </div>
      )}
      <Form key={text(copy)} {...form} run={run}>
        {children(copy)}
      </Form>
    </>
  );
}

export function WorkspaceSettings() {
  return (
    <Page title="Settings" about="These hold for everyone in the workspace.">
      <Loaded of={useLoad(() => api.get("/v1/workspace"), "", { everyMs: 5000 })}>
        {({ id, name, policy }) => (
          <>
            <Card title="Workspace">
              <Editor
                name="name"
                latest={name}
                read={({ text }) => text("name")}
                submit="Rename"
                done="The workspace is renamed."
              >
                {(before) => <Field label="Name" name="name" initial={before} hint={`Its id is ${id}.`} required />}
              </Editor>
            </Card>
            <Card title="Policy" about="It bounds every new session. A key or a session can only tighten it.">
              <Editor name="policy" latest={policy} read={policyFrom} submit="Save policy" done="The policy is saved.">
                {(before) => <PolicyFields of={before} />}
              </Editor>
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
