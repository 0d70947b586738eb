/** Sums and geometry of a timeline. Each is one pass over the events, of which there may be 100,000. */

import type { Schemas } from "../api/types";

export type TimelineEvent = Schemas["TimelineEvent"];
export type Kind = TimelineEvent["kind"];
export const KIND_NAMES: Record<Kind, string> = { to_device: "To device", launch: "Launch", to_host: "To host" };
export const KINDS = Object.keys(KIND_NAMES) as Kind[];

export interface Total {
  count: number;
  bytes: number;
  seconds: number;
}

/** The events of one kind and name that one source line caused. */
export interface Site extends Total {
  first: TimelineEvent;
}

function addEvent(total: Total, event: TimelineEvent): void {
  total.count += 1;
  total.bytes += event.bytes;
  total.seconds += event.seconds;
}

export function sumEvents(events: readonly TimelineEvent[], kind: Kind): Total {
  const total = { count: 0, bytes: 0, seconds: 0 };
  for (const event of events) if (event.kind === kind) addEvent(total, event);
  return total;
}

/** In the order of their first event. */
export function groupBySite(events: readonly TimelineEvent[]): Site[] {
  const sites = new Map<string, Site>();
  for (const event of events) {
    const key = [event.kind, event.name, event.file, event.line].join("\0");
    const site = sites.get(key) ?? { first: event, count: 0, bytes: 0, seconds: 0 };
    sites.set(key, site);
    addEvent(site, event);
  }
  return [...sites.values()];
}

export interface Span {
  start: number;
  end: number;
}

export function getSpan(events: readonly TimelineEvent[]): Span {
  const start = events.reduce((minimum, event) => Math.min(minimum, event.start), Infinity);
  const end = events.reduce((maximum, event) => Math.max(maximum, event.start + event.seconds), start + 1e-9);
  return { start, end };
}

export const CHART_WIDTH = 1000;
const MIN_BAR_WIDTH = 3;

/** The left and right edge on a chart of CHART_WIDTH, at least MIN_BAR_WIDTH apart. */
export function getBarEdges(part: Span, totalSpan: Span): [number, number] {
  const scale = (CHART_WIDTH - MIN_BAR_WIDTH) / (totalSpan.end - totalSpan.start);
  const left = Math.floor((part.start - totalSpan.start) * scale);
  return [left, Math.max(Math.floor((part.end - totalSpan.start) * scale), left + MIN_BAR_WIDTH)];
}

/** An SVG path of height 1. Adjacent bars are merged, so its size does not grow with the event count. */
export function buildLanePath(events: readonly TimelineEvent[], kind: Kind, totalSpan: Span): string {
  const covered = new Uint8Array(CHART_WIDTH + 1);
  for (const event of events) {
    if (event.kind === kind)
      covered.fill(1, ...getBarEdges({ start: event.start, end: event.start + event.seconds }, totalSpan));
  }
  let path = "";
  for (let left = covered.indexOf(1); left >= 0;) {
    const right = covered.indexOf(0, left);
    path += `M${left} 0H${right}V1H${left}Z`;
    left = covered.indexOf(1, right);
  }
  return path;
}

/** The event that runs at `fraction` of the total time, or else the next one. */
export function findEventAt(
  events: readonly TimelineEvent[],
  fraction: number,
  totalSpan: Span,
): TimelineEvent | undefined {
  const time = totalSpan.start + fraction * (totalSpan.end - totalSpan.start);
  return events.find((event) => event.start + event.seconds >= time) ?? events.at(-1);
}

/** To the microsecond, so that neighbours differ even late in a run. */
export const formatStartTime = (seconds: number): string => `${(seconds * 1e3).toFixed(3)} ms`;
