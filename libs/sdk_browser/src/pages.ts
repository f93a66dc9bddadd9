import type { Settings, Sink } from "./sink.js";
import { type Move, Trail } from "./trail.js";
import type { Properties } from "./types.js";
import { guarded, listen } from "./util.js";

/** Turns loads, history changes and `page` calls into page views. */
export class Pages {
  readonly trail: Trail;
  /** The history entry that the user is on. */
  private seen?: string;
  /** Whether `page` has yet to name that entry. */
  private unnamed = true;
  /** A `page` call that came while the browser was rendering ahead. */
  private early?: () => void;

  constructor(
    private settings: Settings,
    private sink: Sink,
    private onEnter: () => void,
  ) {
    this.trail = new Trail(settings.passParams);
  }

  start(): void {
    const [load] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
    this.trail.load(load?.type === "back_forward" || load?.type === "reload" ? "traverse" : "push");
    this.arrived();
    this.early?.();
    this.follow("pushState", "push");
    this.follow("replaceState", "replace");
    listen("popstate", () => this.moved("traverse"), true);
    listen("pageshow", (event: PageTransitionEvent) => {
      if (!event.persisted) return;
      this.trail.load("traverse");
      this.seen = undefined;
      this.arrived();
    });
  }

  named(name: string, properties?: Properties): void {
    if (!this.trail.current) {
      this.early = () => this.named(name, properties);
      return;
    }
    if (this.unnamed) this.trail.rename(name);
    else this.trail.addNamed(name);
    this.seen = this.place();
    this.enter(properties);
  }

  /** Makes the current page the first of a new path. */
  restart(): void {
    this.trail.restart();
    this.arrived();
  }

  private follow(method: "pushState" | "replaceState", move: Move): void {
    const original = history[method];
    const moved = guarded(() => this.moved(move));
    history[method] = function (...args) {
      original.apply(this, args);
      moved();
    };
  }

  private moved(move: Move): void {
    this.trail.move(move);
    this.arrived();
  }

  private place(): string {
    return `${this.trail.current?.id}${this.trail.current?.path}`;
  }

  private arrived(): void {
    if (this.seen === this.place()) return;
    this.seen = this.place();
    this.unnamed = true;
    if (this.settings.autoPages) this.enter();
  }

  private enter(properties?: Properties): void {
    this.unnamed = false;
    if (this.trail.current) this.sink.enter({ ...this.trail.current }, properties);
    this.onEnter();
  }
}
