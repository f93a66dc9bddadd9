// The entry of oncelog.js, which takes its options from its own tag and sets `window.oncelog`.
import { type Client, createClient } from "./index.js";
import { guarded } from "./util.js";

type Call = [method: keyof Client, ...args: unknown[]];

const page = window as { oncelog?: Call[] | (Client & { push(call: Call): void }) };
const early = page.oncelog ?? [];

// A second tag must not double every page view.
if (!("track" in early)) {
  const { src, dataset } = document.currentScript as HTMLScriptElement;
  const flag = (value?: string) => (value === undefined ? value : value.toLowerCase() !== "false");
  const number = (value?: string) => (value === undefined ? value : Number(value));
  const client = createClient({
    url: dataset.url ?? new URL(".", src).href,
    writeKey: dataset.writeKey?.trim() ?? "",
    autoPages: flag(dataset.autoPages),
    autoErrors: flag(dataset.autoErrors),
    deviceInfo: flag(dataset.deviceInfo),
    passParams: dataset.passParams?.split(/[\s,]+/),
    flushIntervalMs: number(dataset.flushIntervalMs),
    maxBackoffMs: number(dataset.maxBackoffMs),
    maxEvents: number(dataset.maxEvents),
    sessionTimeoutMs: number(dataset.sessionTimeoutMs),
  });
  const push = guarded(([method, ...args]: Call) => Reflect.apply(client[method], client, args));
  page.oncelog = { ...client, push };
  if (Array.isArray(early)) early.forEach(push);
}
