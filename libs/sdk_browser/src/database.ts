import { PREFIX } from "./storage.js";

const STORE = "events";
const TIMEOUT_MS = 10_000;

function open(name: string): Promise<IDBDatabase> {
  return new Promise((resolve, reject) => {
    const request = indexedDB.open(PREFIX + name);
    request.onupgradeneeded = () => request.result.createObjectStore(STORE, { keyPath: "id" });
    request.onsuccess = () => {
      request.result.onversionchange = () => request.result.close();
      resolve(request.result);
    };
    request.onerror = reject;
  });
}

/** One IndexedDB object store, which may be blocked, full, closed by the browser or silent. */
export class Database {
  private connection?: Promise<IDBDatabase>;

  constructor(private name: string) {}

  /** Resolves to whether the transaction was committed. */
  async transact(mode: IDBTransactionMode, work: (store: IDBObjectStore) => void): Promise<boolean> {
    const connection = (this.connection ??= open(this.name));
    let timer;
    const committed = await new Promise<boolean>((resolve) => {
      const fail = () => resolve(false);
      timer = setTimeout(fail, TIMEOUT_MS);
      connection
        .then((database) => {
          const transaction = database.transaction(STORE, mode, { durability: "strict" });
          transaction.oncomplete = () => resolve(true);
          transaction.onabort = fail;
          work(transaction.objectStore(STORE));
        })
        .catch(fail);
    });
    clearTimeout(timer);
    if (!committed && this.connection === connection) {
      this.connection = undefined;
      connection.then((database) => database.close(), Boolean);
    }
    return committed;
  }
}
