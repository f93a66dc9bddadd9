import { Analytics } from "@segment/analytics-node";

import { calls, url, writeKey } from "./job.js";

const analytics = new Analytics({ writeKey, host: url });
analytics.on("error", (error) => {
  console.error(error);
  process.exitCode = 1;
});
for (const call of calls) analytics.track(call);
await analytics.closeAndFlush({ timeout: 60_000 });
