import { CHOICE, currentEra, isOptedOut, noteOptIn, noteOptOut } from "./consent.js";
import { countDrops, takeDrops } from "./drops.js";
import * as identity from "./identity.js";
import { isSampled, Policy } from "./policy.js";
import { Queue } from "./queue.js";
import { rankOf, rowId } from "./row.js";
import type { Settings, Sink } from "./sink.js";
import { PREFIX, shared, tab } from "./storage.js";
import type { Visit } from "./trail.js";
import type { Priority, Properties } from "./types.js";
import { Uploader } from "./uploader.js";
import { guarded, listen, randomId, toJson } from "./util.js";
import { View } from "./view.js";

declare const VERSION: string;

/** The server's default limit. */
const MAX_EVENT_SIZE = 1 << 20;
const BACKGROUND_AFTER_MS = 100;
const DROPS = "Events Dropped";
/** These are not the user's doing, so they neither start nor renew a session. */
const PASSIVE = ["Page Left", "Elements Exposed", "Application Backgrounded", DROPS];

function deviceContext(): object {
  return {
    userAgent: navigator.userAgent,
    locale: navigator.language,
    timezone: Intl.DateTimeFormat().resolvedOptions().timeZone,
    screen: { width: screen.width, height: screen.height },
  };
}

/** Makes events of calls, and queues them in this browser. */
export class Recorder implements Sink {
  readonly isOptedOut = isOptedOut;
  private queue: Queue;
  private policy: Policy;
  private uploader: Uploader;
  private context: object;
  private view = this.newView({});
  private era = currentEra();
  private entered = false;
  private unloading = false;
  private beaconIsPlanned = false;
  private backgroundTimer?: number;
  private inBackground = false;

  constructor(private settings: Settings) {
    this.queue = new Queue(settings.url, settings.maxEvents);
    this.policy = new Policy(settings);
    this.uploader = new Uploader(settings, this.queue, this.policy, () => this.reportDrops());
    // The server records the sender's address only in an event that has none.
    const device = settings.deviceInfo ? deviceContext() : { ip: "0.0.0.0" };
    this.context = { library: { name: "oncelog-browser", version: VERSION }, ...device };
    listen("online", () => this.uploader.retryNow());
    listen("storage", ({ key }: StorageEvent) => {
      if (key === PREFIX + CHOICE) this.heedChoice();
      // That tab may close before it has uploaded.
      else if (key?.startsWith(`${PREFIX}event:`)) this.uploader.schedule(2 * settings.flushIntervalMs);
    });
  }

  start(): void {
    if (isOptedOut()) return this.erase();
    if (!tab.get("started")) this.track("Application Started");
    tab.set("started", true);
    this.uploader.schedule(0);
  }

  track(event: string, properties: Properties = {}, priority?: Priority): void {
    this.record(event, { type: "track", event, properties }, priority);
  }

  identify(userId: string, traits: Properties = {}): void {
    if (isOptedOut()) return;
    identity.setUser(userId);
    this.record("$identify", { type: "identify", traits });
  }

  reset(): void {
    identity.forgetUser();
  }

  enter(visit: Visit, properties: Properties = {}): void {
    if (isOptedOut()) return;
    this.heedChoice();
    this.view.pause();
    this.view = this.newView(visit);
    this.entered = true;
    if (!document.hidden) this.view.resume();
    this.record("$page", { type: "page", name: visit.name, properties });
  }

  /** The trail carries parameters from page to page. */
  pass(): void {}

  expose(id: string, properties?: Properties): void {
    if (!isOptedOut()) this.view.expose(id, properties);
  }

  hide(unloading: boolean): void {
    this.queue.leaving = true;
    this.view.pause();
    this.planBeacon();
    // A page is hidden on its way out too. Only one that still runs a moment later is in the background.
    clearTimeout(this.backgroundTimer);
    this.unloading ||= unloading;
    if (this.unloading) this.entered = false;
    else this.backgroundTimer = setTimeout(() => this.toBackground(), BACKGROUND_AFTER_MS);
  }

  show(): void {
    this.heedChoice(); // A frozen page was not told.
    this.queue.leaving = this.unloading = false;
    clearTimeout(this.backgroundTimer);
    if (this.inBackground) this.track("Application Foregrounded");
    this.inBackground = false;
    if (this.entered) this.view.resume();
    this.uploader.schedule(0);
  }

  optOut(): void {
    shared.clear(CHOICE); // First, in case the storage is full.
    noteOptOut();
    this.erase();
  }

  optIn(): void {
    if (!isOptedOut()) return;
    this.erase();
    identity.deviceId(); // Or each tab that hears of the choice might make its own.
    noteOptIn();
  }

  deviceId(): string | undefined {
    return isOptedOut() ? undefined : identity.deviceId();
  }

  flush(): Promise<boolean> {
    this.view.sendExposures();
    return this.uploader.run(true);
  }

  private newView(visit: Partial<Visit>): View {
    // Exposures that are too large must not take the next page view with them.
    return new View(visit, guarded(this.track.bind(this)));
  }

  private toBackground(): void {
    this.queue.leaving = false;
    this.inBackground = true;
    this.track("Application Backgrounded");
    this.uploader.schedule(0);
  }

  private heedChoice(): void {
    if (isOptedOut()) this.erase();
    else if (this.era < currentEra()) this.dropEvents();
  }

  private erase(): void {
    this.dropEvents();
    shared.clear(CHOICE);
    tab.clear();
  }

  private dropEvents(): void {
    this.era = currentEra();
    this.queue.erase();
    this.view = this.newView({});
    this.entered = false;
  }

  private record(name: string, members: object, priority?: Priority): void {
    if (isOptedOut()) return;
    const anonymousId = identity.deviceId();
    const sessionId = identity.sessionId(this.settings.sessionTimeoutMs, !PASSIVE.includes(name));
    const rule = name === DROPS ? {} : this.policy.rule(name);
    const { sampleRate = 1 } = rule;
    const rank = rankOf(rule.priority ?? priority);
    // Even an event that is left out makes the uploader look for a newer policy.
    this.uploader.notice(rank === 0);
    if (!isSampled(anonymousId, sampleRate)) return;
    const messageId = randomId();
    const context = { ...this.context, ...this.view.context, sessionId, ...(sampleRate < 1 && { sampleRate }) };
    const json = toJson({ ...members, messageId, anonymousId, userId: identity.userId(), context });
    if (json.length > MAX_EVENT_SIZE) {
      countDrops("too_large", 1);
      throw new Error(`"${name}" is larger than 1 MiB.`);
    }
    const time = Date.now();
    const { writeKey } = this.settings;
    this.queue.put({ id: rowId(rank, time, messageId), writeKey, time, era: currentEra(), name, json });
    if (this.unloading) this.planBeacon();
  }

  /** One beacon takes all that the running handler tracks. */
  private planBeacon(): void {
    if (this.beaconIsPlanned) return;
    this.beaconIsPlanned = true;
    queueMicrotask(() => {
      this.beaconIsPlanned = false;
      if (!isOptedOut()) this.uploader.beacon();
    });
  }

  private reportDrops(): void {
    for (const [reason, count] of takeDrops()) this.track(DROPS, { reason, count }, "high");
  }
}
