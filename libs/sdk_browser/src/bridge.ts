import type { Sink } from "./sink.js";
import { toJson } from "./util.js";

interface Port {
  postMessage(message: string): void;
}

interface WebView {
  oncelogBridge?: Port;
  webkit?: { messageHandlers?: { oncelog?: Port } };
}

/** A sink that hands each call to the C++ SDK, if this page is in the web view of an app that listens. */
export function findBridge(): Sink | undefined {
  const port = (window as WebView).oncelogBridge ?? (window as WebView).webkit?.messageHandlers?.oncelog;
  if (!port) return undefined;
  const post = (call: string, members?: object) => port.postMessage(toJson({ version: 1, call, ...members }));
  let key: string | undefined;
  return {
    track: (name, properties, priority) => post("track", { name, properties, priority }),
    identify: (name, properties) => post("identify", { name, properties }),
    expose: (name, properties) => post("expose", { name, properties }),
    pass: (properties) => post("pass", { properties }),
    enter: ({ id, name, params }, properties) => post("enter", { name, properties, params, key: (key = id) }),
    // The app knows when it is in the background. But it cannot tell which web page a closed native page uncovers.
    // A page that comes back from the back/forward cache is entered anew.
    hide: (unloading) => (key = unloading ? undefined : key),
    show: () => key && post("resume", { key }),
    reset: () => post("reset"),
    optOut: () => post("optOut"),
    optIn: () => post("optIn"),
    isOptedOut: () => false,
    deviceId: () => undefined,
    flush: async () => {
      post("upload");
      return false;
    },
  };
}
