import { isOptedOut } from "./consent.js";
import type { Row } from "./row.js";
import type { Settings } from "./sink.js";
import { shared } from "./storage.js";
import { request, route } from "./transport.js";

export interface Rule {
  priority?: string;
  delayMs?: number;
  sampleRate?: number;
}

interface Advice {
  events?: Record<string, Rule | null>;
  refreshSeconds?: number;
  skewMs?: number;
  fetchedAt?: number;
}

/** A smaller difference between the clocks may be only the reply's time on the way. */
const SKEW_TOLERANCE_MS = 60_000;

/** Decides by device (FNV-1a), so that a funnel has all of a user's steps or none. */
export function isSampled(deviceId: string, rate: number): boolean {
  let hash = 0x811c9dc5;
  for (const byte of new TextEncoder().encode(deviceId)) hash = Math.imul(hash ^ byte, 0x01000193);
  return (hash >>> 0) / 2 ** 32 < rate;
}

/** The server's advice on each event name, and its clock. The last answer holds until another comes. */
export class Policy {
  private key: string;
  private advice: Advice;

  constructor(private settings: Settings) {
    this.key = `policy:${settings.url} ${settings.writeKey}`;
    this.advice = shared.get(this.key) ?? {};
  }

  get skewMs(): number {
    return this.advice.skewMs ?? 0;
  }

  get refreshMs(): number {
    return Math.max(1, this.advice.refreshSeconds ?? 30) * 1000;
  }

  rule(name: string): Rule {
    return this.advice.events?.[name] ?? {};
  }

  /** How much longer the row is delayed. A clock that was set back frees it. */
  heldMs({ name, time }: Row): number {
    const age = Date.now() - time;
    return age < 0 ? 0 : (this.rule(name).delayMs ?? 0) - age;
  }

  async refresh(): Promise<void> {
    const { fetchedAt = -Infinity } = (this.advice = shared.get(this.key) ?? {}) as Advice;
    if (Math.abs(Date.now() - fetchedAt) < this.refreshMs) return;
    const { status, body, date } = await request(route(this.settings.url, "/v1/policy", this.settings.writeKey));
    if (!status || isOptedOut()) return;
    const skewMs = date - Date.now();
    const fresh = { ...body, skewMs: Math.abs(skewMs) > SKEW_TOLERANCE_MS ? skewMs : 0 };
    // Any other reply may be a captive portal's, with a clock of its own.
    const known = status === 200 && body?.version === 1 ? fresh : this.advice;
    this.advice = shared.set(this.key, { ...known, fetchedAt: Date.now() });
  }
}
