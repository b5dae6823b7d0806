import { Server } from "lucide-preact";

import { api } from "../account";
import { useLoad } from "../loading";
import { Card, Empty, Meter, Page, Status, Time } from "../ui/basics";
import { Table } from "../ui/table";

export function Fleet() {
  return (
    <Page title="Fleet" about="The nodes that run browsers, for every workspace on this server.">
      <Card flush>
        <Table
          of={useLoad(async () => (await api.get("/v1/fleet")).data, "", { everyMs: 3000 })}
          columns={{
            Node: ({ id, mode }) => (
              <>
                <strong class="long">{id}</strong>
                <small>{mode === "hosted" ? "Sealed cells" : "Plain processes"}</small>
              </>
            ),
            Status: ({ status }) => <Status of={status} />,
            Region: ({ region }) => region,
            Sessions: ({ sessions, capacity }) => (
              <>
                {sessions} of {capacity}
                <Meter label="Load" used={sessions} limit={capacity} />
              </>
            ),
            "Warm pool": ({ warm }) => warm,
            Heartbeat: ({ last_heartbeat_at }) => <Time at={last_heartbeat_at} />,
          }}
          empty={
            <Empty icon={Server} title="No node has registered">
              Start one with cellwright node.
            </Empty>
          }
        />
      </Card>
    </Page>
  );
}
