import type { Visit } from "./trail.js";
import type { Client, Options, Properties } from "./types.js";

export type Settings = Required<Options>;

/** Where calls end up: in this browser's queue, or in the app around a web view. */
export interface Sink extends Omit<Client, "page"> {
  enter(visit: Visit, properties?: Properties): void;
  /** The page became hidden, or is being unloaded. */
  hide(unloading: boolean): void;
  show(): void;
}
