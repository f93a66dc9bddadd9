// What more than one view receives.
import type { Query } from "./route";

export interface Install {
  version: string;
  log: string;
  accessScheme: string;
  accessHost: string;
  sources: string[];
  greyRules: string[];
}

export interface ViewProps {
  install: Install;
  query: Query;
}

export type State = "draft" | "active" | "deprecated" | "retired";
export type Priority = "low" | "normal" | "core";

export interface Definition {
  name: string;
  owner: string;
  description: string;
  state: State;
  priority: Priority;
}

export interface Stamp {
  revision: number;
  time: string;
  author: string;
  forced: boolean;
}

export interface Revision extends Stamp {
  removed: boolean;
  definition: Definition & { schema?: unknown };
}

export interface Outcome {
  refused: boolean;
  breaks: string[];
}

export type NameKind = "all" | "registered" | "unregistered" | "low" | "core";

export interface NameRow extends Partial<Definition> {
  name: string;
  events: number;
  sources?: string[];
  lastSeen?: string;
}

export interface Names {
  names: NameRow[];
  counts: Record<NameKind, number>;
  lookingBack: boolean;
  since: string | null;
  overflowed: boolean;
}
