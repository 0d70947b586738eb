/** Line following in a CodeMirror view: the cursor selects a line, and its counterparts are highlighted. */
import { StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, keymap } from "@codemirror/view";
import { useEffect, useMemo } from "preact/hooks";
import { findCounterparts, followLine, followed, type Origins } from "../state/follow";

const VISIBLE_LINE_COUNT = 12;

const setOrigins = StateEffect.define<Origins | undefined>();
const setHighlightedLines = StateEffect.define<number[]>();
const highlightDecoration = Decoration.line({ class: "cm-followed" });

const originsField = StateField.define<Origins | undefined>({
  create: () => undefined,
  update: (origins, { effects }) =>
    effects.reduce((current, stateEffect) => (stateEffect.is(setOrigins) ? stateEffect.value : current), origins),
});

const highlightField = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(highlighted, { effects, changes, newDoc }) {
    const lines = effects.findLast((stateEffect) => stateEffect.is(setHighlightedLines))?.value as number[] | undefined;
    if (!lines) return highlighted.map(changes);
    return Decoration.set(
      lines.filter((line) => line <= newDoc.lines).map((line) => highlightDecoration.range(newDoc.line(line).from)),
    );
  },
  provide: (field) => EditorView.decorations.from(field),
});

const getCursorLine = ({ state }: EditorView) => state.doc.lineAt(state.selection.main.head).number;

function followCursor(view: EditorView): void {
  const line = getCursorLine(view);
  followLine(view, line, view.state.field(originsField)?.get(line));
}

function revealLine(view: EditorView, line: number): void {
  if (line > view.state.doc.lines) return;
  const { from } = view.state.doc.line(line);
  const { top } = view.lineBlockAt(from);
  const { scrollTop, clientHeight } = view.scrollDOM;
  const inView = top >= scrollTop && top < scrollTop + clientHeight * 0.8;
  const scroll = EditorView.scrollIntoView(from, inView ? {} : { y: "start", yMargin: clientHeight / 3 });
  view.dispatch({ selection: { anchor: from }, effects: scroll });
}

/** Moves the cursor to the next or previous range of highlighted lines. */
export function goToCounterpart(view: EditorView, direction: 1 | -1): boolean {
  const highlighted = new Set(findCounterparts(view.state.field(originsField) ?? new Map(), followed.value));
  const starts = [...highlighted].filter((line) => !highlighted.has(line - 1)).sort((a, b) => (a - b) * direction);
  const next = starts.find((line) => (line - getCursorLine(view)) * direction > 0) ?? starts[0];
  if (next) revealLine(view, next);
  return true;
}

export const following = [
  originsField,
  highlightField,
  EditorView.updateListener.of(({ view, transactions }) => {
    if (transactions.some((transaction) => transaction.isUserEvent("select"))) followCursor(view);
    else if (transactions.some((transaction) => transaction.isUserEvent("input") || transaction.isUserEvent("delete")))
      followed.value = null;
  }),
  // A click at the cursor's position causes no selection change.
  EditorView.domEventHandlers({ click: (_event, view) => followCursor(view) }),
  keymap.of([{ key: "F4", run: (view) => goToCounterpart(view, 1), shift: (view) => goToCounterpart(view, -1) }]),
];

/** The viewport with the most highlighted lines. The first line is often a constant, hoisted far from the rest. */
function findDensestWindow(lines: number[]): number | undefined {
  let [best, maxCount, end] = [0, 0, 0];
  lines.forEach((line, start) => {
    while ((lines[end] ?? Infinity) < line + VISIBLE_LINE_COUNT) end++;
    if (end - start > maxCount) [best, maxCount] = [start, end - start];
  });
  return lines[best];
}

/** Updates the view's highlighted lines, and returns them. */
export function useFollowing(view: EditorView, origins: Origins | undefined): number[] {
  const selection = followed.value;
  const highlighted = useMemo(
    () => (origins ? findCounterparts(origins, selection).sort((a, b) => a - b) : []),
    [origins, selection],
  );
  useEffect(() => {
    // A line that was chosen while its map was still loading is followed now.
    const waiting = selection?.view === view && !view.state.field(originsField);
    view.dispatch({ effects: [setOrigins.of(origins), setHighlightedLines.of(highlighted)] });
    if (origins && waiting) followCursor(view);
    const target = findDensestWindow(highlighted);
    if (target && selection?.view !== view && !view.hasFocus) revealLine(view, target);
  }, [view, origins, highlighted, selection]);
  return highlighted;
}
