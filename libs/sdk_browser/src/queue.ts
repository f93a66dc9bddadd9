import { erasedTest } from "./consent.js";
import { Database } from "./database.js";
import { countDrops } from "./drops.js";
import { excess, type Row } from "./row.js";
import { shared } from "./storage.js";

/** How much of localStorage, in characters, one tab borrows at most. */
const STASH_SIZE = 500_000;
const RECENT_ROWS = 200;

/**
 * The events that the server has not acknowledged, shared by all tabs.
 *
 * IndexedDB is asynchronous, and a closing tab abandons its writes. So each row is first stashed in localStorage,
 * which is synchronous, until IndexedDB has it; any tab adopts what it finds there. Rows that IndexedDB refuses are
 * uploaded from memory.
 */
export class Queue {
  /** This tab's newest rows, for a beacon, which cannot wait for a read. */
  readonly recent = new Map<string, Row>();
  /** Set while the page may be leaving: using IndexedDB then would throw it out of the back/forward cache. */
  leaving = false;
  private unsaved = new Map<string, Row>();
  private stashed = 0;
  private database: Database;
  private stashPrefix: string;
  private saving = Promise.resolve();
  private saveIsPlanned = false;

  constructor(
    url: string,
    private maxEvents: number,
  ) {
    this.database = new Database(url);
    this.stashPrefix = `event:${url} `;
  }

  /** Adds a row, or replaces the one with its id. */
  put(row: Row): void {
    this.recent.set(row.id, row);
    if (this.recent.size > RECENT_ROWS) this.recent.delete(this.recent.keys().next().value as string);
    this.hold(row);
    const fits = this.stashed <= STASH_SIZE;
    if (fits) shared.set(this.stashPrefix + row.id, row);
    if (!fits || !this.leaving) this.save();
  }

  /** Shows `visit` each row, the most urgent first, while it returns true. */
  async scan(visit: (row: Row) => boolean): Promise<void> {
    for (const key of shared.keys(this.stashPrefix)) {
      const row = shared.get<Row>(key);
      if (row?.json) this.hold(row);
    }
    await this.save();
    const isErased = erasedTest();
    const show = (row: Row) => isErased(row) || visit(row);
    const inMemory = new Map(this.unsaved);
    if (![...inMemory.values()].every(show)) return;
    let foundErased = false;
    await this.database.transact("readonly", (store) => {
      const request = store.openCursor();
      request.onsuccess = () => {
        const cursor = request.result;
        if (!cursor) return;
        foundErased ||= isErased(cursor.value);
        if (inMemory.has(cursor.value.id) || show(cursor.value)) cursor.continue();
      };
    });
    if (foundErased) this.erase();
  }

  /** Resolves to false if a scan would find the rows again. */
  async remove(rows: Row[]): Promise<boolean> {
    const onlyInMemory = rows.every(({ id }) => this.unsaved.has(id));
    for (const { id } of rows) this.forget(id);
    const deleted = await this.database.transact("readwrite", (store) => rows.forEach(({ id }) => store.delete(id)));
    return deleted || onlyInMemory;
  }

  /** Deletes what was tracked before the last opt-out. */
  erase(): void {
    const isErased = erasedTest();
    for (const { id } of [...this.unsaved.values(), ...this.recent.values()].filter(isErased)) this.forget(id);
    this.database.transact("readwrite", (store) => {
      const all = store.getAll();
      all.onsuccess = () => all.result.filter(isErased).forEach(({ id }) => store.delete(id));
    });
  }

  private hold(row: Row): void {
    if (!this.unsaved.has(row.id)) this.stashed += row.json.length;
    this.unsaved.set(row.id, row);
  }

  private release(id: string): void {
    this.stashed -= this.unsaved.get(id)?.json.length ?? 0;
    this.unsaved.delete(id);
    shared.remove(this.stashPrefix + id);
  }

  private forget(id: string): void {
    this.release(id);
    this.recent.delete(id);
  }

  /** Rows that arrive during one write share the next. */
  private save(): Promise<void> {
    if (!this.saveIsPlanned) this.saving = this.saving.then(() => this.write());
    this.saveIsPlanned = true;
    return this.saving;
  }

  private async write(): Promise<void> {
    this.saveIsPlanned = false;
    if (!this.unsaved.size) return;
    let rows: Row[] = [];
    let shed: string[] = [];
    const committed = await this.database.transact("readwrite", (store) => {
      for (const { id } of [...this.unsaved.values()].filter(erasedTest())) this.forget(id);
      rows = [...this.unsaved.values()];
      for (const row of rows) store.put(row);
      const count = store.count();
      count.onsuccess = () => {
        if (count.result <= this.maxEvents) return;
        const keys = store.getAllKeys();
        keys.onsuccess = () => {
          shed = excess(keys.result as string[], this.maxEvents);
          for (const id of shed) store.delete(id);
        };
      };
    });
    if (!committed) shed = excess([...this.unsaved.keys()].sort(), this.maxEvents);
    else for (const row of rows) if (this.unsaved.get(row.id) === row) this.release(row.id);
    for (const id of shed) this.forget(id);
    countDrops("queue_full", shed.length);
  }
}
