import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching } from "@codemirror/language";
import { highlightSelectionMatches, search, searchKeymap } from "@codemirror/search";
import { Compartment, EditorState } from "@codemirror/state";
import {
  drawSelection,
  EditorView,
  highlightActiveLineGutter,
  keymap,
  lineNumbers,
  placeholder,
} from "@codemirror/view";
import { useEffect } from "preact/hooks";
import type { Message } from "../api/types";
import type { Origins } from "../state/follow";
import { createPreference } from "../state/storage";
import { formatCount } from "../ui/format";
import { inlineDiagnostics, showDiagnostics } from "./diagnostics";
import { following, goToCounterpart, useFollowing } from "./following";
import { type Language, createSyntax } from "./languages";
import { createBaseExtensions, onTyping, useEditor } from "./setup";

interface Props {
  text: string;
  language: Language;
  label: string;
  origins?: Origins;
  /** Displayed inline. Null keeps the previous diagnostics, mapped through edits. */
  diagnostics?: Message[] | null;
  /** Makes the text editable. Read only on mount. */
  onEdit?: (text: string) => void;
  /** Displayed while the editor is empty. */
  placeholderText?: string;
  /** The view starts at the first match. */
  start?: RegExp;
}

export const wrapLines = createPreference("wrap", false);
const wrapping = new Compartment();

// Mod-Enter belongs to the page.
const KEYS = [...defaultKeymap.filter(({ key }) => key !== "Mod-Enter"), ...searchKeymap, ...historyKeymap];

const clickableLineNumbers = lineNumbers({
  domEventHandlers: {
    click(view, line) {
      view.dispatch({ selection: { anchor: line.from }, userEvent: "select" });
      view.focus();
      return true;
    },
  },
});

function View({ text, language, label, origins, diagnostics, onEdit, placeholderText = "", start }: Props) {
  const { host, view } = useEditor(text, () => [
    createBaseExtensions(label),
    createSyntax(language),
    diagnostics === undefined ? [] : inlineDiagnostics,
    clickableLineNumbers,
    highlightActiveLineGutter(),
    drawSelection(),
    bracketMatching(),
    highlightSelectionMatches({ minSelectionLength: 2 }),
    search({ top: true }),
    following,
    wrapping.of([]),
    keymap.of(KEYS),
    EditorView.contentAttributes.of({ tabindex: "0" }),
    onEdit ? [history(), onTyping(onEdit), placeholder(placeholderText)] : EditorState.readOnly.of(true),
  ]);
  const wrap = wrapLines.value;
  useEffect(() => view.dispatch({ effects: wrapping.reconfigure(wrap ? EditorView.lineWrapping : []) }), [view, wrap]);
  useEffect(() => {
    const anchor = start ? view.state.doc.toString().search(start) : -1;
    if (anchor > 0)
      view.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: "start" }) });
  }, [view, start]);
  const highlightedLines = useFollowing(view, origins);
  useEffect(() => {
    if (diagnostics) showDiagnostics(view, diagnostics);
  }, [view, diagnostics]);
  return (
    <div class="code panel">
      <div class="panel" ref={host} />
      {highlightedLines.length > 1 && (
        <button class="counterparts" title="Go to the next counterpart (F4)" onClick={() => goToCounterpart(view, 1)}>
          {formatCount(highlightedLines.length, "line")} ↓
        </button>
      )}
    </div>
  );
}

/** Highlighted text that takes part in follow-a-line. It is read-only without `onEdit`. */
export function CodeView(props: Props) {
  return <View key={`${props.language} ${props.label}`} {...props} />;
}
