// The view and its filters live in the address, after the `#`, so that each can be linked to.
import { useEffect, useState } from "preact/hooks";

import { type Parameters, withQuery } from "./api";

export type Query = Partial<Record<string, string>>;

function current(): { path: string; query: Query } {
  const [path = "", ...rest] = location.hash.slice(2).split("?");
  return { path, query: Object.fromEntries(new URLSearchParams(rest.join("?"))) };
}

export const link = (path: string, parameters: Parameters = {}): string => `#/${withQuery(path, parameters)}`;

/** Changes filters of the current view, and leaves no entry in the history. */
export function refine(changes: Parameters): void {
  const { path, query } = current();
  location.replace(link(path, { ...query, ...changes }));
}

export function useRoute(): ReturnType<typeof current> {
  const [route, setRoute] = useState(current);
  useEffect(() => addEventListener("hashchange", () => setRoute(current())), []);
  return route;
}
