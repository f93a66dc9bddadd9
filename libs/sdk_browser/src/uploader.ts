import { erasedTest, isOptedOut } from "./consent.js";
import { countDrops } from "./drops.js";
import type { Policy } from "./policy.js";
import type { Queue } from "./queue.js";
import { rankOf, type Row } from "./row.js";
import type { Settings } from "./sink.js";
import { PREFIX } from "./storage.js";
import { batchBody, request, route } from "./transport.js";
import { warn } from "./util.js";

const BATCH_EVENTS = 200;
const BATCH_SIZE = 200_000;
/** Browsers allow 64 KiB to be in flight after a page is gone. */
const BEACON_BYTES = 60_000;
const FIRST_BACKOFF_MS = 1000;
const MAX_RETRY_AFTER_MS = 3_600_000;
/** A day short of the server's default dedup window. */
const RESEND_WINDOW_MS = 27 * 86_400_000;
/** Statuses that can be about what a request holds, and not about the key or the server. */
const REFUSALS = [400, 403, 413, 422];

type Outcome = "stored" | "tooLarge" | "refused" | "deferred" | "unanswered" | "failed";

function isOld(row: Row): boolean {
  return Date.now() - row.time > RESEND_WINDOW_MS;
}

/** Empties the queue, and deletes a row only once the server has acknowledged it or can never take it. */
export class Uploader {
  private timer?: number;
  private timerAt = Infinity;
  private running: Promise<unknown> = Promise.resolve();
  private failures = 0;
  private backoffUntil = 0;
  private serverBusyUntil = 0;
  /** By rank: the server takes only higher priorities until then. */
  private deferredUntil = [0, 0, 0];
  /** By id: rows that do not pass though the route works. They wait, so that those behind them can go. */
  private blockedUntil = new Map<string, number>();
  private limit = BATCH_EVENTS;
  private waiting = 0;
  /** Write keys of queued rows that the server does not know. Their rows go out under this page's key. */
  private unknownKeys = new Set<string>();

  constructor(
    private settings: Settings,
    private queue: Queue,
    private policy: Policy,
    private onEmpty: () => void,
  ) {}

  /** Plans the upload of a new row: after the flush interval, or now if it is urgent or fills a batch. */
  notice(urgent: boolean): void {
    this.schedule(urgent || ++this.waiting >= BATCH_EVENTS ? 0 : this.settings.flushIntervalMs);
  }

  schedule(delayMs: number): void {
    const now = performance.now();
    const at = Math.max(now + delayMs, this.backoffUntil, this.serverBusyUntil);
    if (at >= this.timerAt) return;
    clearTimeout(this.timer);
    this.timerAt = at;
    this.timer = setTimeout(() => {
      this.timerAt = Infinity;
      this.run(false);
    }, at - now);
  }

  /** Ends the back-off, though not a pause that the server asked for. */
  retryNow(): void {
    this.failures = this.backoffUntil = 0;
    this.schedule(0);
  }

  /** With `everything`, ignores the back-off and the policy's delays. Resolves to whether nothing is left. */
  run(everything: boolean): Promise<boolean> {
    const drain = () => this.drain(everything);
    const done = this.running
      // Plain HTTP has no locks. There two tabs may send the same rows, and the server drops the copies.
      .then(() => (navigator.locks ? navigator.locks.request(PREFIX + this.settings.url, drain) : drain()))
      .catch(drain); // A page that may not store may not lock either.
    this.running = done;
    return done;
  }

  /** Sends this tab's newest rows in a request that outlives the page. They stay queued, since it gets no answer. */
  beacon(): void {
    if (!navigator.onLine || performance.now() < this.serverBusyUntil) return;
    let bytes = 0;
    const isErased = erasedTest();
    const rows = [...this.queue.recent.values()]
      .reverse()
      .filter((row) => !row.beaconed && !isOld(row) && !isErased(row))
      .filter((row) => (bytes += new Blob([row.json]).size + 50) < BEACON_BYTES)
      .reverse();
    const { url, writeKey } = this.settings;
    const body = batchBody(rows, this.policy.skewMs);
    if (!rows.length || !navigator.sendBeacon(route(url, "/beacon/v1/batch", writeKey), body)) return;
    // While uploads fail, the beacon most likely fails too.
    if (!this.failures) for (const row of rows) this.queue.put({ ...row, beaconed: true });
  }

  private async drain(everything: boolean): Promise<boolean> {
    const began = Date.now();
    this.waiting = 0;
    while (!isOptedOut() && !this.queue.leaving) {
      if (performance.now() < Math.max(this.serverBusyUntil, everything ? 0 : this.backoffUntil)) {
        this.schedule(0);
        return false;
      }
      await this.policy.refresh();
      const { rows, nextMs } = await this.nextBatch(everything, began);
      if (!rows.length) {
        this.onEmpty();
        if (nextMs < Infinity) this.schedule(nextMs);
        return nextMs === Infinity;
      }
      if (!(await this.deliver(rows))) return this.backOff();
    }
    return false;
  }

