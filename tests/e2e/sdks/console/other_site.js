// With no token set, a page of another origin on this machine can neither read the console, nor drive it, nor frame it.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";

import { url } from "../job.js";
import { inChromium } from "./session.js";

const site = createServer((request, response) => {
  response.setHeader("Content-Type", "text/html");
  response.end(`<!doctype html><iframe src="${url}/"></iframe>
    <form method="post" action="${url}/v1/console/replay"><button>Send</button></form><a href="${url}/">Console</a>`);
}).listen(0, "127.0.0.1");
await once(site, "listening");
const home = `http://127.0.0.1:${site.address().port}/`;

await inChromium(async (browser) => {
  const page = await browser.newPage();
  page.setDefaultTimeout(60_000);
  await page.goto(home);
  assert.ok(!page.frames()[1].url().startsWith(url));
  await assert.rejects(page.evaluate((url) => fetch(`${url}/v1/console/keys`), url));
  await page.getByRole("button").click();
  await page.getByText("cross_site").waitFor();

  await page.goto(home);
  await page.getByRole("link").click();
  await page.getByText("Send your first event").waitFor();

  // To the browser, a name that has been pointed at loopback is the console's own origin.
  await page.goto(url.replace("127.0.0.1", "other.test"));
  await page.getByText("this port answers only as localhost").waitFor();
  for (const headers of [{}, { "Accept-Language": "" }]) {
    assert.equal(await page.evaluate(async (headers) => (await fetch("/metrics", { headers })).status, headers), 403);
  }
});
site.close();
