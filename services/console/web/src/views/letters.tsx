import { useMemo, useState } from "preact/hooks";

import { type Parameters, call, mayEdit, withQuery } from "../lib/api";
import { ago, counted, number, sum } from "../lib/format";
import { asText, indented } from "../lib/json";
import { useAction, usePoll } from "../lib/poll";
import { link, refine } from "../lib/route";
import type { ViewProps } from "../lib/types";
import { Badge, Card, Empty, Header, Loading, Notice, PickableRow, Problem, Table } from "../ui/basics";
import { Code } from "../ui/code";
import { CloseButton, Confirm, Select } from "../ui/controls";
import { Icon } from "../ui/icon";

type Facet = "reason" | "flow" | "source";
type Group = Record<Facet, string> & { count: number };

interface Letter {
  text: string;
  reason: string;
  detail: string;
  flow: string | null;
  source: string;
  fingerprint: string;
  receivedAt: string;
  event: { event?: unknown; type?: unknown; messageId?: unknown } | null;
}

interface Replay {
  running: boolean;
  replayed: number;
  refused: { why: string; count: number }[];
  error: string;
}

const totalOf = (groups: Group[]): number => sum(groups.map(({ count }) => count));
const nameOf = ({ event }: Letter): string =>
  asText(event?.event ?? (typeof event?.type === "string" ? `$${event.type}` : ""));

function ReplayNotice({ replay: { running, replayed, refused, error } }: { replay: Replay }) {
  return (
    <Notice tone={error ? "bad" : refused.length > 0 ? "warn" : "good"}>
      <b>
        {running ? "Replaying:" : "Replayed"} {counted(replayed, "letter")}.
      </b>{" "}
      {error || (replayed > 0 && "Any that fails again is listed again.")}
      {refused.map(({ why, count }) => (
        <div>
          {number(count)} left open: {why}
        </div>
      ))}
    </Notice>
  );
}

function Reasons({ groups, picked }: { groups: Group[]; picked: string }) {
  const reasons = [...Map.groupBy(groups, ({ reason }) => reason)].sort((a, b) => totalOf(b[1]) - totalOf(a[1]));
  return (
    <div class="stats">
      {[["", groups] as const, ...reasons].map(([reason, some]) => (
        <button class="card stat" aria-pressed={reason === picked} onClick={() => refine({ reason, fingerprint: "" })}>
          <span>{reason || "All reasons"}</span>
          <strong>{number(totalOf(some))}</strong>
        </button>
      ))}
    </div>
  );
}

function Detail({ letter, onReplay, onClose }: { letter: Letter; onReplay?: () => void; onClose: () => void }) {
  return (
    <Card title={nameOf(letter) || "Dead letter"} tools={<CloseButton onClick={onClose} />}>
      <div class="body">
        <Notice tone="warn">{letter.detail}</Notice>
        <div class="row">
          {onReplay && (
            <button onClick={onReplay}>
              <Icon name="replay" /> Replay this one
            </button>
          )}
          {typeof letter.event?.messageId === "string" && (
            <a class="button" href={link("trace", { messageId: letter.event.messageId })}>
              <Icon name="trace" /> Trace
            </a>
          )}
          {letter.flow && nameOf(letter) && (
            <a class="button" href={link("catalog", { name: nameOf(letter) })}>
              <Icon name="catalog" /> In the catalog
            </a>
          )}
        </div>
        <Code text={indented(letter.text)} />
      </div>
    </Card>
  );
}

