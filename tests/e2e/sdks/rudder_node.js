import Analytics from "@rudderstack/rudder-sdk-node";

import { calls, url, writeKey } from "./job.js";

const analytics = new Analytics(writeKey, { dataPlaneUrl: url, flushInterval: 500 });
const track = (call) =>
  new Promise((resolve, reject) => analytics.track(call, (error) => (error ? reject(error) : resolve())));
await Promise.all(calls.map(track));
