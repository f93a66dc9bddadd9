import type { Sink } from "./sink.js";
import { bare, listen } from "./util.js";

/** An error in a loop must not flood the queue. */
const MAX_ERRORS = 10;
const MAX_MESSAGE = 500;

export function watchErrors(sink: Sink): void {
  let count = 0;
  const report = (kind: string, message: string, place?: object) => {
    if (count++ >= MAX_ERRORS) return;
    sink.track("Application Error", { kind, message: message.slice(0, MAX_MESSAGE), ...place });
  };
  listen("error", ({ message, filename, lineno, colno }: ErrorEvent) => {
    if (message) report("uncaught", message, { file: bare(filename), line: lineno, column: colno });
  });
  listen("unhandledrejection", ({ reason }: PromiseRejectionEvent) => report("unhandled_rejection", String(reason)));
}
