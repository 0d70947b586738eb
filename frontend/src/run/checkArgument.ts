/** Parses and validates an argument in the browser, before a job is submitted. */

import type { ArgumentType, Element } from "./argumentType";
import { formatIndex, unravelIndex } from "./arrays";
import { isList, isRawNumber, parseExact } from "./json";

export type Checked = { value: unknown; problem?: undefined } | { value?: undefined; problem: string };

const NON_FINITE: unknown[] = ["nan", "inf", "-inf"];

function abbreviateValue(value: unknown): string {
  return isList(value) ? "a list" : JSON.stringify(value).slice(0, 40);
}

function checkReal(value: unknown, overflowLimit: number): string | null {
  if (NON_FINITE.includes(value)) return null;
  const number = isRawNumber(value) ? Number(value.rawJSON) : value;
  if (typeof number !== "number") return "a number";
  return Math.abs(number) > overflowLimit ? `at most ${overflowLimit.toPrecision(4)} in size` : null;
}

function checkInteger(value: unknown, min: bigint, max: bigint): string | null {
  if (Number.isInteger(value) && !Number.isSafeInteger(value)) return "an integer that this browser reads exactly";
  const text = isRawNumber(value) ? value.rawJSON : typeof value === "number" ? String(value) : "";
  if (!/^-?\d+$/.test(text)) return "an integer";
  return BigInt(text) < min || BigInt(text) > max ? `from ${min} to ${max}` : null;
}

/** Describes the expected value, if `value` is invalid. */
function checkElement(value: unknown, element: Element): string | null {
  switch (element.kind) {
    case "boolean":
      return typeof value === "boolean" || value === 0 || value === 1 ? null : "true or false";
    case "integer":
      return checkInteger(value, element.min, element.max);
    case "float":
      return checkReal(value, element.overflowLimit);
    case "complex":
      if (!isList(value)) return checkReal(value, element.overflowLimit);
      if (value.length !== 2) return "a pair [real, imaginary]";
      return checkReal(value[0], element.overflowLimit) ?? checkReal(value[1], element.overflowLimit);
  }
}

function checkValue(value: unknown, { element, shape }: ArgumentType): string | null {
  let items = [value];
  const sizes: number[] = [];
  for (const expectedSize of shape) {
    const rows = items.filter(isList);
    if (rows.length < items.length) {
      return `Must be a list like ${"[".repeat(shape.length)}1, 2${"]".repeat(shape.length)}.`;
    }
    const size = rows[0]?.length ?? expectedSize ?? 0;
    const dimension = sizes.push(size);
    if (rows.some((row) => row.length !== size)) return `The lists of dimension ${dimension} differ in length.`;
    if (expectedSize !== null && expectedSize !== size) {
      return `Must have ${expectedSize} elements in dimension ${dimension}, but has ${size}.`;
    }
    items = rows.flat();
  }
  for (const [position, item] of items.entries()) {
    const expected = checkElement(item, element);
    if (expected === null) continue;
    const subject = shape.length ? `Element ${formatIndex(unravelIndex(position, sizes))} must` : "Must";
    return `${subject} be ${expected}, but is ${abbreviateValue(item)}.`;
  }
  return null;
}

export function checkArgument(text: string, type: ArgumentType | null): Checked {
  if (!text.trim()) return { problem: type?.shape.length ? "Enter a list, or make one with Fill." : "Enter a value." };
  let value: unknown;
  try {
    value = parseExact(text.replace(/(?<![\w"-])(nan|-?inf)(?![\w"])/g, '"$1"'));
  } catch {
    return { problem: "This is not JSON. Write a number like 0.5, or a list like [1, 2]." };
  }
  const problem = type && checkValue(value, type);
  return problem ? { problem } : { value };
}
