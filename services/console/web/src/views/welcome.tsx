import { useState } from "preact/hooks";

import { mayEdit } from "../lib/api";
import { usePoll } from "../lib/poll";
import type { Install } from "../lib/types";
import { Card, Header, Loading, Notice } from "../ui/basics";
import { Code } from "../ui/code";
import { Select, Tabs } from "../ui/controls";

const FIRST_SOURCE = `sources:
  - name: shop
    write_keys: ["a-long-random-key"]`;

const quotedForShell = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;

const SNIPPETS = {
  curl: (url: string, key: string) => `curl ${url}/v1/track \\
  --user ${quotedForShell(`${key}:`)} \\
  --header 'Content-Type: application/json' \\
  --data '{"userId": "u1", "event": "Order Completed", "properties": {"total": 42.5}}'`,
  "Node.js": (url: string, key: string) => `// npm install @segment/analytics-node
import { Analytics } from "@segment/analytics-node";

const analytics = new Analytics({ writeKey: ${JSON.stringify(key)}, host: "${url}" });
analytics.track({ userId: "u1", event: "Order Completed", properties: { total: 42.5 } });
await analytics.closeAndFlush();`,
  Python: (url: string, key: string) => `# pip install segment-analytics-python
from segment.analytics import Client

client = Client(${JSON.stringify(key)}, host="${url}")
client.track("u1", "Order Completed", {"total": 42.5})
client.shutdown()`,
};

type Language = keyof typeof SNIPPETS;

function accessUrl({ accessScheme, accessHost }: Install): string {
  return `${accessScheme}://${accessHost.replace(/^(0\.0\.0\.0|\[::\])(?=:)/, location.hostname)}`;
}

function FirstEvent({ install }: { install: Install }) {
  const [language, setLanguage] = useState<Language>("curl");
  const [source, setSource] = useState(install.sources[0] ?? "");
  const keys = usePoll<{ sources: { name: string; writeKeys: string[] }[] }>(
    mayEdit() ? "console/keys" : undefined,
    10_000,
  );
  const key = keys.data?.sources.find(({ name }) => name === source)?.writeKeys[0] ?? "WRITE_KEY";
  const languages = Object.keys(SNIPPETS).map((name): [Language, string] => [name as Language, name]);
  const tools = (
    <>
      <Select label="Source" options={install.sources} value={source} onChange={setSource} />
      <Tabs options={languages} value={language} onChange={setLanguage} />
    </>
  );
  return (
    <Card title="Send your first event" tools={tools}>
      <div class="body">
        <Code text={SNIPPETS[language](accessUrl(install), key)} />
        {!mayEdit() && <Notice tone="plain">A read token does not show write keys. Put in one of this source.</Notice>}
        <Loading>Waiting for an event. This page moves on when one arrives.</Loading>
      </div>
    </Card>
  );
}

export function Welcome({ install }: { install: Install }) {
  return (
    <div class="welcome">
      <Header title="Welcome to oncelog" about="It is running, and has not seen an event yet." />
      {install.sources.length > 0 ? (
        <FirstEvent install={install} />
      ) : (
        <Card title="Add a source">
          <div class="body">
            <p>
              A source is an app with a write key. Add one to the configuration file, which is read when you save it.
            </p>
            <Code text={FIRST_SOURCE} />
          </div>
        </Card>
      )}
      <ol class="steps">
        <li class="card">
          <b>Watch it arrive</b>Live events shows what your apps send, as they send it.
        </li>
        <li class="card">
          <b>Register it</b>The catalog infers a schema, and writes typed tracking code.
        </li>
        <li class="card">
          <b>Count on it</b>The audit shows that each event was delivered exactly once.
        </li>
      </ol>
    </div>
  );
}
