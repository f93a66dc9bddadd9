/** 128 random bits. `crypto.randomUUID` is missing on plain HTTP. */
export function randomId(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export function toJson(value: unknown): string {
  return JSON.stringify(value, (_, member) => (typeof member === "bigint" ? String(member) : member));
}

/** A copy that later changes by the caller do not reach. Throws for what JSON cannot hold. */
export function snapshot(properties: object = {}): object {
  return JSON.parse(toJson(properties));
}

export function warn(problem: unknown): void {
  console.warn("oncelog:", problem);
}

/** Keeps a fault in tracking from reaching the page's own code. */
export function guarded<A extends unknown[]>(action: (...args: A) => void): (...args: A) => void {
  return (...args) => {
    try {
      action(...args);
    } catch (error) {
      warn(error);
    }
  };
}

export function listen<E extends Event>(type: string, listener: (event: E) => void, capture = false): void {
  addEventListener(type, guarded(listener) as EventListener, capture);
}

/** An address without its query and fragment, which often hold personal data. */
export function bare(url: string): string {
  return url.replace(/[?#].*/s, "");
}
