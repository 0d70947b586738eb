import type { Job } from "../api/types";
import { SourceLine } from "../kernels/SourceLine";
import { editRequest, request, displayed } from "../state/workspace";
import { Empty } from "../ui/states";
import { getSelectedEntry } from "./form";
import { Results } from "./Results";
import { RunForm } from "./RunForm";
import { Timeline } from "./Timeline";
import "./run.css";

function NoEntries({ job }: { job: Job }) {
  if (job.status === "failed") return <Empty title="Nothing to run yet">Fix the errors listed under the editor.</Empty>;
  return (
    <Empty title="This job lists no function to run">
      <p>
        Add a <code>func.func</code> with a body. A job that was cancelled, or made by an older version, must be
        compiled again.
      </p>
      <button onClick={() => editRequest({})}>Compile again</button>
    </Empty>
  );
}

function RunFailure({ job }: { job: Job }) {
  const messages = job.diagnostics.slice(job.diagnostics.findIndex(({ severity }) => severity === "error"));
  return (
    <section class="run-failure" role="alert">
      <h2 class="error">The run failed</h2>
      {messages
        .filter(({ severity }) => severity === "error" || severity === "note")
        .map(({ message, file, line }, index) => (
          <p key={index}>
            <span class="mono">{message}</span> {file && <SourceLine file={file} line={line} />}
          </p>
        ))}
      <p class="muted">Change the arguments or the input, and run it again.</p>
    </section>
  );
}

function Outcome({ job }: { job: Job }) {
  const runRequest = displayed.value?.request.run;
  if (job.run) {
    const entry = job.entries.find(({ name }) => name === runRequest?.entry);
    return (
      <div key={job.id}>
        {!job.entries.length && <NoEntries job={job} />}
        <Results run={job.run} inputs={runRequest?.args} entry={entry} />
        <Timeline run={job.run} />
      </div>
    );
  }
  if (runRequest && job.status === "failed") return <RunFailure job={job} />;
  if (!job.entries.length) return <NoEntries job={job} />;
  return (
    <Empty title="Not run yet">
      Choose Run, or press <kbd>Enter</kbd> in a field, to see the values and each copy and launch.
    </Empty>
  );
}

export function RunPanel({ job }: { job: Job }) {
  const entry = getSelectedEntry(job);
  const running = Boolean(request.value.run) && request.value.run !== displayed.value?.request.run;
  return (
    <div class="panel scroll run">
      {entry && <RunForm entries={job.entries} entry={entry} running={running} />}
      {running ? (
        <div class="state" role="status">
          <span class="spinner" />
          Compiling and running… Choose Stop to give up.
        </div>
      ) : (
        <Outcome job={job} />
      )}
    </div>
  );
}
