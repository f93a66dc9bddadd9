import { useRef, useState } from "preact/hooks";

import { call, withQuery } from "../lib/api";
import { counted, dateAndTime, number } from "../lib/format";
import { useRepeated } from "../lib/poll";
import { link, refine } from "../lib/route";
import type { ViewProps } from "../lib/types";
import { Badge, Card, Empty, Header, Loading, Problem } from "../ui/basics";
import { Form } from "../ui/controls";

interface Stream {
  stream: string;
  count: number;
  sightings: { partition: number; offset: number; fingerprint: string; receivedAt: string; detail: string }[];
}

type Answer = { running: true; bytesRead: number } | { running: false; whole: boolean; streams: Stream[] };

interface Search {
  /** Of the widest search that has ended. No `since`: it read all that is retained. */
  found?: { streams: Stream[]; since?: string };
  bytesRead?: number;
  done?: boolean;
  error?: Error;
}

// A trace reads the log, so it looks back further only until it finds where the event ended up.
const MINUTES_BACK = [1, 15, 240, 1440, Infinity];

const kindOf = ({ stream }: Stream): string => stream.split(".")[0] ?? "";
const flowOf = ({ stream }: Stream): string => stream.split(".")[1] ?? "";

function headline(stream: Stream): string {
  switch (kindOf(stream)) {
    case "ingest":
      return "Accepted";
    case "replay":
      return `Replayed into ${flowOf(stream)}`;
    case "keyed":
      return `Sent to the join of ${flowOf(stream)}`;
    case "staged":
      return `Selected by ${flowOf(stream)}`;
    case "queue":
      return `Delivered to ${flowOf(stream)}`;
    case "dead":
      return "Listed as a dead letter";
    default:
      return "Split by name";
  }
}

function Summary({ streams }: { streams: Stream[] }) {
  const of = (kind: string): Stream[] => streams.filter((stream) => kindOf(stream) === kind);
  const [accepted] = of("ingest");
  const [dead] = of("dead");
  return (
    <>
      {accepted && accepted.count > 1 && <Badge>Received {accepted.count} times</Badge>}
      {dead && <Badge tone="bad">{counted(dead.count, "dead letter")}</Badge>}
      <Badge tone={of("queue").length > 0 ? "good" : "warn"}>In {counted(of("queue").length, "queue")}</Badge>
    </>
  );
}

function Step({ stream }: { stream: Stream }) {
  const tone = { queue: "good", dead: "bad" }[kindOf(stream)] ?? "accent";
  return (
    <li>
      <i class={`dot ${tone}`} />
      <div class="row">
        <b>{headline(stream)}</b>
        <Badge>{stream.count === 1 ? "once" : `${number(stream.count)} times`}</Badge>
      </div>
      {stream.sightings.map(({ partition, offset, fingerprint, receivedAt, detail }) => (
        <div class="sighting">
          {tone === "bad" ? (
            <a href={link("letters", { fingerprint })}>{detail}</a>
          ) : (
            <span class="clip">{detail}</span>
          )}
          <span>received {dateAndTime(receivedAt)}</span>
          <span class="mono" title={`Fingerprint ${fingerprint}`}>
            {stream.stream}/{partition} @ {offset}
          </span>
        </div>
      ))}
    </li>
  );
}

function useSearch(messageId: string, everything: boolean): Search {
  const [search, setSearch] = useState<Search>({});
  const { current: starts } = useRef(
    (everything ? [Infinity] : MINUTES_BACK).map((minutes) =>
      minutes === Infinity ? undefined : new Date(Date.now() - minutes * 60_000).toISOString(),
    ),
  );
  useRepeated(async () => {
    try {
      const answer = await call<Answer>(withQuery("console/trace", { messageId, since: starts[0] }));
      if (answer.running) {
        setSearch(({ found }) => ({ found, bytesRead: answer.bytesRead }));
        return 200;
      }
      const since = starts.shift();
      const done = answer.whole || answer.streams.some((stream) => ["queue", "dead"].includes(kindOf(stream)));
      setSearch({ found: { streams: answer.streams, since: answer.whole ? undefined : since }, done });
      return done ? Infinity : 0;
    } catch (error) {
      setSearch(({ found }) => ({ found, error: error as Error }));
      return 2000;
    }
  }, []);
  return search;
}

function Journey({ messageId, everything }: { messageId: string; everything: boolean }) {
  const { found, bytesRead = 0, done, error } = useSearch(messageId, everything);
  return (
    <>
      <Problem error={error} />
      {found && found.streams.length > 0 && (
        <Card title="Journey" tools={<Summary streams={found.streams} />}>
          <ol class="journey">
            {found.streams.map((stream) => (
              <Step stream={stream} />
            ))}
          </ol>
          {done && found.since && (
            <footer>
              Copies from before {dateAndTime(found.since)} may be missing.
              <button onClick={() => refine({ everything: true })}>Search all that is retained</button>
            </footer>
          )}
        </Card>
      )}
      {!done && <Loading>Looking further back: {number(Math.round(bytesRead / 1e6))} MB read…</Loading>}
      {done && found?.streams.length === 0 && (
        <Card>
          <Empty icon="trace" title="No retained stream has this messageId">
            <p>It was refused or never sent, is older than the retention, or still lies on an access node's disk.</p>
          </Empty>
        </Card>
      )}
    </>
  );
}

function Question({ messageId, onAsk }: { messageId: string; onAsk: (messageId: string) => void }) {
  const [text, setText] = useState(messageId);
  return (
    <Form onSubmit={() => onAsk(text.trim() === messageId.trim() ? messageId : text.trim())}>
      <div class="row filters">
        <input
          class="wide mono"
          aria-label="messageId"
          placeholder="messageId"
          required
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
        />
        <button class="primary">Trace</button>
      </div>
    </Form>
  );
}

export function Trace({ query: { messageId = "", everything = "" } }: ViewProps) {
  const [round, setRound] = useState(0);
  const ask = (asked: string): void =>
    asked === messageId ? setRound(round + 1) : refine({ messageId: asked, everything: "" });
  return (
    <>
      <Header title="Trace" about="What became of one event: every place where the log holds its messageId." />
      <Question key={messageId} messageId={messageId} onAsk={ask} />
      {messageId ? (
        <Journey key={`${round} ${everything} ${messageId}`} messageId={messageId} everything={everything !== ""} />
      ) : (
        <Card>
          <Empty icon="trace" title="Follow one event">
            <p>
              Paste a messageId, or pick an event in <a href={link("live")}>Live events</a>.
            </p>
          </Empty>
        </Card>
      )}
    </>
  );
}
