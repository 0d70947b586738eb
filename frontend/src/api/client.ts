/** Every request to the server goes through this module. Paths start with "/v1". */
import { parseExact } from "../run/json";
import { apiKey, detectSignOut, sessionAbortSignal, startSession } from "../state/session";
import { requestApiKey } from "./keyPrompt";
import type { Job, JobRequest, Schemas } from "./types";

const WAIT_SECONDS = 30;
const MAX_RETRY_SECONDS = 5;

export class ApiError extends Error {
  /** `status` is 0 for a network error. */
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

interface Options {
  method?: "GET" | "POST" | "DELETE";
  body?: unknown;
  signal?: AbortSignal;
}

async function fetchOnce(
  path: string,
  { method = "GET", body, signal: callerSignal }: Options,
  key: string | null,
): Promise<Response> {
  detectSignOut();
  const signal = AbortSignal.any([sessionAbortSignal, ...(callerSignal ? [callerSignal] : [])]);
  const headers = new Headers(body === undefined ? {} : { "Content-Type": "application/json" });
  if (key !== null) headers.set("Authorization", `Bearer ${key}`);
  try {
    // Relative to the page, which a proxy may serve under a prefix. The HTTP cache does not separate API keys.
    return await fetch(`.${path}`, { method, headers, body: JSON.stringify(body), signal, cache: "no-store" });
  } catch {
    signal.throwIfAborted();
    throw new ApiError(0, "The server does not answer. Check that `accforge serve` is running.");
  }
}

/** On 401, prompts for an API key and retries. On 429, retries after Retry-After, for up to MAX_RETRY_SECONDS. */
async function sendRequest(path: string, options: Options): Promise<Response> {
  for (let waitedSeconds = 0; ;) {
    const key = apiKey.peek();
    const reply = await fetchOnce(path, options, key);
    if (reply.ok) {
      startSession(key);
      return reply;
    }
    const problem = (await reply.json().catch(() => null)) as Schemas["Problem"] | null;
    const message = problem?.detail ?? `The server answered ${reply.status} ${reply.statusText}.`;
    const retryAfterSeconds = Number(reply.headers.get("Retry-After"));
    if (reply.status === 429 && retryAfterSeconds > 0 && (waitedSeconds += retryAfterSeconds) <= MAX_RETRY_SECONDS) {
      await new Promise((resolve) => setTimeout(resolve, retryAfterSeconds * 1000));
    } else if (reply.status !== 401 || !problem) {
      throw new ApiError(reply.status, message);
    } else if (!(await requestApiKey(key, message))) {
      throw new ApiError(401, "This server needs an API key. Sign in at the top of the page.");
    }
  }
}

export const getJobPath = (id: string): string => `/v1/jobs/${encodeURIComponent(id)}`;

export async function getJson<T>(path: string, signal?: AbortSignal): Promise<T> {
  return parseExact(await getText(path, signal)) as T;
}

export async function getText(path: string, signal?: AbortSignal): Promise<string> {
  return (await sendRequest(path, { signal })).text();
}

/** Starts the session, prompting for an API key if the server needs one. */
export const authenticate = (signal?: AbortSignal): Promise<string> => getText("/v1/version", signal);

export async function postJson<T>(path: string, body?: unknown, signal?: AbortSignal): Promise<T> {
  return parseExact(await (await sendRequest(path, { method: "POST", body, signal })).text()) as T;
}

export async function deleteResource(path: string): Promise<void> {
  await sendRequest(path, { method: "DELETE" });
}

export async function downloadFile(path: string, filename: string): Promise<void> {
  const href = URL.createObjectURL(await (await sendRequest(path, {})).blob());
  Object.assign(document.createElement("a"), { href, download: filename }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export const isFinished = ({ status }: Pick<Job, "status">): boolean => status !== "queued" && status !== "running";

/** Long-polls job `id` until it has finished. */
export async function waitForJob(id: string, signal?: AbortSignal): Promise<Job> {
  for (;;) {
    const job = await getJson<Job>(`${getJobPath(id)}?wait=${WAIT_SECONDS}`, signal);
    if (isFinished(job)) return job;
  }
}

/** Submits a job and waits for it. Aborting cancels the job on the server too. */
export async function runJob(request: JobRequest, signal?: AbortSignal): Promise<Job> {
  // The submission is never aborted: its reply holds the id to cancel.
  const job = await postJson<Job>("/v1/jobs", request);
  try {
    signal?.throwIfAborted();
    return isFinished(job) ? job : await waitForJob(job.id, signal);
  } catch (error) {
    if (signal?.aborted && !isFinished(job)) await postJson(`${getJobPath(job.id)}/cancel`);
    throw error;
  }
}
