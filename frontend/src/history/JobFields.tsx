/** The small parts that describe a job, in the list and at its permanent link. */
import { isFinished } from "../api/client";
import type { JobSummary } from "../api/types";
import { formatSeconds } from "../ui/format";
import { getHistoryLink } from "./filters";

const STATUS_CLASSES = { succeeded: "ok", failed: "error", cancelled: "muted", queued: "warning", running: "warning" };
const DATE_FORMAT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium", hourCycle: "h23" });

export function StatusBadge({ job }: { job: JobSummary }) {
  return (
    <span class={`badge ${STATUS_CLASSES[job.status]}`}>
      {job.status}
      {job.failure && `: ${job.failure}`}
    </span>
  );
}

export function Timestamp({ at }: { at: string }) {
  return (
    <time dateTime={at} title={at}>
      {DATE_FORMAT.format(new Date(at))}
    </time>
  );
}

const formatInterval = (from: string, to: string) =>
  formatSeconds(Math.max(Date.parse(to) - Date.parse(from), 0) / 1000);

export function Duration({ job }: { job: JobSummary }) {
  if (job.cached) return <span title="The result is that of an equal, earlier job">cached</span>;
  if (!isFinished(job) || !job.started_at || !job.finished_at) return <span>–</span>;
  return (
    <span title={`After ${formatInterval(job.created_at, job.started_at)} in the queue`}>
      {formatInterval(job.started_at, job.finished_at)}
    </span>
  );
}

/** Each label links to the jobs that have it, and that pass the filters `within`. */
export function Labels({ job, within }: { job: JobSummary; within?: URLSearchParams }) {
  const labels = Object.entries(job.labels).map(([key, value]) => `${key}=${value}`);
  return (
    <span class="job-labels">
      {labels.map((label) => (
        <a
          key={label}
          class="badge ellipsis"
          href={getHistoryLink(within, { label })}
          title={`List jobs with ${label}`}
        >
          {label}
        </a>
      ))}
    </span>
  );
}
