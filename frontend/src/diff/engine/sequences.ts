/** Matching of plain sequences. */

import { diffArrays } from "diff";

/** An index on the left, and one on the right. */
export type Pair = [number, number];

// Myers' algorithm is quadratic in the number of edits.
const MAX_EDITS = 600;

/** The longest common subsequence. Above MAX_EDITS, each half is matched separately. */
export function findCommonPairs<T>(left: T[], right: T[]): Pair[] {
  if (left.length === 0 || right.length === 0) return [];
  const changes = diffArrays(left, right, { maxEditLength: MAX_EDITS });
  if (!changes) return findCommonPairsByBisection(left, right);
  const pairs: Pair[] = [];
  let i = 0;
  let j = 0;
  for (const { added, removed, count } of changes) {
    if (added) j += count;
    else if (removed) i += count;
    else for (let step = 0; step < count; step++) pairs.push([i++, j++]);
  }
  return pairs;
}

function findCommonPairsByBisection<T>(left: T[], right: T[]): Pair[] {
  const i = left.length >> 1;
  const j = right.length >> 1;
  const later = findCommonPairs(left.slice(i), right.slice(j)).map(([a, b]): Pair => [a + i, b + j]);
  return findCommonPairs(left.slice(0, i), right.slice(0, j)).concat(later);
}

interface Chain {
  pair: Pair;
  previous: Chain | undefined;
}

/** The longest subsequence with increasing right indices, of pairs sorted by their left index. */
export function findLongestIncreasingPairs(pairs: Pair[]): Pair[] {
  const ends: Chain[] = [];
  for (const pair of pairs) {
    let low = 0;
    let high = ends.length;
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((ends[middle]?.pair[1] ?? Infinity) < pair[1]) low = middle + 1;
      else high = middle;
    }
    ends[low] = { pair, previous: ends[low - 1] };
  }
  const subsequence: Pair[] = [];
  for (let link = ends.at(-1); link; link = link.previous) subsequence.push(link.pair);
  return subsequence.reverse();
}

/** The indices at which each key occurs. */
export function indexOccurrences<T>(keys: T[]): Map<T, number[]> {
  const found = new Map<T, number[]>();
  keys.forEach((key, index) => {
    const indices = found.get(key);
    if (indices) indices.push(index);
    else found.set(key, [index]);
  });
  return found;
}

/** The keys that occur exactly once on each side, by left index. */
export function findUniquePairs<T>(left: T[], right: T[]): Pair[] {
  const onRight = indexOccurrences(right);
  const pairs: Pair[] = [];
  for (const [key, [i, another]] of indexOccurrences(left)) {
    const [j, second] = onRight.get(key) ?? [];
    if (i !== undefined && j !== undefined && another === undefined && second === undefined) pairs.push([i, j]);
  }
  return pairs;
}

/** Pairs the nth occurrences of each key that occurs equally often on both sides. */
export function findEqualCountPairs<T>(left: T[], right: T[]): Pair[] {
  const onRight = indexOccurrences(right);
  return [...indexOccurrences(left)].flatMap(([key, indices]) => {
    const partners = onRight.get(key) ?? [];
    return partners.length === indices.length ? indices.map((i, nth): Pair => [i, partners[nth] ?? i]) : [];
  });
}
