// Every view with events whose every field is markup, first with the edit token and then with the read token.
import assert from "node:assert/strict";

import { options, writeKey } from "../job.js";
import { MARKUP, inChromium, inConsole } from "./session.js";

async function filterLiveEvents({ page, open, follow, row, see }) {
  await open("Live events");
  await row("Plain").first().waitFor();
  await page.getByLabel("User id").fill(MARKUP);
  await row("Plain").first().waitFor({ state: "detached" });
  await row(MARKUP).click();
  await see("9007199254740993");
  await follow("What became of it");
  await see("Delivered to all");
  await see(MARKUP);
}

async function editTheCatalog({ page, open, follow, press, see }) {
  await open("Catalog");
  await follow(MARKUP);
  await page.getByLabel("Description").fill(MARKUP);
  await page.getByLabel("Priority").selectOption("low");
  await press("Register");
  await see("revision 1");
  for (const [schema, answer] of [
    ["{", "The schema is not JSON"],
    ['{"required": ["sku"]}', "breaking change"],
  ]) {
    await page.getByLabel("Schema").fill(schema);
    await press("Save changes");
    await see(answer);
  }
  await press("Force the change");
  await see("forced");
}

async function changeThePolicy({ page, open, press, see }) {
  await open("Traffic policy");
  await see(MARKUP);
  await page.getByLabel("Delay in seconds").fill("90");
  await press("Exception for one name");
  await page.getByLabel("Event name").fill(MARKUP);
  await page.getByLabel("Percent of users").last().fill("7");
  await press("Apply policy");
  await see(/^Throttling$/);
}

async function readTheCharts({ page, open, row, see }) {
  await open("Aggregates");
  await page.locator(".chart canvas").waitFor();
  await page.locator(".legend").getByText(MARKUP).waitFor();
  await see("Plain");
  await open("Grey releases");
  await row(MARKUP).waitFor();
  await see("Plain");
}

async function lookOnly({ page, open, follow, signIn, see }) {
  await see("not a token of this install");
  await signIn(options.readToken);
  await see("Read only");
  await open("Catalog");
  await follow(MARKUP);
  await see("revision 2");
  assert.ok(await page.getByLabel("Schema").isDisabled());
  assert.equal(await page.getByRole("button", { name: /Save|Remove/ }).count(), 0);
  assert.ok(!(await page.content()).includes(writeKey));
}

await inChromium(async (browser) => {
  await inConsole(browser, options.token, async (user) => {
    await filterLiveEvents(user);
    await editTheCatalog(user);
    await changeThePolicy(user);
    await readTheCharts(user);
  });
  await inConsole(browser, "wrong", lookOnly);
});
