/** JSON that keeps what JavaScript's numbers lose: integers beyond 2^53, and the sign of zero. */

/** A number kept as its text. `JSON.stringify` writes it back unchanged. */
export interface RawNumber {
  readonly rawJSON: string;
}

type Reviver = (key: string, value: unknown, context?: { source?: string }) => unknown;

const { rawJSON } = JSON as { rawJSON?: (text: string) => RawNumber };
const MAY_BE_INEXACT = /(?:^|[\s,:[])(?:-?\d{16,}|-0(?:\.0+)?|-?[\d.]+[eE]\+?\d{3,})(?![\w.])/;

const keepText: Reviver = (_key, value, context) => {
  if (typeof value !== "number" || context?.source === undefined) return value;
  if (Object.is(value, -0)) return rawJSON?.("-0.0") ?? value;
  const rounded = !Number.isSafeInteger(value) && /^-?\d+$/.test(context.source);
  return rounded || !Number.isFinite(value) ? (rawJSON?.(context.source) ?? value) : value;
};

export function parseExact(text: string): unknown {
  // A reviver makes parsing many times slower, and few texts need one.
  return MAY_BE_INEXACT.test(text) ? JSON.parse(text, keepText) : JSON.parse(text);
}

export function isRawNumber(value: unknown): value is RawNumber {
  return typeof value === "object" && value !== null && Object.getPrototypeOf(value) === null;
}

export function isList(value: unknown): value is unknown[] {
  return Array.isArray(value);
}

/** Formats a value on one line, with a space after each comma. */
export function toText(value: unknown): string {
  return isList(value) ? `[${value.map(toText).join(", ")}]` : JSON.stringify(value);
}
