import { useMemo, useState } from "preact/hooks";
import { highlightLine } from "../editor/languages";
import type { Span } from "./engine";

// The types that flang prints for derived types can fill a screen each.
const MAX_LINE_LENGTH = 600;
const MAX_CONTEXT_LINE_LENGTH = 200;
const MAX_INDENT = 24;
const MAX_HIGHLIGHT_LENGTH = 5000;

/** A highlighted line, with the words that differ marked. */
export function LineText({ text, marks, isContext }: { text: string; marks?: Span[]; isContext: boolean }) {
  const [isExpanded, setIsExpanded] = useState(false);
  const limit = isContext ? MAX_CONTEXT_LINE_LENGTH : MAX_LINE_LENGTH;
  const end = isExpanded || text.length < limit * 1.25 ? text.length : limit;
  const indent = Math.min(text.length - text.trimStart().length, MAX_INDENT);
  const segments = useMemo(() => renderSegments(text.slice(0, end), marks ?? []), [text, end, marks]);
  const hidesChange = marks?.some(([, to]) => to > end);
  return (
    <code style={{ "--indent": indent }}>
      {segments}
      {end < text.length && (
        <button class="diff-more" onClick={() => setIsExpanded(true)}>
          {text.length - end} more characters{hidesChange && ", with changes"}
        </button>
      )}
    </code>
  );
}

function renderSegments(text: string, marks: Span[]) {
  const tokens = [
    ...highlightLine(text.slice(0, MAX_HIGHLIGHT_LENGTH), "mlir"),
    { text: text.slice(MAX_HIGHLIGHT_LENGTH) },
  ];
  const segments = [];
  let offset = 0;
  let nextMark = 0;
  for (const token of tokens) {
    const tokenEnd = offset + token.text.length;
    while (offset < tokenEnd) {
      const [from, to] = marks[nextMark] ?? [Infinity, Infinity];
      const Tag = from <= offset ? "mark" : "span";
      const end = Math.min(tokenEnd, from <= offset ? to : from);
      segments.push(<Tag class={token.class}>{text.slice(offset, end)}</Tag>);
      if (end === to) nextMark++;
      offset = end;
    }
  }
  return segments;
}
