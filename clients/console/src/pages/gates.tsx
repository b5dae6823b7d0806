/** The pages outside a workspace: signing in and up, and those that mailed links lead to. */

import type { ComponentChildren, FunctionComponent } from "preact";
import { useEffect, useState } from "preact/hooks";

import { type Account, api, identity, setAccount } from "../account";
import { useLoad } from "../loading";
import { currentPath, go, href, usePath } from "../router";
import { Loaded, type Parent, Problem, useTitle } from "../ui/basics";
import { Field, Form, type Values } from "../ui/forms";

const linkToken = () => new URLSearchParams(location.hash.slice(1)).get("token") ?? "";
const useOptions = () => useLoad(() => api.get("/v1/auth/options")).data;
const backToSignIn = <a href={href("/signin")}>Back to sign in</a>;

/** Someone who was asked to sign in on their way to a page goes on to it. The token leaves the history. */
function enter(account: Account, workspaceId?: string): void {
  setAccount(account, workspaceId);
  if (currentPath() in GATES) go("/", { replace: true });
}

export function Brand() {
  return (
    <a class="brand" href={href("/")}>
      <img src="/static/icon.svg" alt="" width={24} height={24} />
      Cellwright
    </a>
  );
}

export function Gate({
  title,
  about,
  foot,
  children,
}: Parent & { title: string; about?: string; foot?: ComponentChildren }) {
  useTitle(title);
  return (
    <main class="gate">
      <Brand />
      <div class="card">
        <div>
          <h1>{title}</h1>
          {about && <p class="muted">{about}</p>}
        </div>
        {children}
      </div>
      {foot && <p>{foot}</p>}
    </main>
  );
}

export function NewPassword({ label = "Password" }: { label?: string }) {
  return (
    <Field
      label={label}
      name="password"
      type="password"
      autocomplete="new-password"
      minLength={10}
      hint="At least 10 characters."
      required
    />
  );
}

const Email = () => <Field label="Email" name="email" type="email" autocomplete="username" required />;
const Password = () => (
  <Field label="Password" name="password" type="password" autocomplete="current-password" required />
);
const Name = () => <Field label="Your name" name="name" autocomplete="name" />;
const signIn = (email: string, values: Values) =>
  api.post("/v1/auth/signin", { body: { email, password: values.raw("password") } });

export function SignIn() {
  const options = useOptions();
  const token = usePath() === "/signin" && linkToken();
  const [linkError, setLinkError] = useState<unknown>();
  useEffect(() => {
    // The link works once. Whoever opens it again while signed in just goes on.
    const failed = (error: unknown) => (identity.value ? enter(identity.value.account) : setLinkError(error));
    if (token) api.post("/v1/auth/signin-link", { body: { token } }).then((account) => enter(account), failed);
  }, [token]);
  if (token && !linkError) return <Gate title="Signing you in…" />;
  return (
    <Gate
      title="Sign in"
      foot={
        options?.signup_open && (
          <>
            New here? <a href={href("/signup")}>Create an account</a>
          </>
        )
      }
    >
      {linkError !== undefined && <Problem error={linkError} />}
      <Form submit="Sign in" run={async (values) => enter(await signIn(values.text("email"), values))}>
        <Email />
        <Password />
      </Form>
      <a href={href("/forgot")}>Forgot your password?</a>
    </Gate>
  );
}

function RequestLink({ route, title, about }: { route: "signup" | "forgot"; title: string; about: string }) {
  const options = useOptions();
  const [sentTo, setSentTo] = useState<string>();
  const run = async (values: Values) =>
    setSentTo((await api.post(`/v1/auth/${route}`, { body: { email: values.text("email") } })).email);
  if (route === "signup" && options?.signup_open === false) {
    return <Gate title="Signup is closed" about="Ask someone in a workspace to invite you." foot={backToSignIn} />;
  }
  if (sentTo) {
    const sent =
      route === "signup" ? `We sent a link to ${sentTo}.` : `If ${sentTo} has an account, a link is on its way.`;
    return (
      <Gate title="Check your email" about={sent} foot={backToSignIn}>
        {options?.sends_mail === false && (
          <p class="notice">This server sends no mail. Its operator finds the link in its output.</p>
        )}
      </Gate>
    );
  }
  return (
    <Gate title={title} about={about} foot={backToSignIn}>
      <Form submit="Send link" run={run}>
        <Email />
      </Form>
    </Gate>
  );
}

