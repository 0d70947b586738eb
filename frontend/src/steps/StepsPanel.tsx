import { signal } from "@preact/signals";
import type { Job } from "../api/types";
import { StageDiff } from "../diff/StageDiff";
import { getInputStage, getPreviousStage, getStepStage } from "../diff/stages";
import { StageSelect } from "../diff/StageSelect";
import { StageView } from "../diff/StageView";
import { FailurePanel } from "../failure/FailurePanel";
import { getCompareLink, route, setParams } from "../state/route";
import { Empty } from "../ui/states";
import { listEntries, StepList } from "./StepList";
import "./steps.css";

const showFullText = signal(false);

/** The link holds the chosen step as `step`, and as `base` what it is compared with, if not the step before. */
export function StepsPanel({ job }: { job: Job }) {
  const entries = listEntries(job);
  if (entries.length === 1) return <NoSteps job={job} />;
  const requestedId = route.value.params.get("step");
  const entry =
    entries.find(({ id }) => id === requestedId) ??
    entries.find(({ state }) => state === "changed" || state === "failed");
  const selected = entry?.id ?? "1";
  return (
    <div class="panel steps">
      <StepList
        entries={entries}
        selected={selected}
        onSelect={(id, asBase) => setParams(asBase ? { base: id } : { step: id })}
      />
      <div class="panel">
        {selected === "input" && (
          <StageView job={job} stage={getInputStage(job)} title="The input, as the passes get it" />
        )}
        {selected === "failed" && <FailurePanel job={job} />}
        {Number(selected) > 0 && <StepDetail job={job} index={Number(selected) - 1} />}
      </div>
    </div>
  );
}

function StepDetail({ job, index }: { job: Job; index: number }) {
  const stage = getStepStage(job, index);
  const previous = { ...getPreviousStage(job, index), id: "", label: "the step before" };
  const bases = [
    previous,
    getInputStage(job, job.steps[index]?.part),
    ...job.steps.map((_, n) => getStepStage(job, n)),
  ];
  const base = bases.find(({ id }) => id === route.value.params.get("base")) ?? previous;
  return (
    <>
      <div class="bar step-bar">
        <button class="quiet" aria-pressed={!showFullText.value} onClick={() => (showFullText.value = false)}>
          Diff
        </button>
        <button class="quiet" aria-pressed={showFullText.value} onClick={() => (showFullText.value = true)}>
          Whole IR
        </button>
        {!showFullText.value && (
          <>
            <span class="muted">against</span>
            <StageSelect
              label="Compare against"
              stages={bases}
              value={base.id}
              onChange={(id) => setParams({ base: id })}
            />
          </>
        )}
        <span class="spacer" />
        <a class="button" href={getCompareLink(job.id, job.id)}>
          Compare pipelines
        </a>
      </div>
      {showFullText.value ? (
        <StageView job={job} stage={stage} title={`After ${stage.label}`} />
      ) : (
        <StageDiff
          before={{ job, stage: base === previous ? getPreviousStage(job, index) : base }}
          after={{ job, stage }}
        />
      )}
    </>
  );
}

function NoSteps({ job }: { job: Job }) {
  return (
    <Empty title="No pass ran">
      {job.status === "succeeded"
        ? "Name a pass in the pipeline field, such as acc-implicit-data, or all of them with acc-to-gpu."
        : job.status === "cancelled"
          ? "The job was cancelled. Edit the input or replay the job to run its passes."
          : "Fix the errors that are listed under the editor, and the steps appear here."}
    </Empty>
  );
}
