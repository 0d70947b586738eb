/** Converts the rows of a diff into display items, with folds, in split or unified layout. */

import type { Row } from "./engine";

export type Layout = "split" | "unified";

/** Unchanged rows `from` up to `to`, hidden. */
export interface Fold {
  from: number;
  to: number;
}

export type Item = Row | Fold;

const CONTEXT_LINE_COUNT = 3;
const MIN_FOLD_LENGTH = 4;

export const isFold = (item: Item): item is Fold => "from" in item;
export const isChange = (item: Item | undefined): boolean =>
  item !== undefined && !isFold(item) && item.kind !== "same";

/** `isShown` selects unchanged rows that must not be folded. */
export function layOutRows(rows: Row[], layout: Layout, isShown: (row: Row, index: number) => boolean): Item[] {
  const visible = new Uint8Array(rows.length);
  rows.forEach((row, index) => {
    if (row.kind !== "same") visible.fill(1, Math.max(0, index - CONTEXT_LINE_COUNT), index + CONTEXT_LINE_COUNT + 1);
    else if (isShown(row, index)) visible[index] = 1;
  });
  return groupConsecutive(rows, (row, index) => (row.kind === "same" ? visible[index] : "change")).flatMap<Item>(
    ({ from, to }) => {
      if (!visible[from] && to - from >= MIN_FOLD_LENGTH) return [{ from, to }];
      const run = rows.slice(from, to);
      if (run[0]?.kind === "same") return run;
      return layout === "split" ? run : toUnifiedItems(run);
    },
  );
}

function groupConsecutive(rows: Row[], getKey: (row: Row, index: number) => unknown): Fold[] {
  const found: Fold[] = [];
  let previous: unknown;
  rows.forEach((row, index) => {
    const key = getKey(row, index);
    const last = found.at(-1);
    if (last && key === previous) last.to++;
    else found.push({ from: index, to: index + 1 });
    previous = key;
  });
  return found;
}

function toUnifiedItems(changes: Row[]): Row[] {
  const old = changes.filter((row) => row.left).map((row) => ({ ...row, right: 0 }));
  const current = changes.filter((row) => row.right).map((row) => ({ ...row, left: 0 }));
  return old.concat(current);
}

/** The index of the first item of each hunk. */
export function findChangeStarts(items: Item[]): number[] {
  return items.flatMap((item, index) => (isChange(item) && !isChange(items[index - 1]) ? [index] : []));
}

export function countChanges(rows: Row[]): { added: number; removed: number } {
  const changes = rows.filter(isChange);
  return { added: changes.filter((row) => row.right).length, removed: changes.filter((row) => row.left).length };
}
