/** Decides which line on the right is a version of which line on the left. */

import type { KeyedLine } from "./keys";
import {
  findCommonPairs,
  findEqualCountPairs,
  indexOccurrences,
  findLongestIncreasingPairs,
  findUniquePairs,
  type Pair,
} from "./sequences";

type Key = "deep" | "near" | "shape" | "head";
type Matcher = (left: KeyedLine[], right: KeyedLine[]) => Pair[];

const getKeys = (lines: KeyedLine[], key: Key) => lines.map((line) => line[key]);

/**
 * Patience diff: lines that are unique on both sides are matched first. IR is full of lines of one shape, so the
 * most specific keys are tried first.
 */
const matchUniqueLines: Matcher = (left, right) => {
  const candidates = [
    matchDuplicatesByUse(left, right),
    findEqualCountPairs(getKeys(left, "deep"), getKeys(right, "deep")),
    ...(["near", "shape"] as const).map((key) => findUniquePairs(getKeys(left, key), getKeys(right, key))),
    findUniquePairs(getKeys(left, "head"), getKeys(right, "head")).filter(([i]) => left[i]?.text.endsWith("{")),
  ];
  const matches = new Map<number, number>();
  const matchedIndices = new Set<number>();
  for (const [i, j] of candidates.flat()) {
    if (matches.has(i) || matchedIndices.has(j)) continue;
    matches.set(i, j);
    matchedIndices.add(j);
  }
  return findLongestIncreasingPairs([...matches].sort(([a], [b]) => a - b));
};

/** Distinguishes equal lines by their uses, when one of them is added or removed. */
const matchDuplicatesByUse: Matcher = (left, right) => {
  const onLeft = indexOccurrences(getKeys(left, "deep"));
  const onRight = indexOccurrences(getKeys(right, "deep"));
  const getUseKeys = (lines: KeyedLine[]) => lines.map((line) => line.used);
  return findUniquePairs(getUseKeys(left), getUseKeys(right)).filter(([i]) => {
    const getDeepKeys = left[i]?.deep ?? -1;
    return onLeft.get(getDeepKeys)?.length !== onRight.get(getDeepKeys)?.length;
  });
};

const matchCommonLines =
  (key: Key): Matcher =>
  (left, right) =>
    findCommonPairs(getKeys(left, key), getKeys(right, key));

/** Matches by index if both sides have the same line count. */
const matchByPosition: Matcher = (left, right) => (left.length === right.length ? left.map((_, i) => [i, i]) : []);

const excludeLines =
  (skipped: Set<KeyedLine | undefined>, match: Matcher): Matcher =>
  (left, right) => {
    const rest = (lines: KeyedLine[]) => lines.filter((line) => !skipped.has(line));
    const getIndices = (lines: KeyedLine[]) => lines.flatMap((line, index) => (skipped.has(line) ? [] : [index]));
    const [onLeft, onRight] = [getIndices(left), getIndices(right)];
    return match(rest(left), rest(right)).map(([i, j]) => [onLeft[i] ?? i, onRight[j] ?? j]);
  };

/** Returns the matched pairs in order. Each matcher runs on the gaps that the previous matchers left. */
export function alignLines(left: KeyedLine[], right: KeyedLine[]): Pair[] {
  // A moved line must not match the line that now has its index.
  const retained = new Set(
    findUniquePairs(getKeys(left, "deep"), getKeys(right, "deep")).flatMap(([i, j]) => [left[i], right[j]]),
  );
  const rewrites = [matchCommonLines("head"), matchByPosition].map((match) => excludeLines(retained, match));
  // A line that is not unique in a module often is in its function, or in its loop.
  const matchers = [
    matchUniqueLines,
    matchUniqueLines,
    matchUniqueLines,
    matchUniqueLines,
    matchCommonLines("shape"),
    ...rewrites,
  ];
  const pairs: Pair[] = [];
  const matchGap = ([i, j]: Pair, end: Pair, level: number): void => {
    const match = matchers[level];
    if (!match || i === end[0] || j === end[1]) return;
    let next: Pair = [i, j];
    for (const [a, b] of match(left.slice(i, end[0]), right.slice(j, end[1]))) {
      const pair: Pair = [i + a, j + b];
      matchGap(next, pair, level + 1);
      pairs.push(pair);
      next = [pair[0] + 1, pair[1] + 1];
    }
    matchGap(next, end, level + 1);
  };
  matchGap([0, 0], [left.length, right.length], 0);
  return pairs;
}
