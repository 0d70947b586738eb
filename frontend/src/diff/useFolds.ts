import { useMemo, useRef, useState } from "preact/hooks";
import { followed } from "../state/follow";
import { type Diff, isHighlighted } from "./DiffRow";
import { type Fold, isFold, type Layout, layOutRows } from "./layout";

/** The items of a diff. Folds open on request, and around the counterparts of a line chosen in another view. */
export function useFolds(diff: Diff, layout: Layout, view: unknown) {
  const [opened, setOpened] = useState<{ diff?: Diff; folds: Fold[] }>({ folds: [] });
  const folds = opened.diff === diff ? opened.folds : undefined;

  // A click in this view must not move the lines under the pointer.
  const externalSelection = useRef(followed.value);
  if (followed.value?.view !== view) externalSelection.current = followed.value;
  const targetOrigins = externalSelection.current?.origins;

  const [items, firstTargetIndex] = useMemo(() => {
    const isTarget = (row: Diff["rows"][number]) =>
      !!targetOrigins &&
      (isHighlighted(diff, row, "left", targetOrigins) || isHighlighted(diff, row, "right", targetOrigins));
    const isOpen = (index: number) => !!folds?.some(({ from, to }) => from <= index && index < to);
    const laidOut = layOutRows(diff.rows, layout, (row, index) => isOpen(index) || isTarget(row));
    return [laidOut, laidOut.findIndex((item) => !isFold(item) && isTarget(item))];
  }, [diff, layout, folds, targetOrigins]);

  const openFold = (fold: Fold) => setOpened({ diff, folds: [...(folds ?? []), fold] });
  return { items, openFold, targetOrigins, firstTargetIndex };
}
