// Read from storage at each use, so that all tabs agree.
import { shared } from "./storage.js";
import { randomId } from "./util.js";

export function deviceId(): string {
  return shared.get<string>("device") ?? shared.set("device", randomId());
}

export function userId(): string | undefined {
  return shared.get("user");
}

export function setUser(id: string): void {
  shared.set("user", id);
}

export function forgetUser(): void {
  shared.remove("user");
  shared.remove("session");
}

/** The session's id. Activity renews the session, or starts another if it has timed out. */
export function sessionId(timeoutMs: number, active: boolean): string {
  const now = Date.now();
  const last = shared.get<{ id: string; time: number }>("session");
  if (last && !active) return last.id;
  const id = last && Math.abs(now - last.time) < timeoutMs ? last.id : randomId();
  return shared.set("session", { id, time: now }).id;
}
