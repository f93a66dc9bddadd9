// What the console's browser tests share: one Chromium, and a page that may neither fail nor call another host.
import assert from "node:assert/strict";

import { chromium } from "playwright-core";

import { options, url, writeKey } from "../job.js";

/** Markup that would show as an element, and raise an alert, if it were not treated as text. */
export const MARKUP = "<img id=planted src=x onerror=alert(1)>";

export async function send(event) {
  const body = JSON.stringify({ writeKey, userId: "ada", ...event });
  assert.equal((await fetch(`${options.access}/v1/track`, { method: "POST", body })).status, 200);
}

export async function inChromium(use) {
  const browser = await chromium.launch({
    executablePath: options.chromium,
    args: ["--disable-gpu", "--host-resolver-rules=MAP other.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  });
  try {
    await use(browser);
  } finally {
    await browser.close();
  }
}

/** Opens the console, signs in if there is a `token`, and hands `walk` what a user can do there. */
export async function inConsole(browser, token, walk) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  page.setDefaultTimeout(60_000);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => faults.push(`a dialog: ${dialog.message()}`));
  page.on("request", (request) => request.url().startsWith(`${url}/`) || faults.push(`asked for ${request.url()}`));
  page.on("console", (line) => line.text().includes("Content Security Policy") && faults.push(line.text()));

  const user = {
    page,
    open: (view) => page.getByRole("navigation").getByRole("link", { name: view }).click(),
    press: (name) => page.getByRole("button", { name, exact: true }).click(),
    follow: (name) => page.getByRole("main").getByRole("link", { name, exact: true }).click(),
    row: (text) => page.locator("tbody tr").filter({ hasText: text }),
    async see(text) {
      await page.getByText(text).first().waitFor();
      assert.equal(await page.locator("#planted").count(), 0);
    },
    async signIn(token) {
      await page.getByLabel("Token").fill(token);
      await Promise.all([page.waitForEvent("load"), user.press("Sign in")]);
    },
  };
  try {
    await page.goto(url);
    if (token) await user.signIn(token);
    await walk(user);
  } catch (error) {
    console.error(faults, await page.locator("body").innerText());
    throw error;
  }
  assert.deepEqual(faults, []);
  await page.close();
}
