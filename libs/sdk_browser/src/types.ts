/** Anything that `JSON.stringify` takes. A bigint becomes a string. */
export type Properties = object;

/** A high event is uploaded at once. A full queue sheds low ones first. */
export type Priority = "low" | "normal" | "high";

export interface Options {
  /** Where access listens, such as `https://events.example.com`. */
  url: string;
  writeKey: string;
  /** Whether loads and history changes are page views. If not, call `page`. Default: true. */
  autoPages?: boolean;
  /** Whether uncaught errors and unhandled rejections are events. Default: true. */
  autoErrors?: boolean;
  /** Whether events hold the user agent, locale, time zone, screen size and IP address. Default: false. */
  deviceInfo?: boolean;
  /** Query parameters, such as `utm_source`, to record and pass on to the next pages. Default: none. */
  passParams?: string[];
  /** How long an event waits for others to share its upload. Default: 2,000. */
  flushIntervalMs?: number;
  /** The longest pause between failed uploads. Default: 60,000. */
  maxBackoffMs?: number;
  /** How many events the queue keeps. Default: 10,000. */
  maxEvents?: number;
  /** How long without an event ends a session. Default: 30 minutes. */
  sessionTimeoutMs?: number;
}

/** No method throws: a call that cannot be recorded is explained on the console. */
export interface Client {
  track(event: string, properties?: Properties, priority?: Priority): void;
  /** Names the user of this and later events. */
  identify(userId: string, traits?: Properties): void;
  /** Forgets the user and starts a new session. The device id stays. */
  reset(): void;
  /** Leaves the current page and enters another. */
  page(name: string, properties?: Properties): void;
  /** Hands parameters to the next page, and through it to those after. A null removes one. */
  pass(params: Properties): void;
  /** Notes that an element was seen. A page's exposures become one event, with each id once. */
  expose(id: string, properties?: Properties): void;
  /** Stops tracking in every tab, and deletes the ids and all that is not yet sent. */
  optOut(): void;
  /** Resumes tracking, under a new device id. */
  optIn(): void;
  /** Whether this browser has opted out. In a web view the app decides, and this is false. */
  isOptedOut(): boolean;
  /** Undefined after an opt-out, and in a web view, where the app holds the id. */
  deviceId(): string | undefined;
  /** Tries to upload everything now. Resolves to whether the server has it all. */
  flush(): Promise<boolean>;
}
