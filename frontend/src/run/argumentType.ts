/** The constraints that an argument's MLIR type puts on its JSON value. */

export type Element =
  | { kind: "boolean" }
  | { kind: "integer"; bits: number; signless: boolean; min: bigint; max: bigint }
  | { kind: "float" | "complex"; format: string; overflowLimit: number };

export interface ArgumentType {
  element: Element;
  /** Null for an extent that is dynamic, or that only the server can compute. */
  shape: (number | null)[];
}

/** Anything above these rounds to infinity. */
const OVERFLOW_LIMITS: Record<string, number> = {
  f16: 65520,
  bf16: 3.4028236e38,
  f32: 3.4028236e38,
  f64: Number.MAX_VALUE,
};
const FORTRAN_WRAPPERS = /^(?:!fir\.(?:ref|box|heap|ptr)<)+/;
const CONTAINER = /^(memref|!fir\.array)<((?:(?:\d+|\?)x)*)/;

function parseElement(text: string): Element | null {
  if (/^(?:i1\b|!fir\.logical<)/.test(text)) return { kind: "boolean" };
  const integer = /^([su]?)i(\d\d?)\b/.exec(text.replace(/^index\b/, "i64"));
  if (integer) {
    const [sign, bits] = [integer[1], Number(integer[2])];
    const half = 2n ** BigInt(bits) / 2n;
    const max = (sign === "s" ? half : 2n * half) - 1n;
    return { kind: "integer", bits, signless: !sign, min: sign === "u" ? 0n : -half, max };
  }
  const [, complex, format = ""] = /^(complex<)?(b?f\d+)\b/.exec(text) ?? [];
  const overflowLimit = OVERFLOW_LIMITS[format];
  return overflowLimit === undefined ? null : { kind: complex ? "complex" : "float", format, overflowLimit };
}

/** Null for a type that the page does not know. The server checks every value anyway. */
export function parseArgumentType(type: string): ArgumentType | null {
  const inner = type.replace(FORTRAN_WRAPPERS, "");
  const container = CONTAINER.exec(inner);
  const element = parseElement(inner.slice(container?.[0].length ?? 0));
  const extents = (container?.[2] ?? "").split("x").filter(Boolean);
  const isMemref = container?.[1] === "memref";
  return element && { element, shape: extents.map((extent) => (isMemref && extent !== "?" ? Number(extent) : null)) };
}
