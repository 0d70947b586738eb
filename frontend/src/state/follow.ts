/** Follow a line. Two lines are counterparts if they share an origin: a line of one of the user's files. */
import { signal } from "@preact/signals";
import type { LineMap } from "../api/types";

/** The origins of each line of a text, each as "line:file". */
export type Origins = Map<number, string[]>;

export interface Followed {
  origins: Set<string>;
  /** The view and the line that the user chose. */
  view: unknown;
  line: number;
}

export const followed = signal<Followed | null>(null);

export const formatOrigin = (file: string, line: number): string => `${line}:${file}`;

export function getOrigins({ files, lines }: LineMap): Origins {
  const origins: Origins = new Map();
  for (const [line, file, originLine] of lines) {
    const known = origins.get(line) ?? [];
    known.push(formatOrigin(files[file] ?? "", originLine));
    origins.set(line, known);
  }
  return origins;
}

export function followLine(view: unknown, line: number, origins: string[] = []): void {
  followed.value = { view, line, origins: new Set(origins) };
}

export function findCounterparts(origins: Origins, selection: Followed | null): number[] {
  if (!selection?.origins.size) return [];
  return [...origins]
    .filter(([, lineOrigins]) => lineOrigins.some((origin) => selection.origins.has(origin)))
    .map(([line]) => line);
}