/** Nobody should choose a password only to be told then that their link was spent. */
function WithLink({ purpose, children }: Parent & { purpose: "verify" | "reset" }) {
  const token = linkToken();
  const check = useLoad(() => api.post("/v1/auth/link", { body: { token, purpose } }).then(() => true), token);
  if (check.data) return <>{children}</>;
  return (
    <Gate title={check.error ? "This link does not work" : "Checking your link…"} foot={backToSignIn}>
      <Loaded of={check}>{() => null}</Loaded>
      {check.error !== undefined && <a href={href(purpose === "reset" ? "/forgot" : "/signup")}>Ask for a new link</a>}
    </Gate>
  );
}

function Verify() {
  const run = async ({ raw, optional }: Values) => {
    const body = {
      token: linkToken(),
      password: raw("password"),
      name: optional("name"),
      workspace_name: optional("workspace_name"),
    };
    enter(await api.post("/v1/auth/verify", { body }));
  };
  return (
    <Gate title="Finish your account" foot={backToSignIn}>
      <Form submit="Create account" run={run}>
        <Name />
        <Field label="Workspace name" name="workspace_name" autocomplete="organization" hint="Your company or team." />
        <NewPassword />
      </Form>
    </Gate>
  );
}

function Reset() {
  const run = async ({ raw }: Values) =>
    enter(await api.post("/v1/auth/reset", { body: { token: linkToken(), password: raw("password") } }));
  return (
    <Gate title="Choose a new password" about="This signs you out everywhere else." foot={backToSignIn}>
      <Form submit="Save and sign in" run={run}>
        <NewPassword label="New password" />
      </Form>
    </Gate>
  );
}

function Invite() {
  const token = linkToken();
  const invitation = useLoad(() => api.post("/v1/auth/invitation", { body: { token } }), token);
  if (!invitation.data)
    return (
      <Gate title="Invitation" foot={backToSignIn}>
        <Loaded of={invitation}>{() => null}</Loaded>
      </Gate>
    );
  const { email, role, has_account, workspace_id, workspace_name } = invitation.data;
  const mustSignIn = has_account && identity.value?.account.user.email !== email;
  async function run(values: Values) {
    if (mustSignIn) setAccount(await signIn(email, values));
    const newcomer = has_account ? {} : { name: values.optional("name"), password: values.raw("password") };
    enter(await api.post("/v1/auth/accept", { body: { token, ...newcomer } }), workspace_id);
  }
  return (
    <Gate title={`Join ${workspace_name}`} about={`${email} is invited with the ${role} role.`}>
      <Form submit="Join workspace" run={run}>
        {mustSignIn && <Password />}
        {!has_account && (
          <>
            <Name />
            <NewPassword />
          </>
        )}
      </Form>
    </Gate>
  );
}

export const GATES: Record<string, FunctionComponent> = {
  "/signin": SignIn,
  "/signup": () => (
    <RequestLink route="signup" title="Create an account" about="Real browsers for your agents, in a minute." />
  ),
  "/forgot": () => <RequestLink route="forgot" title="Reset your password" about="We will send you a link." />,
  "/verify": () => (
    <WithLink purpose="verify">
      <Verify />
    </WithLink>
  ),
  "/reset": () => (
    <WithLink purpose="reset">
      <Reset />
    </WithLink>
  ),
  "/invite": Invite,
};
