/** Nested lists as flat arrays with a shape. */

import type { ArgumentType } from "./argumentType";
import { isList, isRawNumber } from "./json";

export interface FlatArray {
  shape: number[];
  items: unknown[];
}

/** `rank` keeps the pair of a complex number whole. */
export function flattenArray(value: unknown, rank = Infinity): FlatArray {
  const shape: number[] = [];
  let items = [value];
  while (shape.length < rank && isList(items[0])) {
    shape.push(items[0].length);
    items = items.flat();
  }
  return { shape, items };
}

export function unravelIndex(position: number, shape: readonly number[]): number[] {
  let stride = shape.reduce((product, extent) => product * extent, 1);
  return shape.map((extent) => Math.floor(position / (stride /= extent)) % extent);
}

export function formatIndex(index: readonly number[]): string {
  return index.map((coordinate) => `[${coordinate}]`).join("");
}

function toNumber(item: unknown): number {
  return isRawNumber(item) ? Number(item.rawJSON) : Number(item);
}

/** Rounds to nearest, ties to even, with `bits` significant bits and a minimum step of 2^`minExponent`. */
function roundTo(number: number, bits: number, minExponent: number): number {
  const step = 2 ** Math.max(Math.floor(Math.log2(Math.abs(number))) - bits + 1, minExponent);
  const steps = number / step;
  return (Math.abs(steps % 1) === 0.5 ? 2 * Math.round(steps / 2) : Math.round(steps)) * step;
}

const ROUND: Record<string, (number: number) => number> = {
  f16: (number) => roundTo(number, 11, -24),
  bf16: (number) => roundTo(Math.fround(number), 8, -133),
  f32: Math.fround,
};

function formatReal(item: unknown, format: string): string {
  if (typeof item === "string") return item;
  const number = toNumber(item);
  const round = ROUND[format];
  if (number === 0 || !round) return Object.is(number, -0) ? "-0" : String(number);
  // The fewest digits that give the same value of this format: an f32 0.1 is not shown as 0.10000000149.
  const stored = round(number);
  for (let digits = 1; ; digits++) {
    const short = Number(stored.toPrecision(digits));
    if (digits > 8 || round(short) === stored)
      return String(digits < 9 && Number.isSafeInteger(stored) ? stored : short);
  }
}

/** Formats an element rounded to its type, so two elements are equal exactly if their texts are equal. */
export function formatElement(item: unknown, type: ArgumentType | null): string {
  const element = type?.element;
  switch (element?.kind) {
    case "boolean":
      return String(Boolean(item));
    case "integer": {
      const number = BigInt(isRawNumber(item) && toNumber(item) !== 0 ? item.rawJSON : toNumber(item));
      return String(element.signless ? BigInt.asIntN(element.bits, number) : number);
    }
    case "float":
      return formatReal(item, element.format);
    case "complex": {
      const parts = isList(item) ? item : [item, 0];
      return `(${parts.map((part) => formatReal(part, element.format)).join(", ")})`;
    }
    case undefined:
      return typeof item === "string" ? item : JSON.stringify(item);
  }
}

/** The positions whose value differs. All of them, if the shape does. */
export function findChangedPositions(before: FlatArray, after: FlatArray, type: ArgumentType | null): number[] {
  const reshaped = String(before.shape) !== String(after.shape);
  const differs = (old: unknown, item: unknown) =>
    old !== item && formatElement(old, type) !== formatElement(item, type);
  return after.items.flatMap((item, position) => (reshaped || differs(before.items[position], item) ? [position] : []));
}

export function createFilledArray(shape: readonly number[], getItem: (position: number) => unknown): unknown {
  let position = 0;
  const buildDimension = (axis: number): unknown => {
    const length = shape[axis];
    return length === undefined ? getItem(position++) : Array.from({ length }, () => buildDimension(axis + 1));
  };
  return buildDimension(0);
}
