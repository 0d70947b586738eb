import type { ComponentChildren } from "preact";
import { useCallback, useEffect, useId, useMemo, useState } from "preact/hooks";
import { followLine } from "../state/follow";
import { formatCount } from "../ui/format";
import { type Diff, DiffRow, getPrimarySide, type Side } from "./DiffRow";
import { findChangeStarts, countChanges, isFold, type Item, type Layout } from "./layout";
import { useFolds } from "./useFolds";
import { useVirtualRows } from "./useVirtualRows";

const ROW_HEIGHT = 18;
const PAGE_ROWS = 20;

// A number, since the virtualizer asks for the key of every row.
const getItemKey = (item: Item | undefined) =>
  !item ? 0 : isFold(item) ? -1 - item.from : item.left * 2 ** 26 + item.right;

/** `children` are rendered in the toolbar. */
export function DiffView({ diff, layout, children }: { diff: Diff; layout: Layout; children: ComponentChildren }) {
  const id = useId();
  const view = useMemo(() => ({ id }), [id]);
  const { items, openFold, targetOrigins, firstTargetIndex } = useFolds(diff, layout, view);
  const itemKey = useCallback((index: number) => getItemKey(items[index]), [items]);
  const { scroller, virtualizer } = useVirtualRows(items.length, ROW_HEIGHT, itemKey);
  const starts = useMemo(() => findChangeStarts(items), [items]);
  const [cursor, setCursor] = useState(-1);

  const moveCursor = (targetIndex: number | undefined, align: "auto" | "center" = "auto") => {
    if (targetIndex === undefined) return;
    const index = Math.max(0, Math.min(targetIndex, items.length - 1));
    setCursor(index);
    virtualizer.scrollToIndex(index, { align });
  };
  const findNextChange = () => moveCursor(starts.find((start) => start > cursor) ?? starts[0], "center");
  const findPreviousChange = () => moveCursor(starts.findLast((start) => start < cursor) ?? starts.at(-1), "center");
  const selectRow = (index: number, side?: Side) => {
    const item = items[index];
    if (!item) return;
    setCursor(index);
    if (isFold(item)) return openFold(item);
    const selected = side ?? getPrimarySide(item);
    followLine(view, item[selected], diff[selected].origins.get(item[selected]));
  };

  // eslint-disable-next-line react-hooks/exhaustive-deps -- opening a fold must not scroll
  useEffect(() => moveCursor(firstTargetIndex < 0 ? undefined : firstTargetIndex, "center"), [targetOrigins, layout]);

  const keys: Record<string, () => void> = {
    ArrowDown: () => moveCursor(cursor + 1),
    ArrowUp: () => moveCursor(cursor - 1),
    PageDown: () => moveCursor(cursor + PAGE_ROWS),
    PageUp: () => moveCursor(cursor - PAGE_ROWS),
    Home: () => moveCursor(0),
    End: () => moveCursor(items.length),
    Enter: () => selectRow(cursor),
    n: findNextChange,
    p: findPreviousChange,
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const action = keys[event.key];
    if (!action || event.target !== event.currentTarget || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  };

  const visibleItems = virtualizer.getVirtualItems();
  return (
    <>
      <div class="bar diff-bar">
        <Summary diff={diff} />
        <button
          class="quiet"
          aria-label="Previous change"
          title="Previous change (p)"
          disabled={!starts.length}
          onClick={findPreviousChange}
        >
          ↑
        </button>
        <button
          class="quiet"
          aria-label="Next change"
          title="Next change (n)"
          disabled={!starts.length}
          onClick={findNextChange}
        >
          ↓
        </button>
        <span class="spacer" />
        {children}
      </div>
      {diff.left.isRawSource !== diff.right.isRawSource && (
        <div class="bar warning">One side is the input as written, so comments and spelling differ too.</div>
      )}
      <div
        ref={scroller}
        class={`diff scroll ${layout}`}
        style={{ "--digits": String(Math.max(diff.left.lines.length, diff.right.lines.length)).length }}
        role="listbox"
        tabIndex={0}
        aria-label="Differences"
        aria-description="Arrows move, n and p go to the next and previous change, Enter follows a line or opens a fold."
        aria-activedescendant={cursor < 0 ? undefined : `${id}-${cursor}`}
        onKeyDown={onKeyDown}
        onMouseDown={selectOneSide}
      >
        <div style={{ height: `${virtualizer.getTotalSize()}px`, paddingTop: `${visibleItems[0]?.start ?? 0}px` }}>
          {visibleItems.map(({ index, key }) => {
            const item = items[index];
            return (
              <div
                key={key}
                id={`${id}-${index}`}
                ref={virtualizer.measureElement}
                data-index={index}
                class="diff-row"
                role="option"
                aria-selected={index === cursor}
              >
                {item && isFold(item) && (
                  <div class="diff-fold" onClick={() => selectRow(index)}>
                    Show {formatCount(item.to - item.from, "unchanged line")}
                  </div>
                )}
                {item && !isFold(item) && (
                  <DiffRow diff={diff} row={item} layout={layout} onFollow={(side) => selectRow(index, side)} />
                )}
              </div>
            );
          })}
        </div>
      </div>
    </>
  );
}

function Summary({ diff }: { diff: Diff }) {
  const { added, removed } = useMemo(() => countChanges(diff.rows), [diff]);
  return (
    <span class="diff-summary" role="status">
      {added + removed > 0 ? (
        <>
          <span class="ok">+{added}</span> <span class="error">−{removed}</span>
        </>
      ) : diff.left.text.trimEnd() === diff.right.text.trimEnd() ? (
        "No differences"
      ) : (
        "Only names or spacing differ"
      )}
    </span>
  );
}

/** Keeps a selection of text within the column in which it starts. */
function selectOneSide({ target, currentTarget }: MouseEvent): void {
  (currentTarget as HTMLElement).dataset.selecting = (target as Element).closest(".left") ? "left" : "right";
}
