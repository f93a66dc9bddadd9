import { useState } from "preact/hooks";

import { call, mayEdit } from "../lib/api";
import { dateAndTime, number } from "../lib/format";
import { useAction, usePoll } from "../lib/poll";
import { link } from "../lib/route";
import type { Names, Stamp } from "../lib/types";
import { Badge, Card, Empty, Header, Loading, Problem, Table } from "../ui/basics";
import { CloseButton, Form } from "../ui/controls";
import { Icon } from "../ui/icon";

interface Throttle {
  name: string;
  delayMs: number;
  sampleRate: number;
}

interface Policy {
  low: Throttle;
  names: Throttle[];
  history: Stamp[];
}

/** A throttle as it is typed. The first is that of all low-priority names. */
type Rule = Record<"name" | "seconds" | "percent", string>;

const tidy = (value: number): number => Number(value.toPrecision(12));

function ruleOf({ name, delayMs, sampleRate }: Throttle): Rule {
  return { name, seconds: String(delayMs / 1000), percent: String(tidy(sampleRate * 100)) };
}

function policyOf([low, ...named]: Rule[]): object {
  if (new Set(named.map(({ name }) => name)).size < named.length) throw new Error("A name has two exceptions.");
  const settings = ({ seconds, percent }: Rule) => ({
    delay: `${Math.round(Number(seconds) * 1000)}ms`,
    sample_rate: tidy(Number(percent) / 100),
  });
  return { ...(low && settings(low)), names: Object.fromEntries(named.map((rule) => [rule.name, settings(rule)])) };
}

function RuleRow({ rule, edit, remove }: { rule: Rule; edit: (change: Partial<Rule>) => void; remove?: () => void }) {
  const bound = (key: keyof Rule) => ({
    required: true,
    value: rule[key],
    onInput: (event: { currentTarget: { value: string } }) => edit({ [key]: event.currentTarget.value }),
  });
  return (
    <tr>
      <th scope="row">
        {remove ? <input aria-label="Event name" list="low-names" {...bound("name")} /> : "All low-priority names"}
      </th>
      <td>
        <input type="number" aria-label="Delay in seconds" min={0} step="any" {...bound("seconds")} /> s
      </td>
      <td>
        <input type="number" aria-label="Percent of users" min={0} max={100} step="any" {...bound("percent")} /> %
      </td>
      <td class="number">{remove && <CloseButton label="Remove exception" onClick={remove} />}</td>
    </tr>
  );
}

function PolicyForm({ policy, onSaved }: { policy: Policy; onSaved: () => void }) {
  const original = [policy.low, ...policy.names].map(ruleOf);
  const [rules, setRules] = useState(original);
  const { busy, error, run } = useAction();
  const [stamp] = policy.history;
  const save = (): void => run(async () => call("console/policy", "PUT", policyOf(rules)).then(onSaved));
  const throttles = [policy.low, ...policy.names].some(({ delayMs, sampleRate }) => delayMs > 0 || sampleRate < 1);
  return (
    <Card
      title="Live policy"
      about={stamp && `revision ${stamp.revision}, by ${stamp.author}, ${dateAndTime(stamp.time)}`}
      tools={<Badge tone={throttles ? "warn" : "good"}>{throttles ? "Throttling" : "Not throttling"}</Badge>}
    >
      <Form onSubmit={save}>
        <fieldset disabled={!mayEdit()}>
          <Table headings={["Applies to", "Delay", "Users whose events are sent", ""]}>
            {rules.map((rule, index) => (
              <RuleRow
                rule={rule}
                edit={(change) => setRules(rules.with(index, { ...rule, ...change }))}
                remove={index > 0 ? () => setRules(rules.toSpliced(index, 1)) : undefined}
              />
            ))}
          </Table>
        </fieldset>
        <Problem error={error} />
        {mayEdit() && (
          <footer>
            <button type="button" onClick={() => setRules([...rules, { name: "", seconds: "0", percent: "100" }])}>
              <Icon name="plus" /> Exception for one name
            </button>
            <button class="primary" disabled={busy || JSON.stringify(rules) === JSON.stringify(original)}>
              Apply policy
            </button>
          </footer>
        )}
      </Form>
    </Card>
  );
}

function LowNames() {
  const { data } = usePoll<Names>("console/names?show=low", 5000);
  return (
    <Card
      title="Low-priority names"
      about="the policy touches no other"
      tools={<a href={link("catalog", { show: "low" })}>See all</a>}
    >
      {data?.names.length === 0 && (
        <Empty icon="traffic" title="No name has low priority">
          <p>
            Set a name's priority in the <a href={link("catalog")}>catalog</a>.
          </p>
        </Empty>
      )}
      {Boolean(data?.names.length) && (
        <Table headings={["Name", "Owner", "#Events"]}>
          {data?.names.map(({ name, owner, events }) => (
            <tr>
              <th scope="row">
                <a href={link("catalog", { name })}>{name}</a>
              </th>
              <td>{owner}</td>
              <td class="number">{number(events)}</td>
            </tr>
          ))}
        </Table>
      )}
      <datalist id="low-names">
        {data?.names.map(({ name }) => (
          <option value={name} />
        ))}
      </datalist>
    </Card>
  );
}

export function Traffic() {
  const { data, error, refresh } = usePoll<Policy>("console/policy", 5000);
  return (
    <>
      <Header
        title="Traffic policy"
        about="For a peak: tell oncelog's SDKs to delay or sample low-priority events, with no release."
      />
      <Problem error={error} />
      {data ? <PolicyForm key={data.history[0]?.revision} policy={data} onSaved={refresh} /> : <Loading />}
      <LowNames />
    </>
  );
}
