/**
 * A diff of two printed MLIR modules. It ignores indentation and the names of values, blocks and aliases, but not
 * what they mean: a line whose operand has another definition than before is changed, even if it reads the same.
 */

import { alignLines } from "./align";
import { createInterner, readSide, type KeyedLine, type Side } from "./keys";
import type { Definition, Name } from "./scan";
import { matchDefinitions } from "./values";
import { findDifferingSpans, splitWords, type Span } from "./words";

export type { Span };

export interface Row {
  kind: "same" | "changed" | "removed" | "added";
  /** Line numbers from 1; 0 where that side has no line. */
  left: number;
  right: number;
  /** Of a changed row: the words that differ on the left, and on the right. */
  marks?: [Span[], Span[]];
}

export interface DiffRequest {
  before: string;
  after: string;
  /** Also show lines that differ only in their names. */
  showRenames?: boolean;
}

type Identify = (name: Name) => string;

export function diffModules({ before, after, showRenames = false }: DiffRequest): Row[] {
  const intern = createInterner();
  const left = readSide(before, intern);
  const right = readSide(after, intern);
  const pairs = alignLines(left.lines, right.lines);
  const matches = matchDefinitions(left.lines, right.lines, pairs);
  const onLeft = createIdentifier(left, (definition) => definition, showRenames);
  const onRight = createIdentifier(right, (definition) => matches.get(definition), showRenames);

  const rows: Row[] = [];
  let i = 0;
  let j = 0;
  for (const [nextLeft, nextRight] of [...pairs, [left.lines.length, right.lines.length] as const]) {
    while (i < nextLeft) rows.push({ kind: "removed", left: ++i, right: 0 });
    while (j < nextRight) rows.push({ kind: "added", left: 0, right: ++j });
    const old = left.lines[i++];
    const current = right.lines[j++];
    if (!old || !current) break;
    if (isSame(old, current, onLeft, onRight)) rows.push({ kind: "same", left: i, right: j });
    else {
      const marks = findDifferingSpans(splitWords(old, onLeft), splitWords(current, onRight));
      rows.push({ kind: "changed", left: i, right: j, marks });
    }
  }
  return rows;
}

/** Identifies a value or block by its definition on the left, and an alias by its expansion. */
function createIdentifier(
  side: Side,
  toLeft: (own: Definition) => Definition | undefined,
  withText: boolean,
): Identify {
  return (name) => {
    const text = withText ? name.text : "";
    if (!name.definition) return side.normalizeName(name) + text;
    const definition = toLeft(name.definition);
    return definition ? ["%", definition.line, definition.position, text].join(" ") : "%new";
  };
}

function isSame(old: KeyedLine, current: KeyedLine, onLeft: Identify, onRight: Identify): boolean {
  return old.shape === current.shape && old.names.map(onLeft).join() === current.names.map(onRight).join();
}
