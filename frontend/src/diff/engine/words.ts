/** Finds the words in which two versions of a line differ. */

import type { Line, Name } from "./scan";
import { findCommonPairs } from "./sequences";

/** A half-open range of 0-based columns. */
export type Span = [number, number];

export interface Word {
  key: string;
  span: Span;
}

const WORD = /[\w$.]+|\S/gu;
const MAX_WORDS = 2000;

/** Names are compared by the result of `identify`, and other tokens by their text. */
export function splitWords(line: Line, identify: (name: Name) => string): Word[] {
  const words: Word[] = [];
  let end = 0;
  const addTextUpTo = (stop: number) => {
    for (const { 0: key, index } of line.text.slice(end, stop).matchAll(WORD)) {
      words.push({ key, span: [end + index, end + index + key.length] });
    }
  };
  for (const name of line.names) {
    addTextUpTo(name.start);
    end = name.start + name.text.length;
    words.push({ key: identify(name), span: [name.start, end] });
  }
  addTextUpTo(line.text.length);
  return words;
}

export function findDifferingSpans(left: Word[], right: Word[]): [Span[], Span[]] {
  const minLength = Math.min(left.length, right.length);
  let first = 0;
  while (first < minLength && left[first]?.key === right[first]?.key) first++;
  let last = 0;
  while (first + last < minLength && left.at(-1 - last)?.key === right.at(-1 - last)?.key) last++;
  const before = left.slice(first, left.length - last);
  const after = right.slice(first, right.length - last);
  const getKeys = (words: Word[]) => words.map((word) => word.key);
  const same = before.length + after.length > MAX_WORDS ? [] : findCommonPairs(getKeys(before), getKeys(after));
  return [
    getUnmatchedSpans(before, new Set(same.map(([i]) => i))),
    getUnmatchedSpans(after, new Set(same.map(([, j]) => j))),
  ];
}

function getUnmatchedSpans(words: Word[], same: Set<number>): Span[] {
  const spans: Span[] = [];
  words.forEach(({ span: [from, to] }, index) => {
    if (same.has(index)) return;
    const previous = spans.at(-1);
    if (previous && !same.has(index - 1)) previous[1] = to;
    else spans.push([from, to]);
  });
  return spans;
}
