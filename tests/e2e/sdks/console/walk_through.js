// Sends an event, sees it, registers it, violates its schema, finds the dead letter, mends the schema, replays, and
// sees the audit balance.
import assert from "node:assert/strict";
import { execSync } from "node:child_process";

import { options } from "../job.js";
import { MARKUP, inChromium, inConsole, send } from "./session.js";

const NAME = "Order Completed";

async function sendTheFirstEvent({ page, see }) {
  await see(`--user 'wk_`);
  const command = await page.locator("pre").innerText();
  assert.ok(command.startsWith(`curl ${options.access}/v1/track`));
  execSync(`${command} --silent --fail --noproxy '*'`);
  await page.locator('[data-box="queue.all"]').waitFor();
}

async function seeItLive({ open, row, see }) {
  await open("Live events");
  await row(NAME).click();
  await see('"total": 42.5');
}

async function registerIt({ page, open, follow, press, row, see }) {
  await open("Catalog");
  await row(NAME).getByText("unregistered").waitFor();
  await follow(NAME);
  await see("inferred from 1 event");
  assert.equal(JSON.parse(await page.getByLabel("Schema").inputValue()).properties.total.type, "number");
  await page.getByLabel("Owner").fill("checkout");
  await press("Register");
  await see("total: number");
  await page.getByRole("tab", { name: "C++" }).click();
  await see("double total");
}

// Flows learn of the schema a moment later, so the first few may pass.
async function violateIt({ page, open, row }) {
  await open("Dead letters");
  for (let attempt = 0; attempt < 30 && (await row("schema_violation").count()) === 0; ++attempt) {
    await send({ event: NAME, messageId: `bad-${attempt}`, properties: { total: MARKUP } });
    await page.waitForTimeout(2000);
  }
}

async function findTheLetter({ page, row, see }) {
  await row("schema_violation").last().click();
  await see("/properties/total");
  await see(MARKUP);
  return JSON.parse(await page.locator("pre").innerText()).event.messageId;
}

async function mendTheSchema({ page, follow, press, see }) {
  await follow("In the catalog");
  const schema = JSON.parse(await page.getByLabel("Schema").inputValue());
  schema.properties.total.type = ["number", "string"];
  await page.getByLabel("Schema").fill(JSON.stringify(schema));
  await press("Save changes");
  await see("Changed schema");
}

async function replay({ page, open, press, see }) {
  await open("Dead letters");
  await page.getByRole("button", { name: /^Replay \d+ letter/ }).click();
  await press("Confirm");
  await see(/Replayed [1-9]/);
  await see("No dead letters");
}

// Accepted and replayed make delivered and dead letters, with nothing in flight and nothing unexplained.
async function seeTheBalance({ page, open, see }) {
  await open("Pipeline");
  await page.getByRole("region", { name: "Audit" }).locator("tbody tr").waitFor();
  const settled = /^all\s+(\d+)\s+([1-9]\d*)\s+\1\s+0\s+0\s+0\s+0\s+\2\s+0\s+0$/;
  /* global document */
  await page.waitForFunction((row) => row.test(document.querySelector("tbody tr").innerText), settled, { polling: 200 });
  await see("Balanced");
}

async function traceIt({ page, open, press, see }, messageId) {
  await open("Trace");
  await page.getByLabel("messageId").fill(messageId);
  await press("Trace");
  await see("Listed as a dead letter");
  await see("Delivered to all");
}

await inChromium((browser) =>
  inConsole(browser, options.token, async (user) => {
    await sendTheFirstEvent(user);
    await seeItLive(user);
    await registerIt(user);
    await violateIt(user);
    const messageId = await findTheLetter(user);
    await mendTheSchema(user);
    await replay(user);
    await seeTheBalance(user);
    await traceIt(user, messageId);
  }),
);
