import { followed } from "../state/follow";
import type { Row } from "./engine";
import type { Layout } from "./layout";
import { LineText } from "./LineText";
import type { StageText } from "./stages";

export type Side = "left" | "right";

export interface Diff extends Record<Side, StageText> {
  rows: Row[];
}

interface Props {
  diff: Diff;
  row: Row;
  onFollow: (side: Side) => void;
}

/** The side whose line number identifies the row. */
export const getPrimarySide = (row: Row): Side => (row.right ? "right" : "left");

export function isHighlighted(diff: Diff, row: Row, side: Side, origins: Set<string> | undefined): boolean {
  return diff[side].origins.get(row[side])?.some((origin) => origins?.has(origin)) ?? false;
}

export function DiffRow({ layout, ...props }: Props & { layout: Layout }) {
  if (layout === "unified") return <Cell {...props} side={getPrimarySide(props.row)} numbers={["left", "right"]} />;
  return (
    <>
      <Cell {...props} side="left" numbers={["left"]} />
      <Cell {...props} side="right" numbers={["right"]} />
    </>
  );
}

function Cell({ diff, row, side, numbers, onFollow }: Props & { side: Side; numbers: Side[] }) {
  const text = diff[side].lines[row[side] - 1];
  if (text === undefined) return <div class="diff-cell absent" />;
  const change = row.kind === "same" ? "same" : side === "left" ? "removed" : "added";
  const highlighted = isHighlighted(diff, row, side, followed.value?.origins);
  return (
    <div class={`diff-cell ${side} ${change}${highlighted ? " lit" : ""}`} onClick={() => onFollow(side)}>
      {numbers.map((of) => (
        <span key={of} class="diff-number" data-number={row[of] || ""} />
      ))}
      <LineText isContext={row.kind === "same"} text={text} marks={row.marks?.[side === "left" ? 0 : 1]} />
    </div>
  );
}
