import { useEffect, useRef } from "preact/hooks";
import { ApiError, getText } from "../api/client";

const POLL_MS = 1000;

/** A network error, or a proxy's gateway error. */
const isUnreachable = (error: unknown): boolean => error instanceof ApiError && [0, 502, 504].includes(error.status);

/** If `error` means that the server is unreachable, polls it and calls `retry` once it responds. */
export function useReconnect(error: Error, retry: () => void): void {
  const latest = useRef(retry);
  latest.current = retry;
  useEffect(() => {
    if (!isUnreachable(error)) return;
    const controller = new AbortController();
    const { signal } = controller;
    async function pollServer(wasOffline: boolean): Promise<void> {
      const isOffline = await getText("/v1/version", signal).then(() => false, isUnreachable);
      if (signal.aborted) return;
      if (isOffline) setTimeout(() => void pollServer(true), POLL_MS);
      // If the first poll succeeds, the request itself caused the error, and a retry would loop.
      else if (wasOffline) latest.current();
    }
    void pollServer(false);
    return () => controller.abort();
  }, [error]);
}
