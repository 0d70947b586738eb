import { describe, expect, test } from "vitest";
import { parseArgumentType } from "./argumentType";
import { findChangedPositions, formatElement, createFilledArray, flattenArray, unravelIndex } from "./arrays";
import { checkArgument } from "./checkArgument";

const getProblem = (type: string, text: string) => checkArgument(text, parseArgumentType(type));

describe("an argument", () => {
  test.each([
    ["i8", "255", 255],
    ["i8", "-128", -128],
    ["i1", "1", 1],
    ["!fir.ref<!fir.logical<4>>", "true", true],
    ["memref<f32>", "-inf", "-inf"],
    ["memref<?xf64>", '[nan, "inf", 1e300]', ["nan", "inf", 1e300]],
    ["memref<1x?xindex, strided<[?, 1]>>", "[[1, 2]]", [[1, 2]]],
    ["memref<2xcomplex<f32>>", "[1, [2, 3]]", [1, [2, 3]]],
    ["!fir.ref<!fir.array<1xi32>>", "[1, 2]", [1, 2]],
    ["!fir.ref<!fir.box<!fir.heap<!fir.array<?x?xf32>>>>", "[]", []],
    ["!some.type", "[[]]", [[]]],
  ])("of %s may be %s", (type, text, value) => expect(getProblem(type, text)).toEqual({ value }));

  test.each([
    ["i8", "256", "Must be from -128 to 255, but is 256."],
    ["si8", "128", "Must be from -128 to 127, but is 128."],
    ["ui8", "-1", "Must be from 0 to 255, but is -1."],
    ["i16", "true", "Must be an integer, but is true."],
    ["i1", "2", "Must be true or false, but is 2."],
    ["f16", "70000", "Must be at most 6.552e+4 in size, but is 70000."],
    ["f32", "[1]", "Must be a number, but is a list."],
    ["complex<f64>", "[1, 2, 3]", "Must be a pair [real, imaginary], but is a list."],
    ["memref<?x?xi32>", "[[1, 2], [3, 0.5]]", "Element [1][1] must be an integer, but is 0.5."],
    ["memref<?x?xi32>", "[[1, 2], [3]]", "The lists of dimension 2 differ in length."],
    ["memref<?x3xf32>", "[[1, 2]]", "Must have 3 elements in dimension 2, but has 2."],
    ["!fir.box<!fir.array<?x?xf32>>", "[1]", "Must be a list like [[1, 2]]."],
    ["f32", " ", "Enter a value."],
  ])("of %s may not be %s", (type, text, problem) => expect(getProblem(type, text)).toEqual({ problem }));
});

test.each([
  ["f32", Math.fround(0.1), "0.1"],
  ["f32", 16777216, "16777216"],
  ["f64", Math.fround(0.1), "0.10000000149011612"],
  ["f16", 0.0999755859375, "0.1"],
  ["bf16", 0.10009765625, "0.1"],
  ["i8", 255, "-1"],
  ["ui8", 255, "255"],
  ["i1", 1, "true"],
  ["complex<f32>", 2, "(2, 0)"],
])("the %s %d is shown as %s", (type, item, text) => expect(formatElement(item, parseArgumentType(type))).toBe(text));

test("rounding to the argument's type is no change, but the next value of that type is", () => {
  const before = flattenArray([0.1, 1, "nan", "nan"]);
  const after = flattenArray([Math.fround(0.1), 1 + 2 ** -23, "nan", 0]);
  expect(findChangedPositions(before, after, parseArgumentType("memref<?xf32>"))).toEqual([1, 3]);
});

test("filling, flattening and indexing agree on the order", () => {
  const { shape, items } = flattenArray(createFilledArray([2, 3, 4], (position) => position));
  expect([shape, items[17], unravelIndex(17, shape)]).toEqual([[2, 3, 4], 17, [1, 1, 1]]);
});
