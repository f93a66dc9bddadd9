import { withQuery } from "../lib/api";
import { dateAndTime, number, sum } from "../lib/format";
import { asText } from "../lib/json";
import { usePoll } from "../lib/poll";
import { secondsOf } from "../lib/readings";
import { refine } from "../lib/route";
import type { ViewProps } from "../lib/types";
import { Bar, Card, Empty, Header, Loading, Problem, Table } from "../ui/basics";
import { Chart, SERIES_MAX, colourOf } from "../ui/chart";
import { Code } from "../ui/code";
import { Select, Tabs } from "../ui/controls";

interface Aggregate {
  name: string;
  flow: string;
  by: string[];
  window: string;
  values: Record<string, string>;
}

type Value = number | null | { value: string; count: number }[];

interface Row {
  window: string | null;
  by: Record<string, unknown>;
  values: Partial<Record<string, Value>>;
}

const EXAMPLE = `aggregates:
  - name: visits
    flow: all
    by: [event]
    window: hour
    values: {pv: count, uv: distinct(userId)}`;

const CHARTED_WINDOWS = 60;
const ROWS_SHOWN = 50;

const labelOf = (row: Row): string => Object.values(row.by).map(asText).join(" · ") || "Total";
const numberOf = (row: Row | undefined, value: string): number | null =>
  typeof row?.values[value] === "number" ? row.values[value] : null;

function cellText(value?: Value): string {
  if (Array.isArray(value)) return value.map((top) => `${asText(top.value)} (${number(top.count)})`).join(", ");
  return typeof value === "number" ? number(value) : "–";
}

function useRows(aggregate: Aggregate, value: string, range: Record<string, number | string>) {
  const path = withQuery(`aggregates/${encodeURIComponent(aggregate.name)}`, { ...range, sort: value && `-${value}` });
  return usePoll<{ rows: Row[] }>(path, 5000);
}

function OverTime({ aggregate, value }: { aggregate: Aggregate; value: string }) {
  const rows = useRows(aggregate, value, { last: CHARTED_WINDOWS, limit: 3000 }).data?.rows ?? [];
  const windows = [...new Set(rows.map(({ window }) => window ?? ""))].sort();
  if (windows.length < 2) return null;
  const size = (group: Row[]): number => sum(group.map((row) => numberOf(row, value) ?? 0));
  const groups = [...Map.groupBy(rows, ({ by }) => JSON.stringify(by)).values()].sort((a, b) => size(b) - size(a));
  const series = groups.slice(0, SERIES_MAX).map((group) => ({
    label: group[0] ? labelOf(group[0]) : "",
    values: windows.map((start) =>
      numberOf(
        group.find(({ window }) => window === start),
        value,
      ),
    ),
  }));
  const about = `by ${aggregate.window}${groups.length > SERIES_MAX ? `, the ${SERIES_MAX} biggest groups` : ""}`;
  return (
    <Card title={`${value} = ${aggregate.values[value]}`} about={about}>
      <Chart times={windows.map(secondsOf)} series={series} height={280} />
    </Card>
  );
}

function Latest({ aggregate, value, timed }: { aggregate: Aggregate; value: string; timed: boolean }) {
  const { data, error } = useRows(aggregate, value, { limit: ROWS_SHOWN, ...(timed && { window: "latest" }) });
  if (!data) return error ? <Problem error={error} /> : <Loading />;
  const [first] = data.rows;
  if (!first) {
    return (
      <Card>
        <Empty icon="aggregates" title="Nothing counted yet">
          <p>Rows show once the flow {aggregate.flow} has delivered an event.</p>
        </Empty>
      </Card>
    );
  }
  const names = Object.keys(aggregate.values);
  const title = timed ? `Latest ${aggregate.window}` : `Window: ${aggregate.window}`;
  return (
    <Card title={title} about={first.window ? `from ${dateAndTime(first.window)}` : undefined}>
      <Problem error={error} />
      <Table headings={[aggregate.by.join(" · "), "", ...names.map((name) => `#${name}`)]}>
        {data.rows.map((row) => (
          <tr>
            <th scope="row" class="clip">
              {labelOf(row)}
            </th>
            <td class="bars">
              <Bar share={(numberOf(row, value) ?? 0) / (numberOf(first, value) ?? 0)} colour={colourOf(0)} />
            </td>
            {names.map((name) => (
              <td class="number clip">{cellText(row.values[name])}</td>
            ))}
          </tr>
        ))}
      </Table>
    </Card>
  );
}

export function Aggregates({ query }: ViewProps) {
  const { data, error } = usePoll<{ aggregates: Aggregate[] }>("aggregates", 10_000);
  const all = data?.aggregates ?? [];
  const aggregate = all.find(({ name }) => name === query.name) ?? all[0];
  const numeric = Object.entries(aggregate?.values ?? {}).flatMap(([name, how]) =>
    how.startsWith("top") ? [] : [name],
  );
  const value = numeric.find((name) => name === query.value) ?? numeric[0] ?? "";
  const timed = ["minute", "hour", "day"].includes(aggregate?.window ?? "");
  return (
    <>
      <Header title="Aggregates" about="Running counts of the queues, in which each event counts once." />
      <Problem error={error} />
      {aggregate && (
        <div class="stack" key={aggregate.name}>
          <div class="row filters">
            <Select
              label="Aggregate"
              options={all.map(({ name }) => name)}
              value={aggregate.name}
              onChange={(name) => refine({ name })}
            />
            <Tabs options={numeric.map((name) => [name, name])} value={value} onChange={(value) => refine({ value })} />
            <span class="faint">of the flow {aggregate.flow}</span>
          </div>
          {timed && value && <OverTime aggregate={aggregate} value={value} />}
          <Latest aggregate={aggregate} value={value} timed={timed} />
        </div>
      )}
      {data && !aggregate && (
        <Card>
          <Empty icon="aggregates" title="No aggregates">
            <p>Add one to the configuration file to chart it here.</p>
            <Code text={EXAMPLE} />
          </Empty>
        </Card>
      )}
    </>
  );
}
