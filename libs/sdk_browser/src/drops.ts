// Counts the events that were given up, until the count can be reported.
import { shared } from "./storage.js";

export type DropReason = "queue_full" | "too_large" | "refused" | "unconfirmed";
type Counts = Partial<Record<DropReason, number>>;

export function countDrops(reason: DropReason, count: number): void {
  if (!count) return;
  const counts = shared.get<Counts>("drops") ?? {};
  shared.set("drops", { ...counts, [reason]: (counts[reason] ?? 0) + count });
}

export function takeDrops(): [string, number][] {
  const counts = shared.get<Counts>("drops") ?? {};
  shared.remove("drops");
  return Object.entries(counts);
}
