/** A queued event. */
export interface Row {
  /** Sorts by priority, highest first, and then by age. */
  id: string;
  writeKey: string;
  /** By the client's clock. */
  time: number;
  /** Of the user's choice, when it was tracked. */
  era: number;
  /** As the server's policy spells it. */
  name: string;
  /** The event without its timestamp. */
  json: string;
  /** Whether a beacon has carried it, with no answer to say that it arrived. */
  beaconed?: boolean;
}

/** A priority as a number, with 0 the highest. The server calls that one `core`. */
export function rankOf(priority?: string): number {
  if (priority === "high" || priority === "core") return 0;
  return priority === "low" ? 2 : 1;
}

let sequence = 0;

export function rowId(rank: number, time: number, messageId: string): string {
  return rank + [time, sequence++].map((number) => number.toString(36).padStart(9, "0")).join("") + messageId;
}

/** Those of the sorted `ids` that must go for `limit` to remain: the lowest priority first, and of that the oldest. */
export function excess(ids: string[], limit: number): string[] {
  const ofRank = (rank: string) => ids.filter((id) => id[0] === rank);
  return ["2", "1", "0"].flatMap(ofRank).slice(0, Math.max(0, ids.length - limit));
}
