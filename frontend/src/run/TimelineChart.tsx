import type { TargetedMouseEvent } from "preact";
import { useMemo } from "preact/hooks";
import { formatBytes, formatSeconds } from "../ui/format";
import {
  CHART_WIDTH,
  getBarEdges,
  KIND_NAMES,
  KINDS,
  findEventAt,
  buildLanePath,
  formatStartTime,
  getSpan,
  type TimelineEvent,
  sumEvents,
} from "./timelineModel";

interface Props {
  events: TimelineEvent[];
  /** The events to draw. The totals always cover all `events`. */
  drawn: TimelineEvent[];
  /** The events to frame, if the table shows only some of those drawn. */
  framed?: TimelineEvent[];
  onSelect: (event: TimelineEvent | undefined) => void;
}

/** A lane for each kind of event, with its totals. */
export function TimelineChart({ events, drawn, framed, onSelect }: Props) {
  const totalSpan = useMemo(() => getSpan(drawn), [drawn]);
  const lanes = useMemo(
    () => KINDS.map((kind) => ({ kind, path: buildLanePath(drawn, kind, totalSpan), ...sumEvents(events, kind) })),
    [events, drawn, totalSpan],
  );
  const frame = framed && getBarEdges(getSpan(framed), totalSpan);

  function selectEvent(event: TargetedMouseEvent<SVGSVGElement>) {
    const { left, width } = event.currentTarget.getBoundingClientRect();
    onSelect(findEventAt(drawn, (event.clientX - left) / width, totalSpan));
  }

  return (
    <table class="lanes" aria-label="Totals">
      <tbody>
        {lanes.map(({ kind, path, count, bytes, seconds }) => (
          <tr key={kind}>
            <th scope="row" class={kind}>
              {KIND_NAMES[kind]}
            </th>
            <td>{count.toLocaleString()}×</td>
            <td>{kind !== "launch" && formatBytes(bytes)}</td>
            <td class="muted">{formatSeconds(seconds)}</td>
            <td class={`lane ${kind}`}>
              <svg viewBox={`0 0 ${CHART_WIDTH} 1`} preserveAspectRatio="none" aria-hidden onClick={selectEvent}>
                <path d={path} />
                {frame && <rect x={frame[0]} width={frame[1] - frame[0]} height={1} />}
              </svg>
            </td>
          </tr>
        ))}
      </tbody>
      <tfoot>
        <tr>
          <td colSpan={4} />
          <td class="muted">
            <div class="axis">
              <span>{formatStartTime(totalSpan.start)}</span>
              <span>{formatStartTime(totalSpan.end)}</span>
            </div>
          </td>
        </tr>
      </tfoot>
    </table>
  );
}
