/** Where an MCP client that signs in by OAuth sends its person. */

import type { Schemas } from "cellwright";

import { api, can, identity, me, type Scope, setAccount } from "../account";
import { useLoad } from "../loading";
import { Facts, Loaded } from "../ui/basics";
import { Checkbox, Form, type Values } from "../ui/forms";
import { Gate } from "./gates";
import { PolicyFields, policyFrom } from "./policy";

type Prompt = Schemas["ConsentPrompt"];

const RIGHTS: Partial<Record<Scope, string>> = {
  "sessions:read": "See every session, with its pages and recordings",
  "sessions:write": "Start browsers, and act in every open session",
  "routines:write": "Save and run routines",
  "profiles:use": "Browse with saved logins",
  "credentials:use": "Fill in passwords from the vault",
};
/** Logins are given only by someone who ticks them. */
const LOGINS: Scope[] = ["profiles:use", "credentials:use"];

const query = () => location.search.slice(1);

function WorkspaceChoice() {
  const { account, workspace } = identity.use()!;
  return (
    <div class="field">
      <label for="workspace">Workspace</label>
      <select id="workspace" value={workspace?.id} onChange={(event) => setAccount(account, event.currentTarget.value)}>
        {account.workspaces.map(({ id, name }) => (
          <option value={id}>{name}</option>
        ))}
      </select>
    </div>
  );
}

function Refusal({ prompt, reason }: { prompt: Prompt; reason: string }) {
  return (
    <>
      <p class="notice bad" role="alert">
        {reason}
      </p>
      <a class="button" href={prompt.refusal_url} target="_top">
        Return to {prompt.redirect_host}
      </a>
    </>
  );
}

function Choices({ prompt }: { prompt: Prompt }) {
  const { workspace } = identity.use()!;
  if (!workspace) return <Refusal prompt={prompt} reason="You are in no workspace yet." />;
  if (!can("keys:manage")) {
    return <Refusal prompt={prompt} reason="Your role in this workspace cannot give access. Ask one of its owners." />;
  }
  async function run(values: Values) {
    const scopes = values.all<Scope>("scopes");
    if (!scopes.length) throw new Error("Choose something that it may do, or cancel.");
    const given = await api.post("/v1/oauth/consent", { body: { query: query(), scopes, policy: policyFrom(values) } });
    location.replace(given.redirect_url);
    await new Promise(() => {}); // The form stays busy while the page leaves, so that it cannot be sent twice.
  }
  return (
    <Form submit="Allow" run={run} cancel={() => location.replace(prompt.refusal_url)}>
      <fieldset>
        <legend>In this workspace, it may</legend>
        {prompt.scopes.filter(can).map((scope) => (
          <Checkbox
            name="scopes"
            value={scope}
            label={RIGHTS[scope] ?? scope}
            hint={scope}
            on={!LOGINS.includes(scope)}
          />
        ))}
      </fieldset>
      <details>
        <summary>Policy for its sessions</summary>
        <PolicyFields />
      </details>
    </Form>
  );
}

export function Consent() {
  const prompt = useLoad(() => api.post("/v1/oauth/prompt", { body: { query: query() } }), me().id);
  return (
    <Gate title="Connect an MCP client" foot={`You are ${me().email}. Revoke its access under API keys.`}>
      <Loaded of={prompt}>
        {(asked) => (
          <>
            <Facts
              of={{
                "It calls itself": asked.client_name,
                "Described by": asked.client_host,
                "Access goes to": <strong>{asked.redirect_host}</strong>,
              }}
            />
            <p class="notice">
              {asked.is_local
                ? "That is a program on your own computer, and any program can use this name. Go on only if you have just started this sign-in yourself."
                : `Anyone can use this name. Go on only if you trust ${asked.redirect_host}, and have just started this sign-in there.`}
            </p>
            {asked.problem ? (
              <Refusal prompt={asked} reason={asked.problem} />
            ) : (
              <>
                <WorkspaceChoice />
                <Choices prompt={asked} />
              </>
            )}
          </>
        )}
      </Loaded>
    </Gate>
  );
}
