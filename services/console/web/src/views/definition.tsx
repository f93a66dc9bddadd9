import { useState } from "preact/hooks";

import { withQuery } from "../lib/api";
import { counted, dateAndTime } from "../lib/format";
import { indented } from "../lib/json";
import { usePoll } from "../lib/poll";
import { link } from "../lib/route";
import type { Revision, State } from "../lib/types";
import { Badge, Card, Empty, Header, Loading, Problem, type Tone } from "../ui/basics";
import { Code } from "../ui/code";
import { Tabs } from "../ui/controls";
import { Icon } from "../ui/icon";
import { Editor } from "./editor";

type Language = "typescript" | "cpp";

interface Entry {
  history: Revision[];
  current?: Revision;
  schema?: string;
  code?: Record<Language, string>;
}

interface Inferred {
  samples: number;
  schema: string;
  lookingBack: boolean;
}

const TONES: Record<State, Tone> = { draft: "accent", active: "good", deprecated: "plain", retired: "bad" };

export function StateBadge({ state }: { state?: State }) {
  return <Badge tone={state ? TONES[state] : "warn"}>{state ?? "unregistered"}</Badge>;
}

function TrackingCode({ code }: { code?: Record<Language, string> }) {
  const [language, setLanguage] = useState<Language>("typescript");
  const tabs = (
    <Tabs
      options={[
        ["typescript", "TypeScript"],
        ["cpp", "C++"],
      ]}
      value={language}
      onChange={setLanguage}
    />
  );
  return (
    <Card title="Tracking code" tools={code && tabs}>
      {code ? (
        <div class="body">
          <Code text={code[language]} />
        </div>
      ) : (
        <Empty icon="catalog" title="Not registered yet">
          <p>Registering gives typed code to paste, for TypeScript and C++.</p>
        </Empty>
      )}
    </Card>
  );
}

function whatChanged(revision: Revision, before?: Revision): string {
  if (revision.removed) return "Removed";
  if (revision.revision === 1 || before?.removed) return "Registered";
  const keys = ["owner", "description", "state", "priority", "schema"] as const;
  const differs = (key: (typeof keys)[number]): boolean =>
    JSON.stringify(revision.definition[key]) !== JSON.stringify(before?.definition[key]);
  return before ? `Changed ${keys.filter(differs).join(", ")}` : "Changed";
}

function History({ history }: { history: Revision[] }) {
  return (
    <Card title="History">
      {history.map((revision, index) => (
        <details key={revision.revision}>
          <summary>
            <Badge>r{revision.revision}</Badge>
            <span class="clip">{whatChanged(revision, history[index + 1])}</span>
            {revision.forced && <Badge tone="warn">forced</Badge>}
            <small>
              {revision.author} · {dateAndTime(revision.time)}
            </small>
          </summary>
          <Code text={JSON.stringify(revision.definition, null, 2)} />
        </details>
      ))}
    </Card>
  );
}

function Unregistered({ name, onSaved }: { name: string; onSaved: () => void }) {
  const searching = (found: Inferred): boolean => found.samples === 0 && found.lookingBack;
  const { data, error } = usePoll<Inferred>(name ? withQuery("console/inferred", { name }) : undefined, (found) =>
    searching(found) ? 400 : Infinity,
  );
  if (name && (!data || searching(data)))
    return error ? <Problem error={error} /> : <Loading>Looking for samples…</Loading>;
  return (
    <Editor
      definition={{ name, owner: "", description: "", state: "active", priority: "normal" }}
      schema={indented(data?.schema ?? "")}
      note={data?.samples ? `inferred from ${counted(data.samples, "event")}` : undefined}
      revision={0}
      onSaved={onSaved}
    />
  );
}

/** `name` is empty for a new event. */
export function EventPage({ name }: { name: string }) {
  const { data, error, refresh } = usePoll<Entry>(withQuery("console/definition", { name }), Infinity);
  const current = data?.current;

  return (
    <>
      <Header title={name || "New event"} about={<a href={link("catalog")}>All names</a>}>
        {data && <StateBadge state={current?.definition.state} />}
        {name && (
          <a class="button" href={link("live", { name })}>
            <Icon name="live" /> Watch live
          </a>
        )}
      </Header>
      <Problem error={error} />
      {!data && !error && <Loading />}
      {data && (
        <div class="halves">
          {current ? (
            <Editor
              key={current.revision}
              definition={current.definition}
              schema={indented(data.schema ?? "")}
              note={`revision ${current.revision}`}
              revision={current.revision}
              onSaved={refresh}
            />
          ) : (
            <Unregistered name={name} onSaved={refresh} />
          )}
          <div class="stack">
            <TrackingCode code={data.code} />
            {data.history.length > 0 && <History history={data.history} />}
          </div>
        </div>
      )}
    </>
  );
}
