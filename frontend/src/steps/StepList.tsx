import { useEffect, useId, useRef, useState } from "preact/hooks";
import type { Job } from "../api/types";
import { formatSeconds } from "../ui/format";

export interface Entry {
  /** "input", the step's number from 1, or "failed". */
  id: string;
  name: string;
  state?: "changed" | "unchanged" | "failed";
  seconds?: number;
  part?: number;
}

interface Props {
  entries: Entry[];
  selected: string;
  /** `asBase` asks to compare the selected step with this one. */
  onSelect: (id: string, asBase: boolean) => void;
}

export function listEntries({ steps, failed_step: failed, options }: Job): Entry[] {
  const entries = steps.map(({ pass, changed, seconds, part }, index): Entry => {
    const state = changed ? "changed" : "unchanged";
    return { id: String(index + 1), name: pass, state, seconds, part: options.split_input_file ? part : undefined };
  });
  if (failed) entries.push({ id: "failed", name: failed.pass, state: "failed" });
  return [{ id: "input", name: "Input" }, ...entries];
}

export function StepList({ entries, selected, onSelect }: Props) {
  const id = useId();
  const list = useRef<HTMLDivElement>(null);
  const [search, setSearch] = useState("");
  const [changedOnly, setChangedOnly] = useState(false);
  const words = search.toLowerCase().split(/\s+/);
  const listed = entries.filter(
    ({ name, state }) =>
      words.every((word) => name.toLowerCase().includes(word)) && !(changedOnly && state === "unchanged"),
  );
  const times = entries.map(({ seconds = 0 }) => seconds);
  const maxSeconds = times.reduce((a, b) => Math.max(a, b), Number.MIN_VALUE);
  const changed = entries.filter(({ state }) => state === "changed").length;

  useEffect(() => {
    list.current?.querySelector("[aria-selected=true]")?.scrollIntoView({ block: "nearest" });
  }, [selected]);

  const onKeyDown = (event: KeyboardEvent) => {
    const selectedIndex = listed.findIndex((entry) => entry.id === selected);
    const arrows = {
      ArrowDown: selectedIndex + 1,
      ArrowUp: Math.max(selectedIndex - 1, 0),
      Enter: Math.max(selectedIndex, 0),
    };
    const ends = event.currentTarget === list.current && { Home: 0, End: listed.length - 1 };
    const targets: Record<string, number | undefined> = { ...arrows, ...ends };
    const target = listed[targets[event.key] ?? -1];
    if (!target || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    onSelect(target.id, false);
  };

  return (
    <div class="steps-side">
      <div class="bar">
        <input
          type="search"
          aria-label="Search passes"
          placeholder="Search passes"
          value={search}
          onInput={(event) => setSearch(event.currentTarget.value)}
          onKeyDown={onKeyDown}
        />
      </div>
      <div
        ref={list}
        class="scroll steps-list"
        role="listbox"
        aria-label="Steps"
        aria-activedescendant={`${id}-${selected}`}
        tabIndex={0}
        onKeyDown={onKeyDown}
      >
        {listed.map((entry) => (
          <div
            key={entry.id}
            id={`${id}-${entry.id}`}
            class={`step ${entry.state ?? ""}`}
            role="option"
            aria-selected={entry.id === selected}
            title={`${entry.name}\nShift-click to compare the selected step with this one.`}
            onClick={(event) => onSelect(entry.id, event.shiftKey)}
          >
            <StepDetails entry={entry} maxSeconds={maxSeconds} />
          </div>
        ))}
        {listed.length === 0 && <p class="muted">No pass matches. Shorten the search, or show unchanged steps too.</p>}
      </div>
      <div class="steps-foot muted">
        <label>
          <input type="checkbox" checked={changedOnly} onChange={() => setChangedOnly(!changedOnly)} />
          Only changed ({changed})
        </label>
        <span title="The time of all passes">{formatSeconds(times.reduce((a, b) => a + b))}</span>
      </div>
    </div>
  );
}

function StepDetails({ entry: { id, name, state, seconds, part }, maxSeconds }: { entry: Entry; maxSeconds: number }) {
  return (
    <>
      <span class="step-number">{seconds !== undefined && id}</span>
      <span class="step-name ellipsis">{name}</span>
      {state && (
        <span class="step-facts">
          <span class="step-state">
            {state}
            {part !== undefined && `, part ${part + 1}`}
          </span>
          {seconds !== undefined && (
            <>
              <span class="step-share" style={{ width: `${(36 * seconds) / maxSeconds}px` }} />
              <span class="step-time">{formatSeconds(seconds)}</span>
            </>
          )}
        </span>
      )}
    </>
  );
}
