import { withQuery } from "../lib/api";
import { compact, counted, number, timeOfDay } from "../lib/format";
import { usePoll } from "../lib/poll";
import { link, refine } from "../lib/route";
import type { ViewProps } from "../lib/types";
import { Badge, Bar, Card, Empty, Header, Loading, Notice, Problem, Stat, Table, type Tone } from "../ui/basics";
import { colourOf } from "../ui/chart";
import { Code } from "../ui/code";
import { Select } from "../ui/controls";

type Sides = Record<"cohort" | "baseline", number>;
type Verdict = "stopped" | "lower" | "higher" | "new" | "unremarkable";

interface Name {
  name: string;
  verdict: Verdict;
  events: Sides;
  perUser: Sides;
}

interface Report {
  from: string | null;
  users: Sides;
  events: Sides;
  skipped: number;
  names: Name[];
  nameCount: number;
}

const EXAMPLE = `monitor:
  grey:
    - name: next-release
      versions: ["7.4.0"]`;

const TONES: Record<Verdict, Tone> = {
  stopped: "bad",
  lower: "warn",
  higher: "warn",
  new: "accent",
  unremarkable: "plain",
};
const COLOURS = { cohort: colourOf(0), baseline: "#b4b9c6" };
const change = new Intl.NumberFormat("en", { style: "percent", signDisplay: "exceptZero" });

function Row({ row: { name, verdict, events, perUser } }: { row: Name }) {
  const most = Math.max(perUser.cohort, perUser.baseline);
  return (
    <tr>
      <th scope="row" class="clip">
        <a href={link("live", { name })}>{name}</a>
      </th>
      <td>
        {verdict === "unremarkable" ? <span class="faint">alike</span> : <Badge tone={TONES[verdict]}>{verdict}</Badge>}
      </td>
      <td class="bars">
        <Bar share={perUser.cohort / most} colour={COLOURS.cohort} />
        <Bar share={perUser.baseline / most} colour={COLOURS.baseline} />
      </td>
      <td class="number">{compact(perUser.cohort)}</td>
      <td class="number">{compact(perUser.baseline)}</td>
      <td class={`number ${TONES[verdict]}`}>
        {perUser.baseline > 0 ? change.format(perUser.cohort / perUser.baseline - 1) : "–"}
      </td>
      <td class="number faint">
        {compact(events.cohort)} / {compact(events.baseline)}
      </td>
    </tr>
  );
}

function Comparison({ rule }: { rule: string }) {
  const { data, error } = usePoll<Report>(withQuery("console/grey", { rule }), 5000);
  if (!data) return error ? <Problem error={error} /> : <Loading />;
  if (!data.from) {
    return (
      <Card>
        <Empty icon="grey" title="No report yet">
          <p>No monitor has counted events under this rule. Is one running?</p>
        </Empty>
      </Card>
    );
  }
  const stopped = data.names.filter(({ verdict }) => verdict === "stopped").length;
  const flagged = data.names.filter(({ verdict }) => verdict !== "unremarkable").length;
  const legend = (
    <div class="legend">
      {Object.entries(COLOURS).map(([side, background]) => (
        <span>
          <i style={{ background }} /> {side}
        </span>
      ))}
    </div>
  );
  return (
    <>
      <Problem error={error} />
      {data.skipped > 0 && <Notice tone="warn">Monitors skipped {counted(data.skipped, "event")} in this time.</Notice>}
      <div class="stats">
        <Stat
          label="Cohort"
          value={number(data.users.cohort)}
          unit="users"
          note={counted(data.events.cohort, "event")}
        />
        <Stat
          label="Baseline"
          value={number(data.users.baseline)}
          unit="users"
          note={counted(data.events.baseline, "event")}
        />
        <Stat
          label="Names that differ"
          value={number(flagged)}
          unit={`of ${number(data.nameCount)}`}
          note="beyond what chance explains"
        />
        <Stat
          label="Names that stopped"
          value={number(stopped)}
          tone={stopped > 0 ? "bad" : "good"}
          note="sent by the baseline alone"
        />
      </div>
      <Card title="Events per user" about={`since ${timeOfDay(data.from)}, the worst first`} tools={legend}>
        <Table headings={["Name", "Verdict", "", "#Cohort", "#Baseline", "#Change", "#Events"]}>
          {data.names.map((row) => (
            <Row row={row} />
          ))}
        </Table>
      </Card>
    </>
  );
}

export function Grey({ install: { greyRules }, query }: ViewProps) {
  const rule = greyRules.find((name) => name === query.rule) ?? greyRules[0];
  return (
    <>
      <Header title="Grey releases" about="A cohort against everybody else, to catch a release that breaks tracking.">
        {rule && <Select label="Rule" options={greyRules} value={rule} onChange={(rule) => refine({ rule })} />}
      </Header>
      {rule ? (
        <Comparison key={rule} rule={rule} />
      ) : (
        <Card>
          <Empty icon="grey" title="No grey rules">
            <p>Pick a cohort in the configuration file, by version, by user or by percent.</p>
            <Code text={EXAMPLE} />
          </Empty>
        </Card>
      )}
    </>
  );
}