function List({ texts, replay }: { texts: string[]; replay?: (choice: Parameters) => void }) {
  const letters = useMemo(() => texts.map((text): Letter => ({ ...JSON.parse(text), text })), [texts]);
  const [picked, setPicked] = useState<Letter>();
  const replayOne = ({ fingerprint, flow, reason }: Letter): void => {
    replay?.({ fingerprint, flow: flow ?? "", reason });
    setPicked(undefined);
  };
  return (
    <div class={picked ? "split" : ""}>
      <Card>
        <Table
          fixed="letters"
          headings={["Received", "Event", "Reason", "Flow", ...(picked ? [] : ["Source", "Detail"])]}
        >
          {letters.map((letter) => (
            <PickableRow picked={letter.text === picked?.text} onPick={() => setPicked(letter)}>
              <td class="faint">{ago(letter.receivedAt)}</td>
              <th scope="row">{nameOf(letter)}</th>
              <td>
                <Badge tone="bad">{letter.reason}</Badge>
              </td>
              <td>{letter.flow ?? <span class="faint">access</span>}</td>
              {!picked && <td>{letter.source}</td>}
              {!picked && <td class="faint">{letter.detail}</td>}
            </PickableRow>
          ))}
        </Table>
      </Card>
      {picked && (
        <Detail letter={picked} onReplay={replay && (() => replayOne(picked))} onClose={() => setPicked(undefined)} />
      )}
    </div>
  );
}

function useReplay() {
  const [begun, setBegun] = useState(false);
  const { data, refresh } = usePoll<Replay>("console/replay", ({ running }) => (running ? 400 : Infinity));
  const { busy, error, run } = useAction();
  const begin = (choice: Parameters): void =>
    run(async () => {
      await call(withQuery("console/replay", choice), "POST");
      setBegun(true);
      refresh();
    });
  return {
    shown: begun || data?.running ? data : undefined,
    error,
    begin: mayEdit() && !busy && !data?.running ? begin : undefined,
  };
}

export function Letters({ query: { reason = "", flow = "", source = "", fingerprint = "" } }: ViewProps) {
  const choice = { reason, flow, source, fingerprint };
  const { data, error } = usePoll<{ groups: Group[]; letters: string[] }>(withQuery("console/letters", choice), 2000);
  const replay = useReplay();
  const groups = data?.groups ?? [];
  const passing = (...facets: Facet[]): Group[] =>
    groups.filter((group) => facets.every((facet) => [group[facet], ""].includes(choice[facet])));
  const chosen = fingerprint ? (data?.letters.length ?? 0) : totalOf(passing("reason", "flow", "source"));
  const valuesOf = (facet: Facet): string[] =>
    [...new Set([choice[facet], ...groups.map((group) => group[facet])])].filter(Boolean).sort();
  return (
    <>
      <Header title="Dead letters" about="Events that could not be delivered. Mend the cause, then replay them.">
        {mayEdit() && (
          <Confirm
            primary
            question="Send these through their flows again?"
            disabled={!replay.begin || chosen === 0}
            onConfirm={() => replay.begin?.(choice)}
          >
            <Icon name="replay" /> Replay {counted(chosen, "letter")}
          </Confirm>
        )}
      </Header>
      <Problem error={error ?? replay.error} />
      {replay.shown && <ReplayNotice replay={replay.shown} />}
      {!data && <Loading />}
      {groups.length > 0 && (
        <>
          <Reasons groups={passing("flow", "source")} picked={reason} />
          <div class="row filters">
            <Select
              label="Flow"
              any="All flows"
              options={valuesOf("flow")}
              value={flow}
              onChange={(flow) => refine({ flow })}
            />
            <Select
              label="Source"
              any="All sources"
              options={valuesOf("source")}
              value={source}
              onChange={(source) => refine({ source })}
            />
            {fingerprint && <button onClick={() => refine({ fingerprint: "" })}>One event only: show all</button>}
            {data && chosen > data.letters.length && (
              <span class="faint">
                The newest {data.letters.length} of {number(chosen)}
              </span>
            )}
          </div>
        </>
      )}
      {data && data.letters.length > 0 && <List texts={data.letters} replay={replay.begin} />}
      {data?.letters.length === 0 && (
        <Card>
          <Empty icon="check" title={groups.length > 0 ? "No open letter passes these filters" : "No dead letters"}>
            <p>An event that a stage cannot deliver is kept here, with the reason, until it is replayed.</p>
          </Empty>
        </Card>
      )}
    </>
  );
}
