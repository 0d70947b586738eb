import { useState } from "preact/hooks";
import type { Job, Message } from "../api/types";
import { getInputStage, getStepStage } from "../diff/stages";
import { StageView } from "../diff/StageView";
import { followLine, formatOrigin } from "../state/follow";
import { Empty } from "../ui/states";
import { ExportText } from "./ExportText";
import "./failure.css";

const ADVICE: Record<NonNullable<Job["failure"]>, string> = {
  input: "Fix the input where the error points, and it compiles again.",
  unsupported: "The input may be valid, but this pass cannot handle it. Rewrite it, or report the reproducer.",
  limit: "The pass reached a limit of this server. Make the input smaller, or raise the limit.",
  runtime: "Check the arguments of the run.",
  internal: "This is a fault of accforge. Please report it, with the reproducer.",
};

export function FailurePanel({ job }: { job: Job }) {
  const [showsReproducer, showReproducer] = useState(false);
  const failed = job.failed_step;
  if (!failed) return <Empty title="No pass failed">See the Passes tab for what each one did.</Empty>;
  const lastGood = failed.after_step === null ? getInputStage(job, failed.part) : getStepStage(job, failed.after_step);
  return (
    <div class="panel">
      <section class="failure" aria-label="Failed pass">
        <h2>
          <code>{failed.pass}</code> failed
          {job.options.split_input_file && ` on part ${failed.part + 1}`}
        </h2>
        {getPassErrors(job.diagnostics, failed.pass).map((message, index) => (
          <ErrorLine key={index} message={message} />
        ))}
        <p class="muted">{ADVICE[job.failure ?? "input"]}</p>
      </section>
      <div class="bar">
        <button class="quiet" aria-pressed={!showsReproducer} onClick={() => showReproducer(false)}>
          Last good IR
        </button>
        <button class="quiet" aria-pressed={showsReproducer} onClick={() => showReproducer(true)}>
          Reproducer
        </button>
      </div>
      {showsReproducer ? (
        <ExportText job={job} kind="reproducer" />
      ) : (
        <StageView
          job={job}
          stage={lastGood}
          title={failed.after_step === null ? "The input" : `After ${lastGood.label}`}
        />
      )}
    </div>
  );
}

/** The errors that no other pass reported, each with the notes that follow it. */
function getPassErrors(diagnostics: Message[], pass: string): Message[] {
  let isIncluded = false;
  return diagnostics.filter((message) => {
    if (message.severity !== "note") isIncluded = message.severity === "error" && (message.pass ?? pass) === pass;
    return isIncluded;
  });
}

function ErrorLine({ message }: { message: Message }) {
  const { file, line, column, severity } = message;
  return (
    <p class="mono">
      {file !== null && line !== null && (
        <button
          class="failure-place"
          title="Show this line"
          onClick={() => followLine(message, line, [formatOrigin(file, line)])}
        >
          {file}:{line}:{column}
        </button>
      )}
      <span class={severity === "error" ? "error" : "muted"}>{severity}:</span> {message.message}
    </p>
  );
}
