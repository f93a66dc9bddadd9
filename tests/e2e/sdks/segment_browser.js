// Runs Segment's browser bundle in Chromium, on a page whose origin is not that of access, until standard input ends.
// The SDK does not say when a retry has succeeded, so the test decides when it is over.
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";

import { chromium } from "playwright-core";

import { calls, options, url, writeKey } from "./job.js";

const bundle = await readFile(new URL("node_modules/@segment/analytics-next/dist/umd/index.js", import.meta.url));
const site = createServer((request, response) => {
  response.setHeader("Content-Type", request.url === "/sdk.js" ? "text/javascript" : "text/html");
  response.end(request.url === "/sdk.js" ? bundle : '<!doctype html><title>Shop</title><script src="/sdk.js"></script>');
}).listen(0, "127.0.0.1");
await once(site, "listening");

const browser = await chromium.launch({
  executablePath: options.chromium,
  args: ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
});
const page = await browser.newPage();
page.on("console", (message) => console.error(message.text()));
await page.goto(`http://127.0.0.1:${site.address().port}/`);
await page.evaluate(
  async ({ calls, deliveryStrategy, url, writeKey }) => {
    // The host to send to comes from the settings that access serves.
    const [analytics] = await window.AnalyticsNext.AnalyticsBrowser.load(
      { writeKey, cdnURL: url },
      { retryQueue: true, integrations: { "Segment.io": { protocol: "http", deliveryStrategy } } },
    );
    analytics.user().id(calls[0].userId);
    for (const call of calls) analytics.track(call.event, call.properties);
  },
  { calls, deliveryStrategy: options.deliveryStrategy, url, writeKey },
);

await once(process.stdin.resume(), "end");
await browser.close();
site.close();
