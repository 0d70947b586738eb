import { followLine, followed, formatOrigin } from "../state/follow";
import "./sourceLine.css";

/** A source location. A click highlights that line and its counterparts. */
export function SourceLine({ file, line }: { file?: string | null; line?: number | null }) {
  if (!file || !line) return <span class="muted">–</span>;
  const locationText = formatOrigin(file, line);
  return (
    <button
      class="source-line"
      title={`Show ${file}:${line}`}
      aria-pressed={followed.value?.origins.has(locationText) ?? false}
      onClick={() => followLine(null, line, [locationText])}
    >
      <span class="ellipsis">{file}</span>:{line}
    </button>
  );
}
