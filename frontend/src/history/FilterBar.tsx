import type { TargetedSubmitEvent } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { getJson } from "../api/client";
import type { JobSummary, Schemas } from "../api/types";
import { useLoad } from "../api/useLoad";
import { navigate, route } from "../state/route";
import { type Changes, fromLocalTime, getHistoryLink, isFiltered, toLocalTime, removeLabel } from "./filters";

const STATUSES: JobSummary["status"][] = ["succeeded", "failed", "running", "queued", "cancelled"];
const DEBOUNCE_MS = 200;

function updateFilters(changes: Changes, params = route.value.params): void {
  if (route.value.path[0] === "history") navigate(getHistoryLink(params, changes), { replace: true });
}

interface TextProps {
  name: "q" | "pass" | "filename";
  label: string;
  placeholder: string;
  suggestions?: string[];
}

/** Reaches the address once the typing pauses, and follows it when something else changes it. */
function TextFilter({ name, label, placeholder, suggestions }: TextProps) {
  const [typed, setTyped] = useState<string | null>(null);
  const timer = useRef<number>(undefined);
  function handleInput(text: string) {
    setTyped(text);
    clearTimeout(timer.current);
    timer.current = setTimeout(() => {
      updateFilters({ [name]: text });
      setTyped(null);
    }, DEBOUNCE_MS);
  }
  return (
    <label class={`filter-${name}`}>
      {label}
      <input
        type="search"
        autocomplete="off"
        value={typed ?? route.value.params.get(name) ?? ""}
        placeholder={placeholder}
        maxLength={512}
        spellcheck={false}
        list={suggestions && `history-${name}`}
        onInput={(event) => handleInput(event.currentTarget.value)}
      />
      {suggestions && (
        <datalist id={`history-${name}`}>
          {suggestions.map((suggestion) => (
            <option key={suggestion} value={suggestion} />
          ))}
        </datalist>
      )}
    </label>
  );
}

function TimeFilter({ name, label }: { name: "since" | "until"; label: string }) {
  const field = useRef<HTMLInputElement>(null);
  const value = toLocalTime(route.value.params.get(name));
  // Setting an equal value would wipe a date that is half typed.
  useEffect(() => {
    if (field.current && field.current.value !== value) field.current.value = value;
  }, [value]);
  return (
    <label>
      {label}
      <input
        ref={field}
        type="datetime-local"
        min="1970-01-01T00:00"
        max="9999-01-01T00:00"
        onInput={({ currentTarget: input }) =>
          input.validity.valid && updateFilters({ [name]: fromLocalTime(input.value) })
        }
      />
    </label>
  );
}

function LabelFilter() {
  function addLabel(event: TargetedSubmitEvent<HTMLFormElement>) {
    event.preventDefault();
    updateFilters({ label: String(new FormData(event.currentTarget).get("label")) });
    event.currentTarget.reset();
  }
  return (
    <form onSubmit={addLabel}>
      <label>
        Label
        <input
          name="label"
          autocomplete="off"
          required
          pattern="[^=]+=.*"
          title="key=value"
          placeholder="key=value"
          onBlur={({ currentTarget: input }) => input.validity.valid && input.form?.requestSubmit()}
          spellcheck={false}
        />
      </label>
    </form>
  );
}

export function FilterBar({ jobs }: { jobs: JobSummary[] }) {
  const { params } = route.value;
  const passes = useLoad((signal) => getJson<Schemas["PassList"]>("/v1/passes", signal), []).value?.items ?? [];
  const filenames = [...new Set(jobs.map((job) => job.filename))];
  return (
    <div class="history-filters" role="search">
      <div class="fields">
        <TextFilter name="q" label="Search" placeholder="Words in diagnostics or file names" />
        <label>
          Status
          <select
            value={params.get("status") ?? ""}
            onChange={(event) => updateFilters({ status: event.currentTarget.value })}
          >
            <option value="">any</option>
            {STATUSES.map((status) => (
              <option key={status}>{status}</option>
            ))}
          </select>
        </label>
        <TextFilter name="pass" label="Pass" placeholder="any" suggestions={passes.map((pass) => pass.name)} />
        <TextFilter name="filename" label="File name" placeholder="exact name" suggestions={filenames} />
        <LabelFilter />
        <TimeFilter name="since" label="Since" />
        <TimeFilter name="until" label="Until" />
      </div>
      <div class="applied">
        <label title="The jobs that the editor makes as you type. The server deletes them after a while.">
          <input
            type="checkbox"
            checked={params.get("drafts") === "true"}
            onChange={(event) => updateFilters({ drafts: event.currentTarget.checked ? "true" : "" })}
          />
          Include drafts
        </label>
        {params.getAll("label").map((label) => (
          <button
            key={label}
            aria-label={`Remove ${label}`}
            onClick={() => updateFilters({}, removeLabel(params, label))}
          >
            <span class="ellipsis">{label}</span> ×
          </button>
        ))}
        {isFiltered(params) && <a href="#/history">Clear filters</a>}
      </div>
    </div>
  );
}
