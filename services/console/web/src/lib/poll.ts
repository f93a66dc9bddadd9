import { useEffect, useState } from "preact/hooks";

import { type ApiError, call } from "./api";

/** Runs `step` again after the milliseconds that it returns, unless those are Infinity. A hidden tab waits. */
export function useRepeated(step: (wanted: () => boolean) => Promise<number>, inputs: unknown[]): void {
  useEffect(() => {
    let wanted = true;
    let timer = 0;
    const run = async (): Promise<void> => {
      const wait = document.hidden ? 500 : await step(() => wanted);
      if (wanted && wait !== Infinity) timer = setTimeout(run, wait);
    };
    void run();
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, inputs);
}

export interface Polled<T> {
  /** While a new path loads, this is still the answer for the old one. */
  data?: T;
  error?: ApiError;
  refresh: () => void;
}

const RETRY_MS = 2000;

export function usePoll<T>(path: string | undefined, everyMs: number | ((data: T) => number)): Polled<T> {
  const [state, setState] = useState<{ data?: T; error?: ApiError }>({});
  const [round, setRound] = useState(0);
  useRepeated(
    async (wanted) => {
      if (path === undefined) return Infinity;
      try {
        const data = await call<T>(path);
        if (wanted()) setState({ data });
        return typeof everyMs === "number" ? everyMs : everyMs(data);
      } catch (error) {
        if (wanted()) setState(({ data }) => ({ data, error: error as ApiError }));
        return RETRY_MS;
      }
    },
    [path, round],
  );
  return { ...state, refresh: () => setRound((round) => round + 1) };
}

/** Something that a button starts. */
export function useAction(): { busy: boolean; error?: Error; run: (work: () => Promise<void>) => void } {
  const [state, setState] = useState<{ busy: boolean; error?: Error }>({ busy: false });
  const run = (work: () => Promise<void>): void => {
    setState({ busy: true });
    work().then(
      () => setState({ busy: false }),
      (error: Error) => setState({ busy: false, error }),
    );
  };
  return { ...state, run };
}
