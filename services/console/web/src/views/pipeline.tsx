import { useState } from "preact/hooks";

import { compact, counted, duration, rate, sum } from "../lib/format";
import { usePoll } from "../lib/poll";
import {
  type Counter,
  type Reading,
  acceptedFrom,
  isBehind,
  lagOf,
  rateOf,
  secondsOf,
  tasksOf,
  totalOf,
  useReadings,
} from "../lib/readings";
import type { ViewProps } from "../lib/types";
import { Card, Header, Loading, Notice, Problem, Stat } from "../ui/basics";
import { Chart, SERIES_MAX } from "../ui/chart";
import { Tabs } from "../ui/controls";
import { type Audit, AuditCard } from "./audit";
import { Picture } from "./picture";
import { Welcome } from "./welcome";

interface Shown {
  readings: Reading[];
  latest: Reading;
}

function Stats({ readings, latest, audit }: Shown & { audit?: Audit }) {
  const filters = latest.flows.flatMap(({ name }) => tasksOf(latest, `filter.${name}`));
  const lag = lagOf(latest, filters);
  const lastHour = sum(latest.sources.flatMap(({ minutes }) => minutes));
  const inAudit = (term: "duplicates" | "in_flight"): string =>
    audit ? compact(sum(audit.flows.map((flow) => flow[term]))) : "–";
  return (
    <div class="stats">
      <Stat
        label="Accepted"
        value={rate(rateOf(readings, acceptedFrom()))}
        unit="events/s"
        note={`${compact(lastHour)} in the last hour`}
      />
      <Stat
        label="Delivered"
        value={rate(rateOf(readings, totalOf("filter", "delivered")))}
        unit="events/s"
        note={`to ${counted(latest.flows.length, "queue")}`}
      />
      <Stat
        label="Lag, at most"
        value={duration(lag)}
        tone={isBehind(latest, lag) ? "warn" : undefined}
        note={`${inAudit("in_flight")} in flight`}
      />
      <Stat label="Duplicates dropped" value={inAudit("duplicates")} note="in the last hour, over all queues" />
    </div>
  );
}

function liveChart({ readings, latest }: Shown) {
  const counters: [string, Counter][] = [
    ["Accepted", acceptedFrom()],
    ...latest.flows.map(({ name }): [string, Counter] => [`→ ${name}`, totalOf(`filter.${name}`, "delivered")]),
  ];

  return {
    format: rate,
    times: readings.map(({ now }) => secondsOf(now)),
    series: counters.slice(0, SERIES_MAX).map(([label, counter]) => ({
      label,
      values: readings.map((_, index) => rateOf(readings, counter, index) ?? null),
    })),
  };
}

function hourChart({ now, sources }: Reading) {
  const thisMinute = Math.floor(secondsOf(now) / 60);
  const busiest = sources.toSorted((a, b) => sum(b.minutes) - sum(a.minutes)).slice(0, SERIES_MAX);
  return {
    times: busiest[0]?.minutes.map((_, index, all) => 60 * (thisMinute - all.length + 1 + index)) ?? [],
    series: busiest.map(({ name, minutes }) => ({ label: name, values: minutes })),
  };
}

function Throughput(shown: Shown) {
  const [span, setSpan] = useState<"live" | "hour">("live");
  const tabs = (
    <Tabs
      options={[
        ["live", "Live"],
        ["hour", "Last hour"],
      ]}
      value={span}
      onChange={setSpan}
    />
  );
  return (
    <Card title="Throughput" about={span === "live" ? "events a second" : "events a minute, by source"} tools={tabs}>
      <Chart {...(span === "live" ? liveChart(shown) : hourChart(shown.latest))} height={150} />
    </Card>
  );
}

function Overview({ latest, error }: { latest: Reading; error?: Error }) {
  const readings = useReadings(latest);
  const audit = usePoll<Audit>("console/audit", 3000);
  return (
    <>
      <Header title="Pipeline" about="Every event, from its source to each queue that selects it." />
      <Problem error={error} />
      {latest.tasks
        .filter(({ halted }) => halted)
        .map(({ name, halted }) => (
          <Notice tone="bad">
            <b>{name}</b> has halted: {halted}. <code>oncelog admin skip</code> accepts the gap.
          </Notice>
        ))}
      <Stats readings={readings} latest={latest} audit={audit.data} />
      <Card>
        <Picture readings={readings} latest={latest} />
      </Card>
      <Throughput readings={readings} latest={latest} />
      <AuditCard audit={audit.data} error={error ? undefined : audit.error} />
    </>
  );
}

export function Pipeline({ install }: ViewProps) {
  const { data, error } = usePoll<Reading>("console/pipeline", 1000);
  if (data && !data.empty) return <Overview latest={data} error={error} />;
  if (error) return <Problem error={error} />;
  return data ? <Welcome install={install} /> : <Loading />;
}
