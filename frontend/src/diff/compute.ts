import type { DiffRequest, Row } from "./engine";

let idleWorker: Worker | undefined;

/** Computes a diff in a web worker. Aborting `signal` terminates the worker, so that it delays no later diff. */
export function computeDiff(request: DiffRequest, signal: AbortSignal): Promise<Row[]> {
  signal.throwIfAborted();
  const worker = idleWorker ?? new Worker(new URL("./worker.ts", import.meta.url), { type: "module" });
  idleWorker = undefined;
  return new Promise((resolve, reject) => {
    const terminateWorker = () => {
      worker.terminate();
      reject(signal.reason as Error);
    };
    signal.addEventListener("abort", terminateWorker);
    worker.onerror = (event) => {
      worker.terminate();
      reject(new Error(event.message || "The code that compares modules did not load. Reload the page."));
    };
    worker.onmessage = ({ data }: MessageEvent<Row[]>) => {
      signal.removeEventListener("abort", terminateWorker);
      idleWorker?.terminate();
      idleWorker = worker;
      resolve(data);
    };
    worker.postMessage(request);
  });
}
