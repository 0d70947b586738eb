import { useRef } from "preact/hooks";
import type { JobOptions, JobRequest } from "../api/types";
import { editRequest, request, displayed, upToDate } from "../state/workspace";
import { Popover } from "../ui/Popover";
import { showErrorToast } from "../ui/toast";
import { copyLink, saveToHistory } from "./actions";
import { EXAMPLES, openExample } from "./examples";
import { openFiles } from "./openFiles";
import { PipelineField } from "./PipelineField";

type Target = NonNullable<JobRequest["targets"]>[number];

// A record, so that the type checker notices when the server's list changes.
const ARCHITECTURES: Record<Target, string> = {
  ...{ sm_75: "Turing", sm_80: "Ampere", sm_86: "Ampere", sm_87: "Ampere", sm_88: "Ampere", sm_89: "Ada" },
  ...{ sm_90: "Hopper", sm_90a: "Hopper", sm_100: "Blackwell", sm_100a: "Blackwell", sm_103: "Blackwell" },
  ...{ sm_103a: "Blackwell", sm_110: "Blackwell", sm_110a: "Blackwell", sm_120: "Blackwell", sm_120a: "Blackwell" },
  ...{ sm_121: "Blackwell", sm_121a: "Blackwell" },
};

const SWITCHES = [
  ["print_debuginfo", "Print locations"],
  ["pretty_debuginfo", "Shorten printed locations"],
  ["local_scope", "Print without aliases"],
  ["print_generic", "Print the generic form"],
  ["split_input_file", "Split the input at // -----"],
  ["allow_unregistered_dialect", "Allow unregistered dialects"],
  ["cache", "Use cached results"],
] as const;

const CHOICES = [
  ["syntax", "Syntax of acc", ["auto", "attr-dict", "keyword"]],
  ["compiler", "Kernel compiler", ["auto", "nvrtc", "pycuda"]],
] as const;

function Examples() {
  return (
    <Popover label="Examples">
      {EXAMPLES.map((example) => (
        <button key={example.title} class="menu-item" onClick={() => openExample(example)}>
          <strong>{example.title}</strong>
          <span class="muted">{example.summary}</span>
        </button>
      ))}
    </Popover>
  );
}

function OpenButton() {
  const input = useRef<HTMLInputElement>(null);
  const openSelectedFiles = (picker: HTMLInputElement) => {
    openFiles([...(picker.files ?? [])]).catch(showErrorToast);
    picker.value = ""; // Else the same file, changed, could not be opened again.
  };
  return (
    <>
      <button
        title="Open an MLIR file, with its Fortran; or drop them on the page"
        onClick={() => input.current?.click()}
      >
        Open…
      </button>
      <input
        ref={input}
        type="file"
        multiple
        hidden
        onChange={({ currentTarget }) => openSelectedFiles(currentTarget)}
      />
    </>
  );
}

function Targets() {
  const { targets = [] } = request.value;
  const toggleTarget = (target: Target) =>
    editRequest({
      targets: targets.includes(target) ? targets.filter((item) => item !== target) : [...targets, target],
    });
  const more = targets.length > 1 ? ` +${targets.length - 1}` : "";
  return (
    <Popover label={targets.length ? `Target ${targets[0]}${more}` : "No target"}>
      <div class="targets" role="group" aria-label="Targets">
        {(Object.keys(ARCHITECTURES) as Target[]).map((target) => (
          <label key={target}>
            <input type="checkbox" checked={targets.includes(target)} onChange={() => toggleTarget(target)} />
            <code>{target}</code> <span class="muted">{ARCHITECTURES[target]}</span>
          </label>
        ))}
      </div>
    </Popover>
  );
}

function Options() {
  const { options = {} } = request.value;
  const setOption = (name: keyof JobOptions, value: boolean | string) =>
    editRequest({ options: { ...options, [name]: value } });
  return (
    <Popover label="Options">
      {SWITCHES.map(([name, text]) => (
        <label key={name}>
          <input
            type="checkbox"
            checked={options[name] ?? name === "cache"}
            onChange={({ currentTarget }) => setOption(name, currentTarget.checked)}
          />
          {text}
        </label>
      ))}
      {CHOICES.map(([name, text, values]) => (
        <label key={name}>
          <span class="spacer">{text}</span>
          <select
            value={options[name] ?? "auto"}
            onChange={({ currentTarget }) => setOption(name, currentTarget.value)}
          >
            {values.map((value) => (
              <option key={value}>{value}</option>
            ))}
          </select>
        </label>
      ))}
    </Popover>
  );
}

export function Toolbar() {
  const saved = upToDate.value && !displayed.value?.job.draft;
  const empty = !request.value.source;
  return (
    <div class="toolbar">
      <Examples />
      <OpenButton />
      <PipelineField />
      <Targets />
      <Options />
      <button disabled={empty} title="Save the job and copy its permanent link" onClick={copyLink}>
        Copy link
      </button>
      <button
        class="primary"
        disabled={saved || empty}
        title="Keep this job in the history (Ctrl+S)"
        onClick={saveToHistory}
      >
        {saved ? "Saved" : "Save"}
      </button>
    </div>
  );
}
