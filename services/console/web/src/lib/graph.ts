// The pipeline as boxes in columns, and the edges between them.
import { compact, counted, rate, sentence, sum } from "./format";
import {
  type Counter,
  type Flow,
  type Reading,
  type Task,
  acceptedFrom,
  lagOf,
  rateOf,
  tasksOf,
  totalOf,
} from "./readings";
import { link } from "./route";

export interface Box {
  id: string;
  title: string;
  note: string;
  /** The boxes that feed it. */
  inputs: string[];
  /** Absent for a stage that keeps no count. */
  counter?: Counter;
  lag?: number;
  halted?: boolean;
  href?: string;
}

export interface Column {
  title: string;
  boxes: Box[];
}

const SOURCES_SHOWN = 6;

function stateOf(latest: Reading, tasks: Task[]): Pick<Box, "lag" | "halted"> {
  return { lag: lagOf(latest, tasks), halted: tasks.some(({ halted }) => halted) };
}

function sourceBoxes(latest: Reading): Box[] {
  const names = latest.sources.toSorted((a, b) => b.accepted - a.accepted).map(({ name }) => name);
  const rest = names.length > SOURCES_SHOWN ? names.splice(SOURCES_SHOWN - 1) : [];
  const volumeOf = (some: string[]): string =>
    `${compact(sum(latest.sources.flatMap(({ name, minutes }) => (some.includes(name) ? minutes : []))))} in the last hour`;
  const boxes = names.sort().map((name): Box => {
    const href = link("live", { source: name });
    return {
      id: `source.${name}`,
      title: name,
      note: volumeOf([name]),
      inputs: [],
      counter: acceptedFrom([name]),
      href,
    };
  });
  const others = {
    id: "others",
    title: `${rest.length} more`,
    note: volumeOf(rest),
    inputs: [],
    counter: acceptedFrom(rest),
  };
  return rest.length > 0 ? [...boxes, others] : boxes;
}

function flowBox(latest: Reading, { name, events, from, grey }: Flow): Box {
  const id = `flow.${name}`;
  const origin = from
    ? { note: `from ${from}`, inputs: [`queue.${from}`] }
    : { note: events.includes("*") ? "every name" : events.join(", "), inputs: ["fanout"] };
  return {
    id,
    title: name,
    ...(grey ? { note: `cohort ${grey}`, inputs: [] } : origin),
    counter: totalOf(id, "wrote"),
    ...stateOf(latest, [...tasksOf(latest, id), ...tasksOf(latest, `join.${name}`)]),
  };
}

function queueBox(readings: Reading[], latest: Reading, { name }: Flow): Box {
  const filter = `filter.${name}`;
  const repeats = rateOf(readings, totalOf(filter, "duplicates"));
  return {
    id: `queue.${name}`,
    title: name,
    note: repeats ? `drops ${rate(repeats)} repeats/s` : "each event once",
    inputs: [`flow.${name}`],
    counter: totalOf(filter, "delivered"),
    ...stateOf(latest, tasksOf(latest, filter)),
  };
}

function readerBoxes(latest: Reading): Box[] {
  const readers = latest.tasks.filter(({ name, queue }) => queue && !name.startsWith("flow."));
  const place = ({ queue }: Task): number => latest.flows.findIndex(({ name }) => queue === `queue.${name}`);
  const groups = Map.groupBy(
    readers.sort((a, b) => place(a) - place(b)),
    ({ name }) => name.split(".", 2).join("."),
  );
  return [...groups].map(([id, tasks]) => {
    const [kind = "", name = ""] = id.split(".");
    const names =
      kind === "aggregate"
        ? { title: name, note: kind, href: link("aggregates", { name }) }
        : { title: sentence(kind), note: `of ${name}` };
    return { id, ...names, inputs: [...new Set(tasks.map(({ queue }) => queue))], ...stateOf(latest, tasks) };
  });
}

export function columnsOf(readings: Reading[], latest: Reading): Column[] {
  const sources = sourceBoxes(latest);
  const access: Box = {
    id: "access",
    title: "Access",
    note: counted(latest.nodes.length, "node"),
    inputs: sources.map(({ id }) => id),
    counter: acceptedFrom(),
    lag: lagOf(latest, latest.nodes),
  };
  const splitters = tasksOf(latest, "fanout");
  const fanout: Box = {
    id: "fanout",
    title: "Fan-out",
    note: counted(splitters.length, "task"),
    inputs: ["access"],
    counter: totalOf("fanout", "wrote"),
    ...stateOf(latest, splitters),
  };
  return [
    { title: "Sources", boxes: sources },
    { title: "Accept", boxes: [access] },
    { title: "Split", boxes: [fanout] },
    { title: "Flows", boxes: latest.flows.map((flow) => flowBox(latest, flow)) },
    { title: "Queues", boxes: latest.flows.map((flow) => queueBox(readings, latest, flow)) },
    { title: "Readers", boxes: readerBoxes(latest) },
  ].filter(({ boxes }) => boxes.length > 0);
}
