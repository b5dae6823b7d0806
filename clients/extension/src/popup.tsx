import "../../console/src/styles/base.css";
import "../../console/src/styles/components.css";
import "../../console/src/styles/pages.css";
import "./popup.css";

import type { Cellwright } from "cellwright";
import { render } from "preact";
import { useMemo, useState } from "preact/hooks";

import { plural } from "../../console/src/format";
import { useLoad } from "../../console/src/loading";
import { type Approval, HeldAction, PENDING_EVERY_MS, pendingOf } from "../../console/src/ui/approval";
import { Card, Loaded } from "../../console/src/ui/basics";
import { Button, Toasts } from "../../console/src/ui/buttons";
import { Field, Form, type Values } from "../../console/src/ui/forms";
import { sendLogin } from "./login";
import { clientOf, connect, disconnect, savedServer, type Server, showCount } from "./server";

function Connect() {
  return (
    <Card title="Connect to your server" about="In its console, choose API keys, then “Key for the extension”.">
      <Form submit="Connect" run={({ text }) => connect(text("url"), text("key"))}>
        <Field label="Server" name="url" initial="http://127.0.0.1:8700" required />
        <Field label="API key" name="key" type="password" required />
      </Form>
    </Card>
  );
}

function Login({ api, tab }: { api: Cellwright; tab?: chrome.tabs.Tab }) {
  const [sent, setSent] = useState<string>();
  if (!tab?.url?.startsWith("http"))
    return <Card title="Send a login" about="Go to a site that you are signed in to, and open this again." />;
  const { hostname } = new URL(tab.url);
  async function run({ text }: Values) {
    setSent(undefined);
    const { cookies, skipped, leftOut } = await sendLogin(api, tab!, text("profile"));
    const lacking = leftOut.length
      ? ` These databases were left out: ${leftOut.join(", ")}.`
      : skipped
        ? " Some records cannot be copied, and were left out."
        : "";
    setSent(`Sent ${plural(cookies, "cookie")} and the site's storage to “${text("profile")}”.${lacking}`);
  }
  return (
    <Card title={`Your login to ${hostname}`} about="Anyone who can use the profile can then act as you there.">
      <Form submit="Send login" run={run}>
        <Field label="Profile" name="profile" initial={hostname} required />
      </Form>
      {sent && (
        <p class="notice good" role="status">
          {sent}
        </p>
      )}
    </Card>
  );
}

function Approvals({ api }: { api: Cellwright }) {
  async function load() {
    const { data } = await pendingOf(api);
    await showCount(data.length);
    return data.reverse();
  }
  const held = (approval: Approval) => {
    const link = (
      <a href={`${api.url}/console/sessions/${approval.session_id}`} target="_blank">
        Watch the session
      </a>
    );
    return (
      <Card key={approval.id} flush>
        <HeldAction api={api} approval={approval} link={link} />
      </Card>
    );
  };
  return (
    <Loaded of={useLoad(load, "", { everyMs: PENDING_EVERY_MS })}>
      {(pending) => (pending.length ? pending.map(held) : <p class="notice">No action is waiting for approval.</p>)}
    </Loaded>
  );
}

function Connected({ server }: { server: Server }) {
  const api = useMemo(() => clientOf(server), [server.url, server.apiKey]);
  const tabs = useLoad(() => chrome.tabs.query({ active: true, currentWindow: true }));
  return (
    <>
      <Approvals api={api} />
      <Loaded of={tabs}>{([tab]) => <Login api={api} tab={tab} />}</Loaded>
    </>
  );
}

function Popup() {
  const server = useLoad(savedServer);
  return (
    <main>
      <header>
        <img src="icon.png" alt="" width={22} height={22} />
        <h1>Cellwright</h1>
        {server.data && (
          <>
            <a href={`${server.data.url}/console/`} target="_blank">
              Console
            </a>
            <Button kind="quiet" run={disconnect}>
              Disconnect
            </Button>
          </>
        )}
      </header>
      <Loaded of={server}>{(saved) => (saved ? <Connected server={saved} /> : <Connect />)}</Loaded>
      <Toasts />
    </main>
  );
}

render(<Popup />, document.body);
