import { useEffect, useRef, useState } from "preact/hooks";
import { getJson, getJobPath, runJob } from "../api/client";
import type { Job, JobRequest } from "../api/types";
import { Timestamp, StatusBadge } from "../history/JobFields";
import { getJobLink } from "../state/route";
import { showErrorToast } from "../ui/toast";
import { PipelineInput } from "./PipelineInput";
import type { JobStage } from "./StageDiff";
import { listStages } from "./stages";
import { StageSelect } from "./StageSelect";

interface Props extends JobStage {
  name: string;
  onStage: (id: string) => void;
  onJob: (job: Job) => void;
}

/** One of the two jobs of a comparison. Another pipeline makes a new job from the same input. */
export function CompareSide({ name, job, stage, onStage, onJob }: Props) {
  const [pipeline, setPipeline] = useState(job.pipeline);
  const [busy, setBusy] = useState(false);
  const running = useRef<AbortController>(null);
  // A `key` prop would remount the field, which loses the focus after each run.
  useEffect(() => {
    setPipeline(job.pipeline);
    setBusy(false);
    return () => running.current?.abort();
  }, [job.id, job.pipeline]);

  const runPipeline = async (event: Event) => {
    event.preventDefault();
    running.current?.abort();
    const { signal } = (running.current = new AbortController());
    setBusy(true);
    try {
      const request = await getJson<JobRequest>(`${getJobPath(job.id)}/request`, signal);
      // Targets and a run need kernels, which another pipeline may not make.
      onJob(await runJob({ ...request, pipeline, targets: [], run: null, draft: true }, signal));
    } catch (error) {
      if (!signal.aborted) showErrorToast(error as Error);
    }
    if (!signal.aborted) setBusy(false);
  };

  return (
    <section class="compare-side" aria-label={name}>
      <div>
        <h2>{name}</h2>
        <a class="ellipsis" href={getJobLink(job.id)}>
          {job.filename}
        </a>
        <StatusBadge job={job} />
        <span class="spacer" />
        <span class="muted ellipsis">
          {job.replay_of && "replay, "}version {job.version}, <Timestamp at={job.created_at} />
        </span>
      </div>
      <form onSubmit={(event) => void runPipeline(event)}>
        <PipelineInput value={pipeline} onInput={setPipeline} />
        <button disabled={pipeline === job.pipeline}>{busy && <span class="spinner" />}Run pipeline</button>
        <StageSelect label="Stage" stages={listStages(job)} value={stage.id} onChange={onStage} />
      </form>
    </section>
  );
}
