import { useEffect, useState } from "preact/hooks";

export interface Load<T> {
  /** While `loading`, the previous value, so that a view does not flicker. */
  value?: T;
  error?: Error;
  loading: boolean;
  retry: () => void;
}

/** Calls `load` whenever one of `keys` changes, and aborts the previous call. */
export function useLoad<T>(load: (signal: AbortSignal) => Promise<T>, keys: unknown[]): Load<T> {
  const [attempt, setAttempt] = useState(0);
  const [settled, setSettled] = useState<{ keys?: unknown[]; value?: T; error?: Error }>({});
  const dependencies = [attempt, ...keys];
  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    load(signal).then(
      (value) => signal.aborted || setSettled({ keys: dependencies, value }),
      (error: Error) => signal.aborted || setSettled({ keys: dependencies, error }),
    );
    return () => controller.abort();
    // eslint-disable-next-line react-hooks/exhaustive-deps -- the caller names what `load` depends on
  }, dependencies);
  const loading = !dependencies.every((key, index) => Object.is(key, settled.keys?.[index]));
  const error = loading ? undefined : settled.error;
  return { value: settled.value, error, loading, retry: () => setAttempt(attempt + 1) };
}
