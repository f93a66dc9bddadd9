import type { Visit } from "./trail.js";
import type { Properties } from "./types.js";
import { randomId, snapshot } from "./util.js";

const MAX_EXPOSURES = 200;

type Emit = (event: string, properties: Properties) => void;

/** One stay on a page: the time spent on it, and what was seen. */
export class View {
  /** What each event of the stay has in its context. */
  readonly context: object;
  private since?: number;
  private seen = new Set<string>();
  private exposures: object[] = [];

  constructor(
    { name, referrer, referrer2, params }: Partial<Visit>,
    private emit: Emit,
  ) {
    this.context = {
      page: { url: location.origin + location.pathname, path: location.pathname },
      navigation: { page: name, viewId: name && randomId(), referrer, referrer2, params },
    };
  }

  expose(id: string, properties?: Properties): void {
    if (this.seen.has(id)) return;
    this.exposures.push({ id, properties: snapshot(properties) });
    this.seen.add(id);
    if (this.exposures.length >= MAX_EXPOSURES) this.sendExposures();
  }

  sendExposures(): void {
    if (this.exposures.length) this.emit("Elements Exposed", { elements: this.exposures.splice(0) });
  }

  resume(): void {
    this.since ??= performance.now();
  }

  /** Reports the stay so far, since a hidden page may never run again. */
  pause(): void {
    this.sendExposures();
    if (this.since !== undefined) this.emit("Page Left", { durationMs: Math.round(performance.now() - this.since) });
    this.since = undefined;
  }
}
