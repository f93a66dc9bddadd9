// Sends an event, sees it, registers it, violates its schema, finds the dead letter, mends the schema, replays, and
// sees the audit balance.
import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { setTimeout } from "node:timers/promises";

import { options, url } from "../job.js";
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

/** Waits until `count` events have left the flow `all`, and returns how many did so as dead letters. */
async function deadLettersAmong(count) {
  for (;;) {
    const { tasks } = await (await fetch(`${url}/v1/console/pipeline`)).json();
    const filters = tasks.filter(({ name }) => name.startsWith("filter.all."));
    const total = (term) => filters.reduce((sum, task) => sum + task[term], 0);
    if (total("delivered") + total("deadLetters") === count) return total("deadLetters");
    await setTimeout(300);
  }
}

// Flows learn of the schema a moment later, so the first few may pass.
async function violateIt() {
  let sent = 1;
  do {
    await send({ event: NAME, messageId: `bad-${++sent}`, properties: { total: MARKUP } });
  } while ((await deadLettersAmong(sent)) === 0);
}

async function findTheLetter({ page, open, row, see }) {
  await open("Dead letters");
  await row("schema_violation").click();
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

async function replay({ open, press, see }) {
  await open("Dead letters");
  await press("Replay 1 letter");
  await press("Confirm");
  await see("Replayed 1 letter");
  await see("No dead letters");
}

// Accepted and replayed make delivered and dead letters, with nothing in flight and nothing unexplained.
async function seeTheBalance({ page, open, see }) {
  await open("Pipeline");
  await page.getByRole("region", { name: "Audit" }).locator("tbody tr").waitFor();
  const settled = /^all\s+(\d+)\s+1\s+\1\s+0\s+0\s+0\s+0\s+1\s+0\s+0$/;
  /* global document */
  await page.waitForFunction((row) => row.test(document.querySelector("tbody tr").innerText), settled, {
    polling: 200,
  });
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
  inConsole(browser, "", async (user) => {
    await sendTheFirstEvent(user);
    await seeItLive(user);
    await registerIt(user);
    await violateIt();
    const messageId = await findTheLetter(user);
    await mendTheSchema(user);
    await replay(user);
    await seeTheBalance(user);
    await traceIt(user, messageId);
  }),
);
