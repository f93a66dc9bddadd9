// Turns the pipeline's running totals into rates and lags.
import { useMemo, useRef } from "preact/hooks";

import { sum } from "./format";

export interface Task {
  name: string;
  queue: string;
  watermark: string | null;
  halted: string;
  wrote: number;
  delivered: number;
  duplicates: number;
  deadLetters: number;
}

export interface Flow {
  name: string;
  events: string[];
  from: string;
  grey: string;
}

export interface Reading {
  now: string;
  since: string;
  watermarkSeconds: number;
  empty: boolean;
  sources: { name: string; accepted: number; minutes: number[] }[];
  flows: Flow[];
  nodes: { name: string; watermark: string }[];
  tasks: Task[];
}

export type Counter = (reading: Reading) => number;
type Term = "wrote" | "delivered" | "duplicates" | "deadLetters";

const KEPT_READINGS = 120;
// Stages commit in bursts, so a rate is taken over several readings.
const SMOOTHING = 4;

export const secondsOf = (time: string): number => Date.parse(time) / 1000;

/** `stage` is a task's name without its partition, such as `filter.orders`. */
export const tasksOf = (reading: Reading, stage: string): Task[] =>
  reading.tasks.filter((task) => task.name.startsWith(`${stage}.`));

export const totalOf =
  (stage: string, term: Term): Counter =>
  (reading) =>
    sum(tasksOf(reading, stage).map((task) => task[term]));

export const acceptedFrom =
  (sources?: string[]): Counter =>
  (reading) =>
    sum(reading.sources.filter(({ name }) => sources?.includes(name) ?? true).map(({ accepted }) => accepted));

/** Per second, up to the reading at `index`. */
export function rateOf(readings: Reading[], counter: Counter, index = readings.length - 1): number | undefined {
  const last = readings[index];
  const first = readings.slice(Math.max(0, index - SMOOTHING), index).find(({ since }) => since === last?.since);
  if (!first || !last) return undefined;
  return Math.max(0, (counter(last) - counter(first)) / (secondsOf(last.now) - secondsOf(first.now)));
}

/** How long ago the oldest event that these have not passed on may have been received, in seconds. */
export function lagOf(reading: Reading, parts: { watermark: string | null }[]): number | undefined {
  const lags = parts.flatMap(({ watermark }) => (watermark ? [secondsOf(reading.now) - secondsOf(watermark)] : []));
  return lags.length > 0 ? Math.max(0, ...lags) : undefined;
}

/** A watermark may move only once an interval, which is no cause for concern. */
export const isBehind = (reading: Reading, lag = 0): boolean => lag > 3 * reading.watermarkSeconds + 2;

export function useReadings(latest: Reading): Reading[] {
  const kept = useRef<Reading[]>([]);
  return useMemo(() => (kept.current = [...kept.current, latest].slice(-KEPT_READINGS)), [latest.now]);
}
