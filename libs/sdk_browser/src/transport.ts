import type { Row } from "./row.js";

const TIMEOUT_MS = 30_000;

export interface Reply {
  /** 0 if there was no answer. */
  status: number;
  body?: Record<string, unknown>;
  retryAfterMs: number;
  /** The server's clock, or NaN. */
  date: number;
}

export function route(url: string, path: string, writeKey: string): string {
  return `${url}${path}?writeKey=${encodeURIComponent(writeKey)}`;
}

/** A GET, or with a body a POST. Neither needs a CORS preflight, and neither carries cookies or the page's address. */
export async function request(url: string, body?: string): Promise<Reply> {
  const aborter = new AbortController();
  const timer = setTimeout(() => aborter.abort(), TIMEOUT_MS);
  try {
    const response = await fetch(url, {
      method: body ? "POST" : "GET",
      body,
      signal: aborter.signal,
      credentials: "omit",
      referrerPolicy: "origin",
      redirect: "error", // Most redirects turn a POST into a GET, whose success says nothing about the events.
    });
    const after = response.headers.get("Retry-After") ?? "";
    const date = Date.parse(response.headers.get("Date") ?? "");
    return {
      status: response.status,
      date,
      body: await response.json().catch(() => undefined),
      retryAfterMs: Number(after) * 1000 || Date.parse(after) - (date || Date.now()) || 0,
    };
  } catch {
    return { status: 0, retryAfterMs: 0, date: NaN };
  } finally {
    clearTimeout(timer);
  }
}

/** `skewMs` is how far the server's clock is ahead of this one. */
export function batchBody(rows: Row[], skewMs: number): string {
  const now = Date.now() + skewMs;
  const events = rows.map(({ time, json }) => {
    // An event that the correction would put in the future was tracked before the clock went wrong.
    const corrected = time + skewMs > now && time <= now ? time : time + skewMs;
    return `{"timestamp":${JSON.stringify(new Date(corrected))},${json.slice(1)}`;
  });
  return `{"sentAt":${JSON.stringify(new Date(now))},"batch":[${events}]}`;
}
