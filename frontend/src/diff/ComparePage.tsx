import { waitForJob, getJobPath, postJson } from "../api/client";
import type { Job } from "../api/types";
import { useLoad } from "../api/useLoad";
import { getCompareLink, navigate, route, setParams } from "../state/route";
import { copyToClipboard } from "../ui/CopyButton";
import { Loaded } from "../ui/states";
import { showToast, showErrorToast } from "../ui/toast";
import { CompareSide } from "./CompareSide";
import { findResultDifferences } from "./resultDifferences";
import { type JobStage, StageDiff } from "./StageDiff";
import { listStages, getInputStage } from "./stages";

/** Compares two jobs, each at any stage. The URL holds the selection. */
export function ComparePage({ before, after }: { before: string; after: string }) {
  const load = useLoad(
    (signal) => Promise.all([waitForJob(before, signal), waitForJob(after, signal)]),
    [before, after],
  );
  return (
    <div class="panel">
      <Loaded load={load} subject="the two jobs">
        {([first, second]) => (
          <Comparison before={getLinkedStage(first, "before")} after={getLinkedStage(second, "after")} />
        )}
      </Loaded>
    </div>
  );
}

/** The stage that the link names, or else the last that the job reached. */
function getLinkedStage(job: Job, parameter: string): JobStage {
  const stages = listStages(job);
  const linked = stages.find(({ id }) => id === route.value.params.get(parameter));
  return { job, stage: linked ?? stages.at(-1) ?? getInputStage(job) };
}

function Comparison({ before, after }: { before: JobStage; after: JobStage }) {
  const swapSides = () =>
    navigate(`${getCompareLink(after.job.id, before.job.id)}?before=${after.stage.id}&after=${before.stage.id}`);
  const copyLink = async () => {
    await copyToClipboard(location.href);
    // The server deletes drafts, which would break the link.
    await Promise.all(
      [before.job, after.job].filter((job) => job.draft).map((job) => postJson(`${getJobPath(job.id)}/keep`)),
    );
    showToast("Copied the link. Both jobs are in the history.");
  };
  const differences = findResultDifferences(before.job, after.job);
  return (
    <>
      <div class="bar">
        <h2>Comparison</h2>
        <span class="muted ellipsis">
          {before.job.id === after.job.id
            ? "Both sides are the same job. Change a pipeline and press Enter, or choose other stages."
            : differences.length === 0 && "Status, errors, warnings, kernel resources and results are the same."}
        </span>
        <span class="spacer" />
        <button onClick={swapSides}>Swap sides</button>
        <button onClick={() => copyLink().catch(showErrorToast)}>Copy link</button>
      </div>
      <div class="compare-sides">
        <CompareSide
          name="Before"
          {...before}
          onStage={(id) => setParams({ before: id })}
          onJob={(job) => navigate(getCompareLink(job.id, after.job.id))}
        />
        <CompareSide
          name="After"
          {...after}
          onStage={(id) => setParams({ after: id })}
          onJob={(job) => navigate(getCompareLink(before.job.id, job.id))}
        />
      </div>
      {differences.length > 0 && (
        <div class="compare-facts" tabIndex={0}>
          <table class="table" aria-label="Other differences">
            <tbody>
              {differences.map((difference) => (
                <tr key={difference.name}>
                  {[difference.before, difference.after].map((value, side) => (
                    <td key={side}>
                      <span class="muted">{difference.name}</span> {value ?? "none"}
                    </td>
                  ))}
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
      <StageDiff before={before} after={after} />
    </>
  );
}