  /** Due rows of one write key and priority, and how long until a row that is held back needs another look. */
  private async nextBatch(everything: boolean, began: number): Promise<{ rows: Row[]; nextMs: number }> {
    const rows: Row[] = [];
    let nextMs = Infinity;
    let size = 0;
    await this.queue.scan((row) => {
      // Newer rows have an upload of their own coming. Without this a steady trickle would go out one by one.
      if (row.time > began && row.time <= Date.now() && row.id[0] !== "0") return true;
      const first = rows[0] ?? row;
      const until = Math.max(this.deferredUntil[this.rank(row)] ?? 0, this.blockedUntil.get(row.id) ?? 0);
      const heldMs = Math.max(until - performance.now(), everything ? 0 : this.policy.heldMs(row));
      if (heldMs > 0) nextMs = Math.min(nextMs, heldMs, this.policy.refreshMs);
      else if (row.writeKey === first.writeKey && this.rank(row) === this.rank(first)) {
        rows.push(row);
        size += row.json.length;
      }
      return rows.length < this.limit && size < BATCH_SIZE;
    });
    // A read that has timed out may go on, and what it adds would be deleted unsent.
    return { rows: [...rows], nextMs };
  }

  /** The priority that the server gives the row, whatever the caller gave it. */
  private rank(row: Row): number {
    return rankOf(this.policy.rule(row.name).priority);
  }

  /** Resolves to whether the next batch may follow at once. */
  private async deliver(rows: Row[]): Promise<boolean> {
    // The server has almost surely had these, and has forgotten them: it would deliver them twice.
    const stale = rows.filter((row) => row.beaconed && isOld(row));
    if (stale.length) {
      countDrops("unconfirmed", stale.length);
      return this.queue.remove(stale);
    }
    const key = rows[0]?.writeKey as string;
    for (const { id } of rows) this.blockedUntil.delete(id);
    const outcome = await this.post(rows, key);
    if (outcome === "failed" || outcome === "deferred") return outcome === "deferred";
    // A proxy's refusal without CORS headers looks like a dead network, as does a link too slow for the batch.
    if (outcome === "unanswered" && !this.failures) return false;
    if (outcome !== "stored") return this.narrowDown(rows, key, outcome);
    const removed = await this.queue.remove(rows);
    this.limit = Math.min(BATCH_EVENTS, this.limit + (this.limit >> 2) + 1);
    if (removed) this.failures = this.backoffUntil = 0;
    return removed;
  }

  /** Looks for the row that keeps a batch from passing. Only access's own word is reason to drop it. */
  private async narrowDown(rows: Row[], key: string, outcome: Outcome): Promise<boolean> {
    if ((await this.post([], key)) !== "stored") return false; // The route is at fault.
    this.failures = this.backoffUntil = 0;
    if (rows.length > 1) {
      this.limit = rows.length >> 1;
      return true;
    }
    if (outcome !== "tooLarge") {
      this.blockedUntil.set(rows[0]?.id as string, performance.now() + FIRST_BACKOFF_MS + this.settings.maxBackoffMs);
    } else if (await this.queue.remove(rows)) {
      countDrops("refused", 1);
    }
    return false;
  }

  private async post(rows: Row[], rowKey: string): Promise<Outcome> {
    if (isOptedOut() || rows.some(erasedTest())) return "failed";
    const key = this.unknownKeys.has(rowKey) ? this.settings.writeKey : rowKey;
    const { status, body, retryAfterMs } = await request(
      route(this.settings.url, "/v1/b", key),
      batchBody(rows, this.policy.skewMs),
    );
    if (!status) return "unanswered";
    // A captive portal answers 200 too.
    if (status === 200 && body?.success === true) return "stored";
    const pauseMs = Math.min(retryAfterMs, MAX_RETRY_AFTER_MS);
    if (body?.code === "deferred" && rows[0] && pauseMs > 0) {
      this.deferredUntil.fill(performance.now() + pauseMs * (1 + Math.random() / 2), this.rank(rows[0]));
      return "deferred";
    }
    this.serverBusyUntil = performance.now() + pauseMs;
    if (body?.code === "unauthorized" && key !== this.settings.writeKey) {
      this.unknownKeys.add(key);
      return this.post(rows, rowKey);
    }
    if (status >= 400 && status < 500 && status !== 429) warn(`The server answered ${status}. ${body?.message ?? ""}`);
    if (body?.code === "too_large") return "tooLarge";
    return REFUSALS.includes(status) ? "refused" : "failed";
  }

  private backOff(): false {
    const ceiling = Math.min(FIRST_BACKOFF_MS * 2 ** this.failures++, this.settings.maxBackoffMs);
    this.backoffUntil = Math.max(performance.now(), this.serverBusyUntil) + (ceiling * (1 + Math.random())) / 2;
    this.schedule(0);
    return false;
  }
}
