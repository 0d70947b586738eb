import { expect, it } from "vitest";

import type { Row } from "./engine";
import { findChangeStarts, countChanges, isFold, layOutRows, type Item } from "./layout";

const rows = Array.from({ length: 30 }, (_, index): Row => {
  return { kind: index === 10 || index === 11 ? "changed" : "same", left: index + 1, right: index + 1 };
});
const formatItems = (items: Item[]) =>
  items
    .map((item) => (isFold(item) ? `(${String(item.to - item.from)})` : [item.left, item.right].join(":")))
    .join(" ");

it("folds all but three lines around a change", () => {
  const items = layOutRows(rows, "split", () => false);
  expect(formatItems(items)).toBe("(7) 8:8 9:9 10:10 11:11 12:12 13:13 14:14 15:15 (15)");
  expect(findChangeStarts(items)).toEqual([4]);
  expect(countChanges(rows)).toEqual({ added: 2, removed: 2 });
});

it("puts the old lines of a change above the new ones", () => {
  expect(formatItems(layOutRows(rows, "unified", () => false))).toContain("10:10 11:0 12:0 0:11 0:12 13:13");
});

it("splits a fold at a line that must stay visible, and leaves no fold below the minimum length", () => {
  expect(formatItems(layOutRows(rows, "split", (row) => row.left === 28))).toContain("15:15 (12) 28:28 29:29 30:30");
});
