import { isOptedOut } from "./consent.js";
import { shared, tab } from "./storage.js";
import { randomId } from "./util.js";

/** A page's place on the user's path. Coming back to the page finds it unchanged. */
export interface Visit {
  id: string;
  name: string;
  referrer?: string;
  referrer2?: string;
  params: object;
}

/** A visit as an entry of the tab's history. Entries that differ only by an anchor share its id. */
interface Entry extends Visit {
  key: string;
  path: string;
  address: string;
}

interface State {
  entries: Entry[];
  at: number;
  /** For the next page: from `pass`, and from the latest click. */
  passed?: object;
  clicked?: object;
}

export type Move = "push" | "replace" | "traverse";

const MAX_ENTRIES = 100;

/** The path, with the fragment's if the app routes by fragment. */
export function currentPath(): string {
  return location.pathname + (/^#!?\/[^?&=]*/.exec(location.hash)?.[0] ?? "");
}

interface NavigationApi {
  currentEntry: { key: string; index: number } | null;
  entries(): { key: string }[];
}

function navigationApi(): NavigationApi | undefined {
  return (window as { navigation?: NavigationApi }).navigation;
}

/** Whether going forward leads to this history entry, as far as the browser tells. */
function isAhead(key: string): boolean {
  const api = navigationApi();
  return !!api?.currentEntry && api.entries().findIndex((entry) => entry.key === key) > api.currentEntry.index;
}

/**
 * Mirrors the tab's history in sessionStorage. `history.state` would be simpler, but belongs to the app's router.
 * Entries are found by their key in the Navigation API; without that API, the nearest with the same URL is taken.
 */
export class Trail {
  private state: State = { entries: [], at: -1 };

  constructor(private queryParams: string[]) {}

  get current(): Entry | undefined {
    return this.state.entries[this.state.at];
  }

  /** A document was loaded, or came back from the back/forward cache, while others may have moved the trail on. */
  load(move: Move): void {
    this.state = tab.get("trail") ?? this.state;
    const from = document.referrer && new URL(document.referrer);
    // The trail never saw this entry, so its pages may lie ahead.
    if (move === "traverse" && this.find() < 0) this.state = { entries: [], at: -1 };
    if (move === "traverse" && this.current) this.move(move);
    else if (from && from.origin !== location.origin) this.add({ name: from.origin });
    else if (from && !this.current) this.add(this.opener(from.pathname));
    else this.move(this.current?.key === this.key() ? "replace" : "push");
  }

  /** The history changed. */
  move(move: Move): void {
    const { current, state } = this;
    const found = move === "traverse" ? this.find() : -1;
    if (found >= 0) {
      this.state = { entries: state.entries, at: found };
    } else if (current && move === "traverse" && isAhead(current.key)) {
      this.restart(); // Back to a page from before tracking began.
    } else if (current && move === "replace") {
      const name = current.path === currentPath() ? current.name : currentPath();
      Object.assign(current, this.place(), { name, params: this.withQuery(current.params) });
    } else if (current?.address === this.place().address) {
      state.entries.splice(++state.at, Infinity, { ...current, ...this.place() });
    } else {
      this.add(this.onward());
    }
    this.save();
  }

  /** Adds a page that has no history entry of its own. */
  addNamed(name: string): void {
    this.add(this.onward());
    this.rename(name);
  }

  rename(name: string): void {
    if (this.current) this.current.name = name;
    this.save();
  }

  pass(params: object): void {
    this.state.passed = { ...this.state.passed, ...params };
    this.save();
  }

  /** A click may open a new tab, whose sessionStorage is empty. So it leaves that tab a note. */
  click(params: object | undefined, onLink: boolean): void {
    this.state.clicked = params;
    this.save();
    if (onLink && !isOptedOut()) shared.set("opener", { ...this.onward(), path: location.pathname });
  }

  /** Forgets how the user came to this page. */
  restart(): void {
    this.state = { entries: [], at: -1 };
    this.add({});
  }

  private opener(path: string): Partial<Visit> {
    const note = shared.get<Partial<Entry>>("opener");
    return note?.path === path ? note : { name: path };
  }

  /** The current page as the next one sees it. */
  private onward(): Partial<Visit> {
    const { current, state } = this;
    const params = { ...current?.params, ...state.passed, ...state.clicked };
    return { name: current?.name, referrer: current?.referrer, params };
  }

  private add(from: Partial<Visit>): void {
    const visit = { id: randomId(), name: currentPath(), referrer: from.name, referrer2: from.referrer };
    const entry = { ...visit, params: this.withQuery(from.params), ...this.place() };
    const entries = [...this.state.entries.slice(0, this.state.at + 1), entry].slice(-MAX_ENTRIES);
    this.state = { entries, at: entries.length - 1 };
    this.save();
  }

  private withQuery(params?: object): object {
    const query = [...new URLSearchParams(location.search)].filter(([name]) => this.queryParams.includes(name));
    return Object.fromEntries([...Object.entries(params ?? {}).filter(([, value]) => value !== null), ...query]);
  }

  private key(): string {
    return navigationApi()?.currentEntry?.key ?? location.href;
  }

  private place(): Pick<Entry, "key" | "path" | "address"> {
    const path = currentPath();
    return { key: this.key(), path, address: path + location.search + (path.includes("#") ? location.hash : "") };
  }

  /** Looks back first, since going back is the more common. */
  private find(): number {
    const keys = this.state.entries.map((entry) => entry.key);
    const behind = keys.lastIndexOf(this.key(), this.state.at);
    return behind >= 0 ? behind : keys.indexOf(this.key());
  }

  private save(): void {
    if (!isOptedOut()) tab.set("trail", this.state);
  }
}
