/** The first run: a live browser in one click, then the same from code. */

import { KeyRound } from "lucide-preact";
import { useState } from "preact/hooks";

import { api, can, workspace } from "../account";
import { Card, Page } from "../ui/basics";
import { Button, Code } from "../ui/buttons";
import { Choice } from "../ui/choice";
import { Field, Form } from "../ui/forms";
import { openSession } from "./sessions";

const SNIPPETS = {
  Python: (url: string, key: string) => `from cellwright import Cellwright

client = Cellwright("${url}", "${key}")
with client.sessions.create("https://example.com") as session:
    print(session.snapshot())
    session.click("a")`,
  TypeScript: (url: string, key: string) => `import { Cellwright } from "cellwright";

const client = new Cellwright({ url: "${url}", apiKey: "${key}" });
const session = await client.sessions.create({ url: "https://example.com" });
console.log((await session.snapshot()).snapshot);
await session.close();`,
  Playwright: (url: string, key: string) => `from cellwright import Cellwright

client = Cellwright("${url}", "${key}")
with client.sessions.create() as session, session.playwright() as page:
    page.goto("https://example.com")
    print(page.title())`,
  MCP: (url: string, key: string) =>
    JSON.stringify(
      { mcpServers: { cellwright: { url: `${url}/mcp`, headers: { Authorization: `Bearer ${key}` } } } },
      null,
      2,
    ),
  curl: (url: string, key: string) => `curl ${url}/v1/scrape \\
  -H "Authorization: Bearer ${key}" \\
  --json '{"url": "https://example.com"}'`,
};

type Client = keyof typeof SNIPPETS;

const INSTALLS: Partial<Record<Client, string>> = {
  Python: "pip install ./clients/python",
  TypeScript:
    "scripts/install && npm pack ./clients/typescript\n# Then, in your project:\nnpm install /path/to/cellwright-*.tgz",
  Playwright: "pip install ./clients/python playwright",
};

/** The server shows a key once, so this tab keeps it until it is closed or signs out. */
function useFirstKey() {
  const name = `cellwright.first-key.${workspace().id}`;
  const [key, setKey] = useState(sessionStorage.getItem(name));
  return [key, (made: string) => (sessionStorage.setItem(name, made), setKey(made))] as const;
}

export function Start() {
  const [client, setClient] = useState<Client>("Python");
  const [key, setKey] = useFirstKey();
  const createKey = async () => setKey((await api.post("/v1/keys", { body: { name: "First agent" } })).key);
  const names = Object.fromEntries(Object.keys(SNIPPETS).map((name) => [name, name])) as Record<Client, string>;
  return (
    <Page title="Get started" about="A browser of your own in one click, and then the same from your agent.">
      <Card title="1. Open a browser" about="Watch it live, and take over with your own mouse and keyboard.">
        <div class="start">
          <Form submit="Start a browser" run={({ optional }) => openSession({ url: optional("url") })}>
            <Field label="First page (optional)" name="url" placeholder="example.com" />
          </Form>
        </div>
      </Card>
      <Card
        title="2. Connect your agent"
        about={
          key
            ? "Your new key is in the code below. Copy it before you close this tab."
            : "Make a key, and it is filled in below."
        }
        actions={
          !key &&
          can("keys:manage") && (
            <Button icon={KeyRound} run={createKey}>
              Create an API key
            </Button>
          )
        }
        flush
      >
        <Choice look="tabs" label="Client" options={names} value={client} onChange={setClient} />
        <div class="padded form">
          {INSTALLS[client] && (
            <>
              <p>Install the SDK from a checkout of Cellwright's repository:</p>
              <Code>{INSTALLS[client]}</Code>
            </>
          )}
          <Code>{SNIPPETS[client](location.origin, key ?? "YOUR_API_KEY")}</Code>
        </div>
      </Card>
    </Page>
  );
}
