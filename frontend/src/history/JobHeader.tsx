import { useState } from "preact/hooks";
import { getJson, isFinished, getJobPath, postJson } from "../api/client";
import type { Job, JobSummary } from "../api/types";
import { useLoad } from "../api/useLoad";
import { getCompareLink, getJobLink, navigate } from "../state/route";
import { showErrorToast } from "../ui/toast";
import { DeleteDialog } from "./DeleteDialog";
import { Duration, Labels, Timestamp, StatusBadge } from "./JobFields";
import "./history.css";

function Version({ version }: { version: string }) {
  const serverVersion = useLoad((signal) => getJson<{ version: string }>("/v1/version", signal), []).value?.version;
  return (
    <span>
      <span class="muted">made by</span> <code>{version}</code>{" "}
      {serverVersion === version && <span class="muted">(today's version)</span>}
      {serverVersion && serverVersion !== version && <span class="badge warning">today's is {serverVersion}</span>}
    </span>
  );
}

/** What a permanent link says about its job, which need not have finished. */
export function JobHeader({ job }: { job: JobSummary }) {
  const [deleting, setDeleting] = useState(false);
  const [busy, setBusy] = useState(false);

  function runAction(action: "replay" | "cancel", onSuccess?: (reply: Job) => void) {
    setBusy(true);
    postJson<Job>(`${getJobPath(job.id)}/${action}`)
      .then(onSuccess, showErrorToast)
      .finally(() => setBusy(false));
  }

  return (
    <section class="bar job-header" aria-label="Job">
      <StatusBadge job={job} />
      <span class="muted">
        <Timestamp at={job.created_at} /> · <Duration job={job} />
      </span>
      <Version version={job.version} />
      {job.replay_of && (
        <span class="muted">
          replay of <a href={getJobLink(job.replay_of)}>an earlier job</a> (
          <a href={getCompareLink(job.replay_of, job.id)}>compare</a>)
        </span>
      )}
      <Labels job={job} />
      {isFinished(job) ? (
        <button
          disabled={busy}
          title="Do the same request again on today's version, without the cache"
          onClick={() => runAction("replay", (replay) => navigate(getCompareLink(job.id, replay.id)))}
        >
          Replay and compare
        </button>
      ) : (
        <button disabled={busy} onClick={() => runAction("cancel")}>
          Cancel job
        </button>
      )}
      <button class="quiet" onClick={() => setDeleting(true)}>
        Delete…
      </button>
      {deleting && (
        <DeleteDialog jobs={[job]} onDeleted={() => navigate("#/history")} onClose={() => setDeleting(false)} />
      )}
    </section>
  );
}
