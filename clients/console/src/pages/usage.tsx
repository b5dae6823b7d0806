import type { Schemas } from "cellwright";
import { Activity, Download as DownloadIcon } from "lucide-preact";
import { useState } from "preact/hooks";

import { api, fileUrl } from "../account";
import { bytes, count, duration } from "../format";
import { useLoad } from "../loading";
import { Card, Empty, Loaded, Page } from "../ui/basics";
import { Download } from "../ui/buttons";
import { Choice } from "../ui/choice";
import { Table } from "../ui/table";

const DAY_MS = 86_400_000;
const PERIODS = { 7: "7 days", 30: "30 days", 90: "90 days" };
const NAMES = { instance_seconds: "Browser time", sessions: "Sessions", egress_bytes: "Traffic" };
const FORMATS = { instance_seconds: duration, sessions: count, egress_bytes: bytes };

type Measure = keyof typeof NAMES;

const dayName = (day: string) =>
  new Date(day).toLocaleDateString(undefined, { month: "short", day: "numeric", timeZone: "UTC" });

function Chart({ days, usage, measure }: { days: string[]; usage: Schemas["Usage"]; measure: Measure }) {
  const format = FORMATS[measure];
  const amounts = new Map(usage.by_day.map((used) => [used.day, used[measure]]));
  const peak = Math.max(0, ...amounts.values());
  const unit =
    measure === "instance_seconds" ? 60 ** Math.min(2, Math.floor(Math.log(peak / 2 || 1) / Math.log(60))) : 1;
  const step = Math.max(1, unit * 10 ** Math.floor(Math.log10(peak / 2 / unit || 1)));
  const half = Math.max(1, Math.ceil(peak / 2 / step)) * step;
  return (
    <div class="chart" role="img" aria-label={`${NAMES[measure]} by day. The highest is ${format(peak)}.`}>
      <div class="scale">
        {[2 * half, half, 0].map((mark) => (
          <span>{format(mark)}</span>
        ))}
      </div>
      <div class="bars">
        {days.map((day) => {
          const amount = amounts.get(day) ?? 0;
          return <div title={`${dayName(day)}: ${format(amount)}`} style={{ height: `${(50 * amount) / half}%` }} />;
        })}
      </div>
      <div class="days">
        {[0, days.length >> 1, -1].map((index) => (
          <span>{dayName(days.at(index)!)}</span>
        ))}
      </div>
    </div>
  );
}

export function Usage() {
  const [period, setPeriod] = useState("30");
  const [measure, setMeasure] = useState<Measure>("instance_seconds");
  const days = Array.from({ length: +period }, (_, index) =>
    new Date(Date.now() - (+period - 1 - index) * DAY_MS).toISOString().slice(0, 10),
  );
  const query = { from: days[0], to: days.at(-1) };
  const usage = useLoad(() => api.get("/v1/usage", { query }), query);
  const actions = (
    <>
      <Choice<string> label="Period" options={PERIODS} value={period} onChange={setPeriod} />
      <Download icon={DownloadIcon} url={fileUrl("/v1/usage/export", query)}>
        Export CSV
      </Download>
    </>
  );
  return (
    <Page title="Usage" about="A session counts once it has closed, on the day (UTC) that it ended." actions={actions}>
      <Loaded of={usage}>
        {(usage) => (
          <>
            <div class="figures">
              {(Object.keys(NAMES) as Measure[]).map((name) => (
                <div class="card">
                  <small>{NAMES[name]}</small>
                  <strong>{FORMATS[name](usage[name])}</strong>
                </div>
              ))}
              <div class="card">
                <small>Stored</small>
                <strong>{bytes(usage.stored_bytes)}</strong>
              </div>
            </div>
            <Card
              title="By day"
              actions={<Choice label="Measure" options={NAMES} value={measure} onChange={setMeasure} />}
            >
              <Chart days={days} usage={usage} measure={measure} />
            </Card>
            <Card title="By key" flush>
              <Table
                of={{ data: usage.by_key }}
                columns={{
                  "Key or person": ({ key_name }) => <strong class="long">{key_name}</strong>,
                  "Browser time": (used) => duration(used.instance_seconds),
                  Sessions: (used) => count(used.sessions),
                  Traffic: (used) => bytes(used.egress_bytes),
                  Downloads: (used) => bytes(used.download_bytes),
                }}
                empty={<Empty icon={Activity} title="Nothing was used in this period" />}
              />
            </Card>
          </>
        )}
      </Loaded>
    </Page>
  );
}
