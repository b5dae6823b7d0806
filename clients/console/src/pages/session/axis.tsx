/** Steps, pictures, console messages and requests on one time axis. A click on it goes to that time. */

import type { Schemas, SessionEvent } from "cellwright";

import { count } from "../../format";
import { isError, type Moment, timeOf } from "./moment";

const COLUMNS = 300;

interface Mark {
  from: number;
  to?: number;
  bad?: boolean;
}

interface Props {
  start: number;
  steps: Schemas["RecordedStep"][];
  frames: Schemas["Frame"][];
  logs: SessionEvent[];
  moment?: Moment;
  seek: (time: number) => void;
}

export function TimeAxis({ start, steps, frames, logs, moment, seek }: Props) {
  const logged = (type: string) =>
    logs
      .filter((event) => event.type === type)
      .map((event) => ({
        from: timeOf(event),
        to: timeOf(event) + Number(event.data.duration_ms ?? 0),
        bad: isError(event),
      }));
  const lanes: Record<string, Mark[]> = {
    Steps: steps.map(({ time, ok }) => ({ from: Date.parse(time), bad: !ok })),
    Pictures: frames.map(({ time }) => ({ from: Date.parse(time) })),
    Console: logged("console"),
    Requests: logged("request"),
  };
  const end = Object.values(lanes)
    .flat()
    .reduce((last, { from, to }) => Math.max(last, to ?? from), start + 1);
  const columnOf = (time: number) => Math.round(Math.max(0, Math.min(1, (time - start) / (end - start))) * COLUMNS);
  const span = (from: number, to: number) => ({
    left: `${(100 * columnOf(from)) / COLUMNS}%`,
    width: `${(100 * (columnOf(to) - columnOf(from))) / COLUMNS}%`,
  });
  // Marks that would be drawn on one another are drawn once, so that a long recording stays light.
  const distinct = (marks: Mark[]) =>
    new Map(
      marks.map((mark) => [`${columnOf(mark.from)} ${columnOf(mark.to ?? mark.from)} ${mark.bad}`, mark]),
    ).values();
  function choose(event: MouseEvent) {
    const { left, width } = (event.currentTarget as HTMLElement).getBoundingClientRect();
    seek(start + ((event.clientX - left) / width) * (end - start));
  }
  return (
    <div class="axis" role="img" aria-label="Steps, pictures, console messages and requests over time">
      <div>
        {Object.keys(lanes).map((name) => (
          <span>{name}</span>
        ))}
      </div>
      <div class="lanes" onClick={choose}>
        {moment && <b style={span(moment.from, moment.to)} />}
        {Object.entries(lanes).map(([name, marks]) => (
          <div data-lane={name}>
            {Array.from(distinct(marks), ({ from, to, bad }) => (
              <i class={bad ? "bad" : ""} style={span(from, to ?? from)} />
            ))}
          </div>
        ))}
        <div class="times">
          {[0, 0.5, 1].map((part) => (
            <span>{count((part * (end - start)) / 1000, 1)} s</span>
          ))}
        </div>
      </div>
    </div>
  );
}
