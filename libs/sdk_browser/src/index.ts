import { findBridge } from "./bridge.js";
import { CHOICE, currentEra, isOptedOut } from "./consent.js";
import { watchClicks, watchExposures } from "./elements.js";
import { watchErrors } from "./errors.js";
import { Pages } from "./pages.js";
import { Recorder } from "./recorder.js";
import type { Settings } from "./sink.js";
import { PREFIX } from "./storage.js";
import type { Client, Options } from "./types.js";
import { guarded, listen, snapshot } from "./util.js";

export type { Client, Options, Priority, Properties } from "./types.js";

const DEFAULTS = {
  autoPages: true,
  autoErrors: true,
  deviceInfo: false,
  passParams: [],
  flushIntervalMs: 2000,
  maxBackoffMs: 60_000,
  maxEvents: 10_000,
  sessionTimeoutMs: 1_800_000,
};

function settingsFrom(options: Options): Settings {
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  const settings = { ...DEFAULTS, ...Object.fromEntries(given) } as unknown as Settings;
  if (!settings.url || !settings.writeKey) throw new Error("oncelog needs a url and a writeKey.");
  for (const name of ["flushIntervalMs", "maxBackoffMs", "maxEvents", "sessionTimeoutMs"] as const) {
    if (!(settings[name] > 0)) throw new Error(`oncelog's ${name} must be a number above 0.`);
  }
  return { ...settings, url: settings.url.replace(/\/+$/, "") };
}

/** Callers without types pass numeric ids, and undefined. */
function text(value: unknown, what: string): string {
  if (typeof value === "number" || (typeof value === "string" && value)) return String(value);
  throw new Error(`The ${what} must be a string that is not empty.`);
}

/** Starts tracking. Call it once a page, in the browser. Throws if an option is wrong. */
export function createClient(options: Options): Client {
  const settings = settingsFrom(options);
  const sink = findBridge() ?? new Recorder(settings);
  const restartExposures = watchExposures(sink);
  const pages = new Pages(settings, sink, restartExposures);

  const start = guarded(() => {
    if (sink instanceof Recorder) sink.start();
    pages.start();
    restartExposures();
  });
  // The user may never see a page that the browser renders ahead.
  if ((document as { prerendering?: boolean }).prerendering) document.addEventListener("prerenderingchange", start);
  else start();

  const show = () => {
    sink.show();
    restartExposures();
  };
  listen("visibilitychange", () => (document.hidden ? sink.hide(false) : show()), true);
  listen("pagehide", () => sink.hide(true));
  const consent = () => (isOptedOut() ? undefined : currentEra());
  let known = consent();
  const restartOnNewConsent = () => {
    const before = known;
    known = consent();
    if (known !== undefined && known > (before ?? -1)) pages.restart();
  };
  // A page from the back/forward cache is entered anew, and only then hears of an opt-in that it missed.
  listen("pageshow", (event: PageTransitionEvent) => event.persisted && (known = consent()));
  listen("storage", ({ key }: StorageEvent) => key === PREFIX + CHOICE && restartOnNewConsent());
  watchClicks(sink, pages.trail);
  if (settings.autoErrors) watchErrors(sink);

  return {
    track: guarded((event, properties, priority) => sink.track(text(event, "event name"), properties, priority)),
    identify: guarded((userId, traits) => sink.identify(text(userId, "user id"), traits)),
    reset: guarded(() => sink.reset()),
    page: guarded((name, properties) => pages.named(text(name, "page name"), properties)),
    pass: guarded((params) => {
      pages.trail.pass(snapshot(params));
      sink.pass(params);
    }),
    expose: guarded((id, properties) => sink.expose(text(id, "element id"), properties)),
    optOut: guarded(() => sink.optOut()),
    optIn: guarded(() => {
      sink.optIn();
      restartOnNewConsent();
    }),
    isOptedOut: () => sink.isOptedOut(),
    deviceId: () => sink.deviceId(),
    flush: () => sink.flush(),
  };
}
