// The token goes in a header, never in a cookie, so that no other site can make the browser send it.
const TOKEN_KEY = "oncelog.token";

let access = "";

export type Parameters = Record<string, string | number | boolean | undefined>;

export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export const mayEdit = (): boolean => access === "edit";
export const signedIn = (): boolean => Boolean(sessionStorage.getItem(TOKEN_KEY));

export function signIn(token: string): void {
  sessionStorage.setItem(TOKEN_KEY, token);
  location.reload();
}

/** Leaves out the parameters that are empty. */
export function withQuery(path: string, parameters: Parameters): string {
  const given = Object.entries(parameters).filter(([, value]) => value !== undefined && value !== "");
  const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  return query.size > 0 ? `${path}?${query}` : path;
}

/** `path` is under `v1/`, beside the page, so a proxy may serve both from a folder. Throws an ApiError. */
export async function call<T>(path: string, method = "GET", body?: unknown): Promise<T> {
  try {
    const token = sessionStorage.getItem(TOKEN_KEY);
    const headers: HeadersInit = token ? { Authorization: `Bearer ${token}` } : {};
    const response = await fetch(`v1/${path}`, { method, headers, body: JSON.stringify(body) });
    const answer = await response.json();
    if (!response.ok) throw new ApiError(response.status, answer.message);
    access = response.headers.get("Oncelog-Access") ?? "";
    return answer;
  } catch (error) {
    throw error instanceof ApiError ? error : new ApiError(0, "oncelog does not answer. Is it still running?");
  }
}
