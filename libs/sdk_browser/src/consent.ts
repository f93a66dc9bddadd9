// The user's choice, which all tabs share.
import type { Row } from "./row.js";
import { shared } from "./storage.js";

export const CHOICE = "choice";

interface Choice {
  optedOut?: boolean;
  /** Rises with each opt-out. A frozen page may miss one and the opt-in after it, and can tell by this. */
  era: number;
}

function choice(): Choice {
  return shared.get(CHOICE) ?? { era: 0 };
}

export function isOptedOut(): boolean {
  return !!choice().optedOut;
}

export function currentEra(): number {
  return choice().era;
}

/** Tells the rows from before the last opt-out. Their deletion may run late, or be cut short. */
export function erasedTest(): (row: Row) => boolean {
  const era = currentEra();
  // Other tabs cannot know of a choice that could not be stored, so their later rows lack its era.
  const until = shared.wasRefused(CHOICE) ? era : Infinity;
  return (row) => row.era < era && row.time <= until;
}

export function noteOptOut(): void {
  // By the clock, so that it still rises after the app has cleared localStorage.
  shared.set(CHOICE, { optedOut: true, era: Math.max(Date.now(), currentEra() + 1) });
}

export function noteOptIn(): void {
  shared.set(CHOICE, { era: currentEra() });
}
