/** The URL fragment: a path, and parameters in which any panel may store its state. */
import { effect, signal } from "@preact/signals";
import { activeNamespace, apiKey, getNamespace, sessionAbortSignal } from "./session";

export interface Route {
  path: string[];
  params: URLSearchParams;
}

function parseRoute(): Route {
  const [path = "", ...query] = location.hash.slice(1).split("?");
  return { path: path.split("/").filter(Boolean), params: new URLSearchParams(query.join("?")) };
}

export const route = signal(parseRoute());

/** A page cannot delete history entries. So each records its key's namespace, and is reset under any other key. */
function syncRoute(): void {
  const keyNamespace = getNamespace(apiKey.value);
  const sessionNamespace = activeNamespace.value;
  const entryNamespace: unknown = history.state;
  if (entryNamespace && entryNamespace !== keyNamespace) history.replaceState(null, "", "#/");
  if (sessionNamespace === keyNamespace) history.replaceState(sessionNamespace, "");
  route.value = parseRoute();
}

effect(syncRoute);
addEventListener("hashchange", syncRoute);

export const getJobLink = (id: string): string => `#/jobs/${id}`;
export const getCompareLink = (before: string, after: string): string => `#/compare/${before}/${after}`;

export function navigate(link: string, { replace = false } = {}): void {
  if (sessionAbortSignal.aborted) return; // A navigation could cancel the pending reload.
  history[replace ? "replaceState" : "pushState"](activeNamespace.peek(), "", link);
  route.value = parseRoute();
}

export function formatLink(path: string[], params: URLSearchParams): string {
  return `#/${path.join("/")}${params.size ? `?${params}` : ""}`;
}

/** Sets parameters, or drops those that are null or empty, without a new entry in the browser's history. */
export function setParams(changes: Record<string, string | null>): void {
  const { path, params } = parseRoute();
  for (const [name, value] of Object.entries(changes)) {
    if (value) params.set(name, value);
    else params.delete(name);
  }
  navigate(formatLink(path, params), { replace: true });
}
