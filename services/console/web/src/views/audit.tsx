import { number, sentence, timeOfDay } from "../lib/format";
import { link } from "../lib/route";
import { Badge, Card, Loading, Notice, Problem, Table } from "../ui/basics";
import { Icon } from "../ui/icon";

const COLUMNS = {
  accepted: "Accepted",
  replayed: "+ Replayed",
  delivered: "= Delivered",
  duplicates: "+ Duplicates",
  not_selected: "+ Not selected",
  before_start: "+ Before start",
  dropped: "+ Dropped",
  dead_letters: "+ Dead letters",
  in_flight: "+ In flight",
  unexplained: "Unexplained",
};

type Term = keyof typeof COLUMNS;
type Balance = Record<Term, number> & { flow: string };

export interface Audit {
  flows: Balance[];
  mismatches: { stage: string; flow: string; source: string; minute: string; detail: string }[];
  incomplete: string[];
}

function Verdict({ audit }: { audit: Audit }) {
  if (audit.mismatches.length > 0) return <Badge tone="bad">Mismatch</Badge>;
  if (audit.incomplete.length > 0) return <Badge tone="warn">Incomplete</Badge>;
  return (
    <Badge tone="good">
      <Icon name="check" /> Balanced
    </Badge>
  );
}

function Cell({ balance, term }: { balance: Balance; term: Term }) {
  const text = number(balance[term]);
  if (term === "unexplained") return <b class={balance[term] === 0 ? "good" : "bad"}>{text}</b>;
  if (balance[term] === 0) return <span class="faint">0</span>;
  return term === "dead_letters" ? <a href={link("letters")}>{text}</a> : <>{text}</>;
}

function Books({ audit }: { audit: Audit }) {
  return (
    <>
      {audit.mismatches.map(({ stage, flow, source, minute, detail }) => (
        <Notice tone="bad">
          {sentence(stage)} {flow}, source {source}, at {timeOfDay(minute)}: {detail}
        </Notice>
      ))}
      {audit.incomplete.map((why) => (
        <Notice tone="warn">{sentence(why)}</Notice>
      ))}
      <Table headings={["Flow", ...Object.values(COLUMNS).map((heading) => `#${heading}`)]}>
        {audit.flows.map((balance) => (
          <tr>
            <th scope="row">{balance.flow}</th>
            {Object.keys(COLUMNS).map((term) => (
              <td class="number">
                <Cell balance={balance} term={term as Term} />
              </td>
            ))}
          </tr>
        ))}
      </Table>
    </>
  );
}

export function AuditCard({ audit, error }: { audit?: Audit; error?: Error }) {
  return (
    <Card
      title="Audit"
      about="what became of the last hour's events"
      tools={audit && !error && <Verdict audit={audit} />}
    >
      <Problem error={error} />
      {audit ? <Books audit={audit} /> : <Loading />}
    </Card>
  );
}
