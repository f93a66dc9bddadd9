// The same SDK as an npm package, for an app with a bundler. See docs/sdk-browser.md.
import { createClient } from "@oncelog/browser";

const oncelog = createClient({ url: "http://127.0.0.1:8080", writeKey: "wk_test_123", passParams: ["utm_source"] });

oncelog.identify("u-1", { plan: "pro" });
oncelog.track("Order Completed", { sku: "A-1", price: 9.5 }, "high");
