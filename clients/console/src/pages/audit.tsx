import { Download as DownloadIcon, ScrollText } from "lucide-preact";

import { fileUrl } from "../account";
import { moment, shortId } from "../format";
import { usePages } from "../paging";
import { setQuery, useQuery } from "../router";
import { Card, Empty, Page, Tags } from "../ui/basics";
import { Download } from "../ui/buttons";
import { usePeriod } from "../ui/period";
import { Table } from "../ui/table";

export function Audit() {
  const [period, periodFields] = usePeriod();
  const query = { q: useQuery("q") || undefined, ...period };
  return (
    <Page
      title="Audit log"
      about="Who changed what. No entry can be altered or deleted."
      actions={
        <Download icon={DownloadIcon} url={fileUrl("/v1/audit/export", query)}>
          Export CSV
        </Download>
      }
    >
      <Card flush>
        <div class="toolbar">
          <input
            type="search"
            aria-label="Search"
            placeholder="Search people, actions and ids"
            defaultValue={query.q}
            onChange={(event) => setQuery({ q: event.currentTarget.value.trim() })}
          />
          {periodFields}
        </div>
        <Table
          of={usePages("/v1/audit", { query })}
          columns={{
            Action: ({ action, subject }) => (
              <>
                <code>{action}</code>
                {subject && (
                  <small class="mono" title={subject}>
                    {shortId(subject)}
                  </small>
                )}
              </>
            ),
            Who: ({ actor_name }) => <span class="long">{actor_name}</span>,
            When: ({ at }) => (
              <time class="long" dateTime={at}>
                {moment(at)}
              </time>
            ),
            Details: ({ details }) => <Tags of={details} />,
          }}
          empty={<Empty icon={ScrollText} title="No entry matches" />}
        />
      </Card>
    </Page>
  );
}
