import { useState } from "preact/hooks";
import { showErrorToast } from "../ui/toast";
import type { ArgumentType } from "./argumentType";
import { createFilledArray } from "./arrays";
import { toText } from "./json";

const MAX_ELEMENTS = 250_000;
const PATTERNS: Record<string, (position: number) => number> = {
  "0, 1, 2, …": (position) => position,
  zeros: () => 0,
  ones: () => 1,
  "random, 0 to 99": () => Math.floor(Math.random() * 100),
};

const collapseWhitespace = (text: string) => text.trim().replace(/\s+/g, " ");

interface Props {
  type: ArgumentType;
  /** The shape of the value in the field. */
  shape: number[];
  onFill: (text: string) => void;
}

/** Makes an array that is too long to type, or reads one from a file. */
export function FillArray({ type, shape, onFill }: Props) {
  const [sizes, setSizes] = useState(type.shape.map((fixed, axis) => fixed ?? shape[axis] ?? 8));
  const [pattern, setPattern] = useState("0, 1, 2, …");
  const count = sizes.reduce((product, size) => product * Math.max(size, 1), 1);
  const fits = count <= MAX_ELEMENTS && sizes.every((size) => Number.isInteger(size) && size >= 0);

  function fillArray() {
    const getNumber = PATTERNS[pattern] ?? Number;
    const isBoolean = type.element.kind === "boolean";
    if (fits) onFill(toText(createFilledArray(sizes, (at) => (isBoolean ? getNumber(at) % 2 === 1 : getNumber(at)))));
  }

  return (
    <div class="fill-array" role="group" aria-label="Fill the array">
      {sizes.map((size, axis) => (
        <input
          key={axis}
          type="number"
          min={0}
          aria-label={`Size of dimension ${axis + 1}`}
          disabled={type.shape[axis] !== null}
          defaultValue={size}
          onInput={(event) => setSizes(sizes.with(axis, event.currentTarget.valueAsNumber))}
          onKeyDown={(event) => event.key === "Enter" && fillArray()}
        />
      ))}
      <select aria-label="Pattern" value={pattern} onChange={(event) => setPattern(event.currentTarget.value)}>
        {Object.keys(PATTERNS).map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
      <button disabled={!fits} onClick={fillArray}>
        Fill
      </button>
      <label class="muted">
        or JSON from
        <input
          type="file"
          accept=".json"
          onChange={(event) =>
            event.currentTarget.files?.[0]?.text().then(collapseWhitespace).then(onFill, showErrorToast)
          }
        />
      </label>
      {!fits && <span class="error">Give whole sizes, for at most {MAX_ELEMENTS.toLocaleString()} elements.</span>}
    </div>
  );
}
