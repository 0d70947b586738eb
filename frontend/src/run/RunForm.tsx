import type { TargetedKeyboardEvent } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { editRequest } from "../state/workspace";
import { ArgumentField } from "./ArgumentField";
import { checkArgument } from "./checkArgument";
import { updateForm, type Entry, form, startRun, getArgumentText } from "./form";

const DEVICES = ["auto", "emulator", "gpu"] as const;
const SEED = /^\d{0,15}$/;

function Settings({ entries, entry }: { entries: Entry[]; entry: Entry }) {
  const { device, compare, seed } = form.value;
  return (
    <>
      <select
        aria-label="Entry"
        value={entry.name}
        onChange={(event) => updateForm({ entry: event.currentTarget.value })}
      >
        {entries.map(({ name, display_name }) => (
          <option key={name} value={name}>
            {display_name}
          </option>
        ))}
      </select>
      <label title="auto takes a GPU if there is one. gpu never falls back to the emulator.">
        Device
        <select value={device} onChange={(event) => updateForm({ device: DEVICES[event.currentTarget.selectedIndex] })}>
          {DEVICES.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </label>
      <label title="With a seed, the emulator runs threads and queues in a random order, which exposes races">
        Seed
        <input
          class="seed"
          inputMode="numeric"
          placeholder="none"
          value={seed}
          aria-invalid={!SEED.test(seed)}
          onInput={(event) => updateForm({ seed: event.currentTarget.value.trim() })}
        />
      </label>
      <label title="Also run the input on one host thread, and compare the values">
        <input
          type="checkbox"
          checked={compare}
          onChange={(event) => updateForm({ compare: event.currentTarget.checked })}
        />
        Compare with a sequential run
      </label>
    </>
  );
}

export function RunForm({ entries, entry, running }: { entries: Entry[]; entry: Entry; running: boolean }) {
  const root = useRef<HTMLElement>(null);
  const wasRunning = useRef(running);
  useEffect(() => {
    // A long form would hide the outcome.
    const outcome = root.current?.nextElementSibling;
    const isHidden = outcome && outcome.getBoundingClientRect().top > innerHeight * 0.7;
    if (wasRunning.current && !running && isHidden) outcome.scrollIntoView();
    wasRunning.current = running;
  }, [running]);

  function submitRun() {
    const invalid = root.current?.querySelector<HTMLElement>("[aria-invalid=true]");
    if (invalid || entry.problem) return invalid?.focus();
    const { device, compare, seed } = form.value;
    const args = entry.arguments.map((_, index) => checkArgument(getArgumentText(entry, index), null).value);
    startRun({ entry: entry.name, args, device, compare, seed: seed ? Number(seed) : null });
  }

  function runOnEnter(event: TargetedKeyboardEvent<HTMLElement>) {
    const inField = (event.target as Element).matches("textarea, .seed");
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || !inField) return;
    event.preventDefault();
    event.stopPropagation();
    submitRun();
  }

  return (
    <section class="run-form" aria-label="Run a function" ref={root} onKeyDown={runOnEnter}>
      <div class="bar">
        <Settings entries={entries} entry={entry} />
        <span class="spacer" />
        <button class="primary" disabled={Boolean(entry.problem)} onClick={running ? () => editRequest({}) : submitRun}>
          {running ? "Stop" : "Run"}
        </button>
      </div>
      {!SEED.test(form.value.seed) && <p class="error">The seed must be a whole number of at most 15 digits.</p>}
      {entry.problem ? (
        <p class="warning">This function cannot be run: {entry.problem}. Choose another, or call it from one.</p>
      ) : (
        <div class="arguments">
          {entry.arguments.map((argument, index) => (
            <ArgumentField key={`${index} ${argument.type} ${entry.name}`} {...{ entry, index, argument }} />
          ))}
          {!entry.arguments.length && <span class="muted">It takes no arguments.</span>}
        </div>
      )}
    </section>
  );
}
