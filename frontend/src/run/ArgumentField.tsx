import { useId, useMemo, useRef, useState } from "preact/hooks";
import { parseArgumentType } from "./argumentType";
import { flattenArray } from "./arrays";
import { checkArgument } from "./checkArgument";
import { FillArray } from "./FillArray";
import { type Entry, MAX_EDITABLE_LENGTH, setArgumentText, getArgumentText } from "./form";
import { toText } from "./json";

export function ArgumentField({
  entry,
  index,
  argument,
}: {
  entry: Entry;
  index: number;
  argument: Entry["arguments"][0];
}) {
  const id = useId();
  const field = useRef<HTMLTextAreaElement>(null);
  const [filling, setFilling] = useState(false);
  const text = getArgumentText(entry, index);
  const type = useMemo(() => parseArgumentType(argument.type), [argument.type]);
  const { value, problem } = useMemo(() => checkArgument(text, type), [text, type]);
  const { shape } = useMemo(() => flattenArray(value, type?.shape.length), [value, type]);
  const isLong = text.length > MAX_EDITABLE_LENGTH;

  function replaceValue(newText: string) {
    setArgumentText(entry, index, newText);
    setFilling(false);
    field.current?.focus();
  }

  return (
    <div class="argument" role="group" aria-label={`Argument ${argument.name}`}>
      <label for={id} class="mono">
        {argument.name}
      </label>
      <span class="mono muted ellipsis" title={argument.type}>
        {argument.type}
      </span>
      <textarea
        autocomplete="off"
        id={id}
        ref={field}
        class="mono"
        rows={1}
        spellcheck={false}
        readOnly={isLong}
        value={isLong ? `${text.slice(0, 80)} … (too long to edit here)` : text}
        aria-invalid={Boolean(problem)}
        aria-describedby={`${id}-problem`}
        onInput={(event) => setArgumentText(entry, index, event.currentTarget.value)}
      />
      <span class="helpers">
        {type?.shape.length ? (
          <button class="quiet" aria-expanded={filling} onClick={() => setFilling(!filling)}>
            Fill…
          </button>
        ) : null}
        <button
          class="quiet"
          disabled={argument.example === null}
          onClick={() => replaceValue(toText(argument.example))}
        >
          Example
        </button>
      </span>
      <span id={`${id}-problem`} class="problem error" aria-live="polite">
        {problem}
      </span>
      {filling && type && <FillArray type={type} shape={shape} onFill={replaceValue} />}
    </div>
  );
}
