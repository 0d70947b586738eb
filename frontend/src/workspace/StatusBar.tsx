import { useEffect, useState } from "preact/hooks";
import type { Job } from "../api/types";
import { predatesLineMaps } from "../history/versions";
import { followed } from "../state/follow";
import { busy, isDraftStored, problem, request, displayed } from "../state/workspace";
import { formatSeconds } from "../ui/format";

function Outcome({ job }: { job: Job }) {
  const seconds = (Date.parse(job.finished_at ?? "") - Date.parse(job.started_at ?? "")) / 1000;
  const time = seconds > 0 ? `in ${formatSeconds(seconds)}` : "";
  return (
    <>
      <strong class={job.status === "succeeded" ? "outcome ok" : "outcome error"}>
        {job.status}
        {job.failure && ` (${job.failure})`}
      </strong>{" "}
      {job.cached ? "from the cache" : time}
    </>
  );
}

/** The elapsed time of the current request, from 2 seconds on. */
function Elapsed() {
  const [seconds, setSeconds] = useState(0);
  const currentRequest = request.value;
  useEffect(() => {
    const start = Date.now();
    const timer = setInterval(() => setSeconds(Math.round((Date.now() - start) / 1000)), 1000);
    setSeconds(0);
    return () => clearInterval(timer);
  }, [currentRequest]);
  // Hidden, or a screen reader would announce every second.
  return <span aria-hidden="true">{seconds > 1 && `${seconds} s`}</span>;
}

function describeFollowedLine(job: Job): string {
  if (predatesLineMaps(job)) return "The version that made this job stored no line maps. Replay it to follow lines.";
  if (!followed.value) return "Click a line to follow it";
  const locations = new Set(
    [...followed.value.origins].map((origin) => origin.replace(/^(\d+):(?:.*\/)?(.*)$/s, "$2:$1")),
  );
  return locations.size
    ? `Following ${[...locations].join(", ")}`
    : "This line has no origin. Choose a line that holds an operation.";
}

export function StatusBar() {
  const job = displayed.value?.job;
  return (
    <footer class="status">
      <span role="status" aria-label="Job status" class="job-status">
        {busy.value && (
          <>
            <span class="spinner" /> {request.value.run ? "running…" : "compiling…"} <Elapsed />
          </>
        )}
        {!busy.value &&
          (problem.value ? <strong class="outcome error">no result</strong> : job && <Outcome job={job} />)}
      </span>
      <span class="ellipsis" role="status" aria-label="Followed line">
        {job && describeFollowedLine(job)}
      </span>
      <span class="spacer" />
      {job?.draft && !isDraftStored.value && (
        <span class="warning">The browser cannot keep this text. Save it before you leave.</span>
      )}
      {job?.draft && <span>Draft, not in the history</span>}
    </footer>
  );
}
