/** The IR after any step, beside the CUDA and the PTX. */
import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";
import { getText, getJobPath } from "../api/client";
import type { Job } from "../api/types";
import { JobText, type Located } from "../editor/JobText";
import { route, setParams } from "../state/route";
import { createPreference } from "../state/storage";
import { DEFAULT_TARGET, editRequest } from "../state/workspace";
import { copyToClipboard } from "../ui/CopyButton";
import { Split } from "../ui/Split";
import { Empty } from "../ui/states";
import { showToast, showErrorToast } from "../ui/toast";

const LINE_DIRECTIVE = /^\s*(?:#line|\.loc)\s/;
const FIRST_KERNEL = { cuda: /^extern "C" __global__/m, ptx: /^\.visible \.entry/m };
const showDirectives = createPreference("directives", false);

interface Props {
  job: Job;
  outdated?: boolean;
}

function Pane({ children, ...located }: Located & { children?: ComponentChildren }) {
  const { label, path, text } = located;
  const copyText = async () => {
    await copyToClipboard(text ?? (await getText(path)));
    showToast("Copied");
  };
  return (
    <section class="pane panel" aria-label={`${label} pane`}>
      <header class="bar">
        <h2>{label}</h2>
        {children}
        <span class="spacer" />
        <button class="quiet" aria-label={`Copy the ${label}`} onClick={() => copyText().catch(showErrorToast)}>
          Copy
        </button>
      </header>
      <JobText {...located} />
    </section>
  );
}

/** The states of the IR that a job has, each as its path under the job's and its name. The latest is last. */
function listIrStates(job: Job): [path: string, name: string][] {
  const states = job.steps.map(({ pass, changed }, index): [string, string] => [
    `steps/${index}`,
    `after ${index + 1}. ${pass}${changed ? "" : " (unchanged)"}`,
  ]);
  if (job.failed_step && !states.length) states.push(["parsed", "before the first pass"]);
  if (job.output !== null) states.push(["output", "after the pipeline"]);
  return states;
}

function IrPane({ job, outdated }: Props) {
  const states = listIrStates(job);
  const [state] = states.find(([path]) => path === route.value.params.get("ir")) ?? states.at(-1) ?? [];
  if (!state) {
    return job.status === "cancelled" ? (
      <Empty title="This job was cancelled">Press Ctrl+Enter to compile its input again.</Empty>
    ) : (
      <Empty title="No IR to show">Fix the error above. The page compiles again as you type.</Empty>
    );
  }
  const output = state === "output" ? (job.output ?? "") : undefined;
  return (
    <Pane label="IR" language="mlir" path={`${getJobPath(job.id)}/${state}`} text={output} outdated={outdated}>
      <select
        aria-label="IR to show"
        value={state}
        onChange={({ currentTarget }) => setParams({ ir: currentTarget.value })}
      >
        {states.map(([path, name]) => (
          <option key={path} value={path}>
            {name}
          </option>
        ))}
      </select>
    </Pane>
  );
}

function DevicePanes({ job, outdated }: Props) {
  const [selectedChoice, setSelectedChoice] = useState("");
  // The code of a target holds all kernels of its module, so kernels can share it.
  const choices = job.kernels.map(({ name, target }) => (job.options.split_input_file ? `${target} ${name}` : target));
  const index = Math.max(choices.indexOf(selectedChoice), 0);
  const renderCode = (language: "cuda" | "ptx") => ({
    path: `${getJobPath(job.id)}/kernels/${index}/${language}`,
    hide: showDirectives.value ? undefined : LINE_DIRECTIVE,
    start: FIRST_KERNEL[language],
    language,
    outdated,
  });
  const distinct = [...new Set(choices)];
  return (
    <Split name="CUDA pane" stacked percent={50}>
      <Pane label="CUDA" {...renderCode("cuda")}>
        <label class="muted hint" title="Show #line and .loc, which gives each line its number in the file">
          <input
            type="checkbox"
            checked={showDirectives.value}
            onChange={() => (showDirectives.value = !showDirectives.value)}
          />
          line directives
        </label>
      </Pane>
      <Pane label="PTX" {...renderCode("ptx")}>
        {distinct.length > 1 ? (
          <select
            aria-label="Target to show"
            value={choices[index]}
            onChange={({ currentTarget }) => setSelectedChoice(currentTarget.value)}
          >
            {distinct.map((choice) => (
              <option key={choice}>{choice}</option>
            ))}
          </select>
        ) : (
          <code class="muted">{choices[index]}</code>
        )}
      </Pane>
    </Split>
  );
}

function Notice({ job }: { job: Job }) {
  if (job.status === "failed") {
    return (
      <div class="notice failed" role="alert">
        <span class="spacer">
          <strong class="error">{job.failed_step ? `${job.failed_step.pass} failed` : "The job failed"}: </strong>
          {job.diagnostics.find(({ severity }) => severity === "error")?.message}
        </span>
        {job.failed_step && <button onClick={() => setParams({ tab: "failure" })}>Show the reproducer</button>}
      </div>
    );
  }
  if (job.kernels.length || job.targets.length || !job.output?.includes("gpu.launch_func")) return null;
  return (
    <div class="notice">
      <span class="spacer muted">Choose a target to see the CUDA and the PTX of these kernels.</span>
      <button onClick={() => editRequest({ targets: [DEFAULT_TARGET] })}>Compile for {DEFAULT_TARGET}</button>
    </div>
  );
}

export function CodePanel({ job }: { job: Job }) {
  // Incomplete input seldom parses. The previous job's code stays visible, which keeps the scroll position.
  const lastWithCode = useRef(job);
  if (!job.draft || listIrStates(job).length || !listIrStates(lastWithCode.current).length) lastWithCode.current = job;
  const renderedJob = lastWithCode.current;
  const outdated = renderedJob !== job;
  return (
    <div class={outdated ? "panel outdated" : "panel"}>
      <Notice job={job} />
      {outdated && <div class="notice muted">This is the last result. It is replaced once you fix the error.</div>}
      <Split name="IR pane" percent={50}>
        <IrPane job={renderedJob} outdated={outdated} />
        {renderedJob.kernels.length > 0 && <DevicePanes job={renderedJob} outdated={outdated} />}
      </Split>
    </div>
  );
}
