import { useState } from "preact/hooks";
import type { Job, Message } from "../api/types";
import { followLine, formatOrigin } from "../state/follow";
import { createPreference } from "../state/storage";
import { formatCount } from "../ui/format";
import { moveFocus } from "../ui/moveFocus";

const PAGE_SIZE = 200;
const showRemarks = createPreference("remarks", true);

/** Drops the remarks, and the notes that explain them. */
function removeRemarks(messages: Message[]): Message[] {
  let inRemark = false;
  return messages.filter(({ severity }) => {
    if (severity !== "note") inRemark = severity === "remark";
    return !inRemark;
  });
}

/** Sorts errors first, each with its notes, so that the remarks of earlier passes do not hide a failure. */
function sortBySeverity(messages: Message[]): Message[] {
  const serious = new Set(removeRemarks(messages));
  return [...serious, ...messages.filter((diagnostic) => !serious.has(diagnostic))];
}

/** Tab stops at the first row only, and the arrows reach the others. */
function Row(props: { message: Message; isFirst: boolean }) {
  const { severity, message, file, line, column, pass } = props.message;
  const locationText = file !== null && line !== null ? `${file}:${line}:${column}` : undefined;
  return (
    <li>
      <button
        tabIndex={props.isFirst ? 0 : -1}
        title={[locationText, pass].filter(Boolean).join(", ")}
        onClick={() => followLine(null, 0, file && line ? [formatOrigin(file, line)] : [])}
      >
        <span class={`severity ${severity}`}>{severity}</span>
        <code class="muted">{line}</code>
        <span>{message}</span>
      </button>
    </li>
  );
}

export function DiagnosticList({ job }: { job: Job }) {
  const [limit, setLimit] = useState(PAGE_SIZE);
  const countSeverity = (expectedSeverity: Message["severity"]) =>
    job.diagnostics.filter(({ severity }) => severity === expectedSeverity).length;
  const listed = showRemarks.value ? sortBySeverity(job.diagnostics) : removeRemarks(job.diagnostics);
  return (
    <section class="diagnostics" aria-label="Diagnostics">
      <header class="bar">
        <h2>Diagnostics</h2>
        {(["error", "warning"] as const).map(
          (severity) =>
            countSeverity(severity) > 0 && (
              <span class={`badge ${severity}`}>{formatCount(countSeverity(severity), severity)}</span>
            ),
        )}
        <span class="spacer" />
        {job.diagnostics.length === 0 && <span class="muted hint">none</span>}
        {countSeverity("remark") > 0 && (
          <label class="muted hint">
            <input
              type="checkbox"
              checked={showRemarks.value}
              onChange={() => (showRemarks.value = !showRemarks.value)}
            />
            {formatCount(countSeverity("remark"), "remark")}
          </label>
        )}
      </header>
      <ul onKeyDown={(event) => moveFocus(event, event.currentTarget)}>
        {listed.slice(0, limit).map((message, index) => (
          <Row key={index} message={message} isFirst={index === 0} />
        ))}
        {listed.length > limit && (
          <li>
            <button onClick={() => setLimit(limit + PAGE_SIZE)}>Show more</button>
          </li>
        )}
      </ul>
    </section>
  );
}
