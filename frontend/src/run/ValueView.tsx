import { useMemo, useState } from "preact/hooks";
import { copyToClipboard } from "../ui/CopyButton";
import { formatCount } from "../ui/format";
import { showToast, showErrorToast } from "../ui/toast";
import { type ArgumentType, parseArgumentType } from "./argumentType";
import { findChangedPositions, formatElement, type FlatArray, flattenArray, unravelIndex, formatIndex } from "./arrays";
import { toText } from "./json";
import { Pager, usePaged } from "./Pager";

const COLUMNS = 8;
const MAX_MATRIX_WIDTH = 32;
const ROWS = 12;

interface Compared {
  type: ArgumentType | null;
  after: FlatArray;
  /** Absent for a result, and where the shape changed. */
  before?: FlatArray;
  changed: number[];
}

function compareValues(value: unknown, input: unknown, typeName = ""): Compared {
  const type = parseArgumentType(typeName);
  const after = flattenArray(value, type?.shape.length);
  // Without the type, rounding to it would look like a change.
  if (input === undefined || !type) return { type, after, changed: [] };
  const before = flattenArray(input, type?.shape.length);
  const sameShape = String(before.shape) === String(after.shape);
  return { type, after, before: sameShape ? before : undefined, changed: findChangedPositions(before, after, type) };
}

function getElementTexts({ type, after, before }: Compared, position: number): { current: string; previous?: string } {
  const current = formatElement(after.items[position], type);
  const previous = before && formatElement(before.items[position], type);
  return { current, previous: previous === current ? undefined : previous };
}

/** A row ends with the last dimension, so that a matrix keeps its shape. */
function Grid({ data }: { data: Compared }) {
  const { shape, items } = data.after;
  const length = shape.at(-1) ?? 1;
  const width = shape.length > 1 && length <= MAX_MATRIX_WIDTH ? length : COLUMNS;
  const rowsPerList = Math.ceil(length / width);
  const paged = usePaged((items.length / length) * rowsPerList, ROWS);
  const rows = Array.from({ length: paged.end - paged.start }, (_, offset) => {
    const row = paged.start + offset;
    const column = (row % rowsPerList) * width;
    const first = Math.floor(row / rowsPerList) * length + column;
    return Array.from({ length: Math.min(width, length - column) }, (_, step) => first + step);
  });
  return (
    <>
      <table class="elements mono">
        <tbody>
          {rows.map((positions) => (
            <tr key={positions[0]}>
              <th scope="row">{formatIndex(unravelIndex(positions[0] ?? 0, shape))}</th>
              {positions.map((position) => {
                const { current, previous } = getElementTexts(data, position);
                const title = `${formatIndex(unravelIndex(position, shape))}${previous ? ` was ${previous}` : ""}`;
                return (
                  <td key={position} title={title}>
                    {previous ? <mark>{current}</mark> : current}
                  </td>
                );
              })}
            </tr>
          ))}
        </tbody>
      </table>
      <Pager paged={paged} noun="rows" />
    </>
  );
}

function Changes({ data }: { data: Compared }) {
  const paged = usePaged(data.changed.length, ROWS);
  return (
    <>
      <table class="elements mono">
        <tbody>
          {data.changed.slice(paged.start, paged.end).map((position) => {
            const { current, previous } = getElementTexts(data, position);
            return (
              <tr key={position}>
                <th scope="row">{formatIndex(unravelIndex(position, data.after.shape))}</th>
                <td class="muted">{previous} →</td>
                <td>
                  <mark>{current}</mark>
                </td>
              </tr>
            );
          })}
        </tbody>
      </table>
      <Pager paged={paged} noun="changes" />
    </>
  );
}

function Scalar({ data }: { data: Compared }) {
  const { current, previous } = getElementTexts(data, 0);
  return (
    <span class="mono">
      {previous ? (
        <>
          <span class="muted">{previous} →</span> <mark>{current}</mark>
        </>
      ) : (
        current
      )}
    </span>
  );
}

function summarizeChanges({ after, before, changed }: Compared): string {
  if (!before) return "has a new shape";
  if (!changed.length) return "unchanged";
  return after.shape.length
    ? `${changed.length.toLocaleString()} of ${after.items.length.toLocaleString()} changed`
    : "changed";
}

/** A result, or an argument after the run with what differs from its `input` marked. */
export function ValueView(props: { name: string; value: unknown; input?: unknown; type?: string }) {
  const { name, value, input, type } = props;
  const data = useMemo(() => compareValues(value, input, type), [value, input, type]);
  const [onlyChanges, setOnlyChanges] = useState(false);
  const { shape, items } = data.after;
  const canListChanges = Boolean(shape.length && data.before && data.changed.length);
  const Elements = onlyChanges && canListChanges ? Changes : Grid;
  return (
    <section class="value" aria-label={`Value of ${name}`}>
      <header>
        <h3 class="mono">{name}</h3>
        {shape.length ? (
          <span class="muted">{shape.length > 1 ? shape.join(" × ") : formatCount(items.length, "element")}</span>
        ) : (
          <Scalar data={data} />
        )}
        {input !== undefined && data.type && (
          <span class={data.changed.length ? "badge ok" : "badge muted"}>{summarizeChanges(data)}</span>
        )}
        <span class="spacer" />
        {canListChanges && (
          <button class="quiet" aria-pressed={onlyChanges} onClick={() => setOnlyChanges(!onlyChanges)}>
            Only changes
          </button>
        )}
        <button
          class="quiet"
          onClick={() => copyToClipboard(toText(value)).then(() => showToast(`Copied ${name}`), showErrorToast)}
        >
          Copy
        </button>
      </header>
      {shape.length > 0 && items.length > 0 && <Elements data={data} />}
    </section>
  );
}
