import { mayEdit, withQuery } from "../lib/api";
import { ago, dateAndTime, number } from "../lib/format";
import { usePoll } from "../lib/poll";
import { type Query, link, refine } from "../lib/route";
import type { NameKind, NameRow, Names, ViewProps } from "../lib/types";
import { Badge, Card, Empty, Header, Loading, Problem, Table } from "../ui/basics";
import { Search, Tabs } from "../ui/controls";
import { Icon } from "../ui/icon";
import { EventPage, StateBadge } from "./definition";

const PAGE = 50;
const KINDS: [NameKind, string][] = [
  ["all", "All"],
  ["registered", "Registered"],
  ["unregistered", "Unregistered"],
  ["core", "Core"],
  ["low", "Low priority"],
];

function Row({ row }: { row: NameRow }) {
  return (
    <tr>
      <th scope="row">
        <a href={link("catalog", { name: row.name })}>{row.name}</a> <span class="faint">{row.description}</span>
      </th>
      <td>
        <StateBadge state={row.state} />
      </td>
      <td>{row.priority === "core" ? <Badge tone="accent">core</Badge> : <span class="faint">{row.priority}</span>}</td>
      <td>{row.owner}</td>
      <td class="faint">{row.sources?.toSorted().join(", ")}</td>
      <td class="number">{number(row.events)}</td>
      <td class="number faint">{row.lastSeen && ago(row.lastSeen)}</td>
    </tr>
  );
}

function coverage({ lookingBack, since, overflowed }: Names): string {
  const period = since ? `Events counted since ${dateAndTime(since)}` : "Events counted over all that is retained";
  return `${period}${lookingBack ? ", and looking further back…" : "."}${overflowed ? " Too many names to list all." : ""}`;
}

function Pager({ offset, total }: { offset: number; total: number }) {
  if (total <= PAGE && offset === 0) return null;
  return (
    <div class="row">
      {number(Math.min(offset + 1, total))}–{number(Math.min(offset + PAGE, total))} of {number(total)}
      <button disabled={offset === 0} onClick={() => refine({ offset: Math.max(0, offset - PAGE) })}>
        Previous
      </button>
      <button disabled={offset + PAGE >= total} onClick={() => refine({ offset: offset + PAGE })}>
        Next
      </button>
    </div>
  );
}

function List({ query: { search = "", show = "all", offset = "0" } }: { query: Query }) {
  const { data, error } = usePoll<Names>(withQuery("console/names", { search, show, offset }), ({ lookingBack }) =>
    lookingBack ? 400 : 3000,
  );
  const tabs = KINDS.map(([kind, label]): [string, string] => [
    kind,
    data ? `${label} ${number(data.counts[kind])}` : label,
  ]);
  return (
    <>
      <Header title="Catalog" about="What each event means, who owns it, and the schema that it must keep.">
        {mayEdit() && (
          <a class="button primary" href={link("catalog", { new: 1 })}>
            <Icon name="plus" /> New event
          </a>
        )}
      </Header>
      <Problem error={error} />
      <div class="row filters">
        <Search label="Search names and owners" value={search} onChange={(search) => refine({ search, offset: "" })} />
        <Tabs options={tabs} value={show} onChange={(show) => refine({ show, offset: "" })} />
      </div>
      <Card>
        {!data && <Loading />}
        {data?.names.length === 0 && (
          <Empty icon="catalog" title="No such names">
            <p>Names that your apps send show here by themselves, ready to register.</p>
          </Empty>
        )}
        {Boolean(data?.names.length) && (
          <Table fixed="names" headings={["Name", "State", "Priority", "Owner", "Sources", "#Events", "#Last seen"]}>
            {data?.names.map((row) => (
              <Row key={row.name} row={row} />
            ))}
          </Table>
        )}
        {data && (
          <footer>
            {coverage(data)}
            <Pager offset={Number(offset)} total={data.counts[show as NameKind]} />
          </footer>
        )}
      </Card>
    </>
  );
}

export function Catalog({ query }: ViewProps) {
  const { name = "" } = query;
  return name || query.new ? <EventPage key={name} name={name} /> : <List query={query} />;
}
