import type { Schemas } from "cellwright";
import { Network, Plus } from "lucide-preact";

import { api, can } from "../account";
import { moment, words } from "../format";
import { useLoad } from "../loading";
import { usePages } from "../paging";
import { href } from "../router";
import { Card, Empty, Facts, Loaded, Page, Status, Tags, Time } from "../ui/basics";
import { Button, Code } from "../ui/buttons";
import { ask } from "../ui/dialogs";
import { Field, type Values } from "../ui/forms";
import { Table } from "../ui/table";

const ONE = "/v1/crawls/{crawl_id}";

const counts = (crawl: Schemas["Crawl"]) =>
  `${crawl.pages_succeeded} read, ${crawl.pages_failed} failed, ${crawl.pages_queued} ${crawl.ended_at ? "left" : "queued"}`;

function create(): void {
  const run = async ({ text }: Values) => {
    await api.crawls.create(text("url"), { max_pages: Number(text("max_pages") || 100), main_content: true });
  };
  ask(
    "New crawl",
    { submit: "Start", run },
    <>
      <Field label="Address" name="url" required hint="The crawl stays on this site, and obeys its robots.txt." />
      <Field label="Most pages" name="max_pages" type="number" placeholder="100" />
    </>,
  );
}

async function view(crawl_id: string, position: number): Promise<void> {
  const { data } = await api.get(`${ONE}/pages`, { crawl_id, query: { cursor: String(position - 1), limit: 1 } });
  const page = data[0]!;
  const content = page.markdown ?? page.text ?? page.html ?? page.links?.map(({ url }) => url).join("\n");
  ask(page.title || page.url, { submit: "Done", run: async () => {} }, <Code>{content ?? "It has no text."}</Code>);
}

export function Crawls() {
  const start = can("sessions:write") && (
    <Button kind="primary" icon={Plus} run={create}>
      New crawl
    </Button>
  );
  return (
    <Page title="Crawls" about="Whole sites, read a page at a time." actions={start}>
      <Card flush>
        <Table
          of={usePages("/v1/crawls", undefined, { everyMs: 3000 })}
          columns={{
            Site: ({ id, urls }) => (
              <a class="long" href={href(`/crawls/${id}`)}>
                {urls[0]}
              </a>
            ),
            Status: ({ status }) => <Status of={status} />,
            Pages: counts,
            Started: ({ created_at }) => <Time at={created_at} />,
          }}
          empty={<Empty icon={Network} title="No crawls yet" />}
        />
      </Card>
    </Page>
  );
}

export function CrawlPage({ id }: { id: string }) {
  const crawl = useLoad(() => api.crawls.get(id), id, { everyMs: 1500 });
  const pages = usePages(`${ONE}/pages`, { crawl_id: id, query: { content: false } }, { everyMs: 3000 });
  const cancel = crawl.data && !crawl.data.ended_at && can("sessions:write") && (
    <Button kind="danger" run={() => api.crawls.cancel(id)}>
      Cancel crawl
    </Button>
  );
  return (
    <Page title={`Crawl ${id.slice(-8)}`} back={["Crawls", href("/crawls")]} actions={cancel}>
      <Loaded of={crawl}>
        {(crawl) => (
          <>
            {crawl.error && <p class="notice bad">{crawl.error.message}</p>}
            <Card>
              <Facts
                of={{
                  Status: <Status of={crawl.status} />,
                  Started: moment(crawl.created_at),
                  Pages: counts(crawl),
                  Skipped: <Tags of={Object.entries(crawl.skipped ?? {}).map(([why, n]) => `${words(why)}: ${n}`)} />,
                }}
              />
            </Card>
            <Card title="Pages" flush>
              <Table
                of={pages}
                columns={{
                  Page: ({ title, url }) => (
                    <>
                      <strong class="long">{title}</strong>
                      <small class="long">{url}</small>
                    </>
                  ),
                  Result: ({ error, status }) => error?.message ?? status,
                  Actions: ({ error, position }) => !error && <Button run={() => view(id, position)}>View</Button>,
                }}
                empty={<Empty icon={Network} title="No page has been read" />}
              />
            </Card>
          </>
        )}
      </Loaded>
    </Page>
  );
}
