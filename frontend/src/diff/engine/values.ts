/** Matches the values and blocks of both sides through their definitions. */

import type { KeyedLine } from "./keys";
import type { Definition, Name } from "./scan";
import { findCommonPairs, findUniquePairs, type Pair } from "./sequences";

/** Maps a definition on the right to its match on the left. It is injective. */
export type DefinitionMatches = Map<Definition, Definition>;

export function matchDefinitions(left: KeyedLine[], right: KeyedLine[], aligned: Pair[]): DefinitionMatches {
  const matches: DefinitionMatches = new Map();
  for (const [i, j] of aligned) matchLines(left[i], right[j], matches);

  // A definition that only moved, such as a hoisted constant, is still the same value to its users.
  const alignedLeft = new Set(aligned.map(([i]) => i));
  const alignedRight = new Set(aligned.map(([, j]) => j));
  const removed = left.filter((_, i) => !alignedLeft.has(i));
  const added = right.filter((_, j) => !alignedRight.has(j));
  const getDeepKeys = (lines: KeyedLine[]) => lines.map((line) => line.deep);
  for (const [i, j] of findUniquePairs(getDeepKeys(removed), getDeepKeys(added)))
    matchLines(removed[i], added[j], matches);
  return matches;
}

function matchLines(left: KeyedLine | undefined, right: KeyedLine | undefined, matches: DefinitionMatches): void {
  if (!left || !right) return;
  const before = left.names.filter((name) => name.defines);
  const after = right.names.filter((name) => name.defines);
  const pairs =
    before.length === after.length
      ? before.map((_, i): Pair => [i, i])
      : findCommonPairs(getDeclaredTypes(left, before), getDeclaredTypes(right, after));
  for (const [i, j] of pairs) {
    const old = before[i]?.definition;
    const current = after[j]?.definition;
    if (old && current) matches.set(current, old);
  }
}

/** The start of what follows each name, which is enough to tell which argument a function gained. */
function getDeclaredTypes(line: KeyedLine, names: Name[]): string[] {
  return names.map(({ start, text }) => /^(?:: )?[^,) ]*/.exec(line.text.slice(start + text.length))?.[0] ?? "");
}
