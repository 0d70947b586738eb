/** The request being edited, and the job that has its result. */
import { batch, computed, signal } from "@preact/signals";
import { ApiError, waitForJob, getJson, isFinished, getJobPath, postJson, runJob } from "../api/client";
import type { Job, JobRequest } from "../api/types";
import { followed } from "./follow";
import { formatLink, navigate, route } from "./route";
import { onSessionStart, readUserItem, writeUserItem } from "./session";

const DEBOUNCE_MS = 250;
export const DEFAULT_FILENAME = "input.mlir";
export const DEFAULT_PIPELINE = "acc-to-gpu";
export const DEFAULT_TARGET = "sm_90";

export interface DisplayedJob {
  job: Job;
  request: JobRequest;
}

/** The state of the editors and the toolbar. */
export const request = signal<JobRequest>({ source: "" });

/** The last finished job, and the request that made it. It lags behind `request` while the user types. */
export const displayed = signal<DisplayedJob | null>(null);
export const upToDate = computed(() => displayed.value?.request === request.value);
export const busy = signal(false);

/** The error of the last request, if it returned no job. */
export const problem = signal<{ error: Error; retry: () => void } | null>(null);

/** The entry and the arguments that the open example suggests, until the run form has taken them. */
export const suggestedRun = signal<JobRequest["run"]>(null);
onSessionStart(() => {
  suggestedRun.value = readUserItem("suggestedRun");
  suggestedRun.subscribe((run) => writeUserItem("suggestedRun", run));
});

/** False if the browser's storage is off, or too small for the draft. */
export const isDraftStored = signal(true);

/** The job of the permanent link, in its state when the link was opened. */
export const linkedJob = signal<Job | null>(null);

let isDrafting = false;

/** Whether the editor holds the user's draft, as opposed to a job of the history or nothing yet. */
export const hasDraft = (): boolean => isDrafting;

let pendingController = new AbortController();
let debounceTimer: number | undefined;

function abortPendingJob(): AbortSignal {
  clearTimeout(debounceTimer);
  pendingController.abort();
  pendingController = new AbortController();
  busy.value = true;
  problem.value = null;
  return pendingController.signal;
}

/** Displays the result of `fetchJob`, unless a later request has aborted it. */
async function displayJob(fetchJob: (signal: AbortSignal) => Promise<DisplayedJob>): Promise<Job | null> {
  const signal = abortPendingJob();
  try {
    const result = await fetchJob(signal);
    signal.throwIfAborted();
    batch(() => {
      displayed.value = result;
      request.value = result.request;
      if (result.job.draft) return;
      isDrafting = false;
      syncPath(["jobs", result.job.id]);
    });
    return result.job;
  } catch (error) {
    if (!signal.aborted) problem.value = { error: error as Error, retry: () => void displayJob(fetchJob) };
    return null;
  } finally {
    if (!signal.aborted) busy.value = false;
  }
}

/** Navigates to `path`, if the workspace is the current page. */
function syncPath(path: string[]): void {
  const { path: now, params } = route.peek();
  const inWorkspace = now.length === 0 || now[0] === "jobs";
  if (inWorkspace && now.join() !== path.join()) navigate(formatLink(path, params));
}

/** Omits `run`, which a reload must not repeat. */
function storeDraft(): void {
  if (isDrafting) isDraftStored.value = writeUserItem("draft", { ...request.value, run: null });
}

// Stores an edit whose debounce timer has not fired.
addEventListener("pagehide", () => busy.value && storeDraft());

/** Compiles the request now, as a draft. */
export function compileDraft(): void {
  const draft = request.value;
  isDrafting = true;
  storeDraft();
  syncPath([]);
  if (draft.source.trim()) {
    void displayJob(async (signal) => ({ request: draft, job: await runJob({ ...draft, draft: true }, signal) }));
  } else {
    abortPendingJob();
    displayed.value = null;
    busy.value = false;
  }
}

/** Applies `changes` and compiles after DEBOUNCE_MS. Resets `run` and `labels`, which belong to the previous job. */
export function editRequest(changes: Partial<JobRequest>): void {
  abortPendingJob();
  isDrafting = true;
  request.value = { ...request.value, run: null, labels: {}, ...changes };
  debounceTimer = setTimeout(compileDraft, DEBOUNCE_MS);
}

/** Replaces the request in the editor, and compiles it. */
export function loadRequest(other: JobRequest, run: JobRequest["run"] = null): void {
  batch(() => {
    request.value = other;
    suggestedRun.value = run;
    followed.value = displayed.value = null;
    compileDraft();
  });
}

export function openJob(id: string): void {
  isDrafting = false;
  followed.value = displayed.value = suggestedRun.value = null;
  void displayJob(async (signal) => {
    const job = await getJson<Job>(getJobPath(id), signal);
    const original = await getJson<JobRequest>(`${getJobPath(id)}/request`, signal);
    linkedJob.value = job;
    request.value = original;
    return { request: original, job: isFinished(job) ? job : await waitForJob(id, signal) };
  });
}

/** Closes a saved job, which another page may delete. A draft stays open. */
export function closeJob(): void {
  if (isDrafting) return;
  abortPendingJob();
  linkedJob.value = displayed.value = null;
}

/** Saves the request as a job of the history. Returns null on failure, or if an edit aborted it. */
export function saveJob(): Promise<Job | null> {
  const requestToSave = request.value;
  storeDraft();
  const draft = upToDate.value ? displayed.value?.job : undefined;
  return displayJob(async (signal) => {
    try {
      if (draft)
        return { request: requestToSave, job: await postJson<Job>(`${getJobPath(draft.id)}/keep`, undefined, signal) };
    } catch (error) {
      const expired = error instanceof ApiError && error.status === 404;
      if (!expired) throw error;
    }
    return { request: requestToSave, job: await runJob({ ...requestToSave, draft: false }, signal) };
  });
}
