import { useRef, useState } from "preact/hooks";

import { call, withQuery } from "../lib/api";
import { timeOfDay } from "../lib/format";
import { indented } from "../lib/json";
import { useRepeated } from "../lib/poll";
import { link, refine } from "../lib/route";
import type { ViewProps } from "../lib/types";
import { Badge, Card, Empty, Header, Loading, PickableRow, Problem, Table } from "../ui/basics";
import { Code } from "../ui/code";
import { CloseButton, Search, Select } from "../ui/controls";
import { Icon } from "../ui/icon";

interface LiveEvent {
  name: string;
  source: string;
  user: string;
  messageId: string;
  receivedAt: string;
  rejected: boolean;
  record: string;
}

interface Feed {
  events?: (LiveEvent & { key: number })[];
  sampled?: boolean;
  error?: Error;
}

const EVENTS_KEPT = 100;

function useFeed(filter: Record<"source" | "name" | "user", string>, paused: boolean): Feed {
  const [feed, setFeed] = useState<Feed>({});
  const place = useRef({ path: "", cursor: "", keys: 0 }).current;
  const path = withQuery("console/events", filter);
  useRepeated(
    async (wanted) => {
      const fresh = place.path !== path;
      if (paused && !fresh) return Infinity;
      try {
        const target = withQuery("console/events", { ...filter, cursor: fresh ? "" : place.cursor });
        const page = await call<{ events: LiveEvent[]; more: boolean; cursor: string }>(target);
        if (!wanted()) return Infinity;
        Object.assign(place, { path, cursor: page.cursor });
        const arrived = page.events.map((event) => ({ ...event, key: place.keys++ }));
        setFeed(({ events = [] }) => ({
          events: [...arrived, ...(fresh ? [] : events)].slice(0, EVENTS_KEPT),
          sampled: page.more && !fresh,
        }));
      } catch (error) {
        if (wanted()) setFeed((feed) => ({ ...feed, error: error as Error }));
      }
      return 1000;
    },
    [path, paused],
  );
  return feed;
}

function Detail({ event, onClose }: { event: LiveEvent; onClose: () => void }) {
  return (
    <Card title={event.name || "Rejected event"} tools={<CloseButton onClick={onClose} />}>
      <div class="body">
        <div class="row">
          {event.messageId && (
            <a class="button" href={link("trace", { messageId: event.messageId })}>
              <Icon name="trace" /> What became of it
            </a>
          )}
          {!event.rejected && (
            <a class="button" href={link("catalog", { name: event.name })}>
              <Icon name="catalog" /> In the catalog
            </a>
          )}
          {event.user && <button onClick={() => refine({ user: event.user })}>Only this user</button>}
        </div>
        <Code text={indented(event.record)} />
      </div>
    </Card>
  );
}

export function Live({ install, query: { source = "", name = "", user = "" } }: ViewProps) {
  const [paused, setPaused] = useState(false);
  const [picked, setPicked] = useState<LiveEvent>();
  const { events, sampled, error } = useFeed({ source, name, user }, paused);
  // The list stands still while one of its events is open.
  const pick = (event?: LiveEvent): void => {
    setPicked(event);
    setPaused(event !== undefined);
  };
  return (
    <>
      <Header title="Live events" about="What access has accepted, before any flow has filtered or changed it.">
        {sampled && !paused && <Badge tone="warn">More arrive than are shown: narrow the filter</Badge>}
        <button onClick={() => setPaused(!paused)}>
          <Icon name={paused ? "play" : "pause"} /> {paused ? "Resume" : "Pause"}
        </button>
      </Header>
      <Problem error={error} />
      <div class="row filters">
        <Select
          label="Source"
          any="All sources"
          options={install.sources}
          value={source}
          onChange={(source) => refine({ source })}
        />
        <Search label="Event name" value={name} onChange={(name) => refine({ name })} />
        <Search label="User id" value={user} onChange={(user) => refine({ user })} />
      </div>
      <div class={picked ? "split" : ""}>
        <Card>
          {!events && <Loading />}
          {events?.length === 0 && (
            <Empty icon="live" title="Waiting for events">
              <p>
                {source || name || user ? "No recent event passes these filters." : "They show here as they arrive."}
              </p>
            </Empty>
          )}
          {Boolean(events?.length) && (
            <Table fixed="events" headings={["Received", "Event", "Source", "User", ...(picked ? [] : ["messageId"])]}>
              {events?.map((event) => (
                <PickableRow key={event.key} picked={event === picked} onPick={() => pick(event)}>
                  <td class="faint mono">{timeOfDay(event.receivedAt)}</td>
                  <th scope="row">
                    {event.rejected && <Badge tone="bad">Rejected</Badge>} {event.name}
                  </th>
                  <td>
                    <Badge>{event.source}</Badge>
                  </td>
                  <td class="mono">{event.user}</td>
                  {!picked && <td class="faint mono">{event.messageId}</td>}
                </PickableRow>
              ))}
            </Table>
          )}
        </Card>
        {picked && <Detail event={picked} onClose={() => pick(undefined)} />}
      </div>
    </>
  );
}
