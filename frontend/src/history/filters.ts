/** The history's address holds the parameters of `GET /v1/jobs`, under the same names. */
import { formatLink } from "../state/route";

const FILTERS = ["q", "status", "pass", "filename", "label", "since", "until", "drafts"] as const;
export type Changes = Partial<Record<(typeof FILTERS)[number] | "cursor", string>>;

export const isFiltered = (params: URLSearchParams): boolean => FILTERS.some((name) => params.has(name));

/** An empty value drops its filter, and a label joins the others. A new filter starts at the first page. */
export function getHistoryLink(params: URLSearchParams | undefined, changes: Changes): string {
  const changed = new URLSearchParams(params);
  changed.delete("cursor");
  for (const [name, value] of Object.entries(changes)) {
    if (!value) changed.delete(name);
    else if (name !== "label") changed.set(name, value);
    else if (!changed.getAll(name).includes(value)) changed.append(name, value);
  }
  return formatLink(["history"], changed);
}

export function removeLabel(params: URLSearchParams, label: string): URLSearchParams {
  return new URLSearchParams([...params].filter(([name, value]) => name !== "label" || value !== label));
}

export function getListPath(params: URLSearchParams): string {
  const known = new Set([...FILTERS, "cursor", "limit"]);
  return `/v1/jobs?${new URLSearchParams([...params].filter(([name, value]) => known.has(name) && value))}`;
}

/** A time of the API, which is UTC unless it names a zone, as a `datetime-local` field holds it. */
export function toLocalTime(timestamp: string | null): string {
  if (!timestamp) return "";
  const date = new Date(/T[\d:.]+$/.test(timestamp) ? `${timestamp}Z` : timestamp);
  const shifted = new Date(date.getTime() - date.getTimezoneOffset() * 60_000);
  return Number.isNaN(shifted.getTime()) ? "" : shifted.toISOString().slice(0, 16);
}

export const fromLocalTime = (local: string): string => local && new Date(local).toISOString().replace(".000", "");
