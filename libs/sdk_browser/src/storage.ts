import { toJson } from "./util.js";

/** Starts every key. The number is the version of the stored format. */
export const PREFIX = "oncelog1:";

/** JSON values in web storage. What the browser refuses to store lasts as long as the page. */
class Store {
  private refused = new Map<string, unknown>();

  constructor(private area: "localStorage" | "sessionStorage") {}

  get<T>(key: string): T | undefined {
    if (this.refused.has(key)) return this.refused.get(key) as T;
    return this.attempt((area) => JSON.parse(area.getItem(PREFIX + key) ?? "null")) ?? undefined;
  }

  set<T>(key: string, value: T): T {
    this.refused.set(key, value);
    this.attempt((area) => {
      area.setItem(PREFIX + key, toJson(value));
      this.refused.delete(key);
    });
    return value;
  }

  /** Whether only this page has the value. */
  wasRefused(key: string): boolean {
    return this.refused.has(key);
  }

  remove(key: string): void {
    this.refused.delete(key);
    this.attempt((area) => area.removeItem(PREFIX + key));
  }

  keys(start: string): string[] {
    const stored = (this.attempt(Object.keys) ?? []).filter((key) => key.startsWith(PREFIX + start));
    return stored.map((key) => key.slice(PREFIX.length));
  }

  clear(except?: string): void {
    for (const key of [...this.refused.keys(), ...this.keys("")]) if (key !== except) this.remove(key);
  }

  /** Even naming the area throws where the browser blocks storage. */
  private attempt<T>(action: (area: Storage) => T): T | undefined {
    try {
      return action(window[this.area]);
    } catch {
      return undefined;
    }
  }
}

/** Shared by the origin's tabs. */
export const shared = new Store("localStorage");
export const tab = new Store("sessionStorage");
