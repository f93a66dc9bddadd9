// Runs Playwright code for a test: each line of standard input is a function body as a JSON string, and gets one line
// back. The code sees `launch` and `browser`, and shares the names that it assigns, such as `page`.
import { execFileSync } from "node:child_process";
import { createInterface } from "node:readline";

import { chromium } from "playwright-core";

const options = {
  executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
  args: ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  ignoreDefaultArgs: ["--disable-back-forward-cache"],
};
let shared;
const browser = () => (shared ??= chromium.launch(options));
const launch = (profile, changes) => chromium.launchPersistentContext(profile, { ...options, ...changes });
const AsyncFunction = async function () {}.constructor;

for await (const line of createInterface({ input: process.stdin })) {
  try {
    const value = await new AsyncFunction("browser", "launch", JSON.parse(line))(browser, launch);
    console.log(JSON.stringify({ value }));
  } catch (error) {
    console.log(JSON.stringify({ error: String(error.stack) }));
  }
}
await (await shared)?.close();
