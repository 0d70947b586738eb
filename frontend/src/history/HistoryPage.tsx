import { useEffect, useRef, useState } from "preact/hooks";
import { getJson, isFinished, getJobPath, postJson } from "../api/client";
import type { JobPage, JobSummary } from "../api/types";
import { type Load, useLoad } from "../api/useLoad";
import { getCompareLink, navigate, route } from "../state/route";
import { formatCount } from "../ui/format";
import { Empty, Loaded } from "../ui/states";
import { showErrorToast } from "../ui/toast";
import { DeleteDialog } from "./DeleteDialog";
import { FilterBar } from "./FilterBar";
import { getHistoryLink, isFiltered, getListPath } from "./filters";
import { JobTable } from "./JobTable";
import "./history.css";

const POLL_MS = 1000;

/** Loads the page again while one of its jobs is unfinished, and when the user comes back to the window. */
function useJobPage(path: string): Load<JobPage> {
  const load = useLoad((signal) => getJson<JobPage>(path, signal), [path]);
  const { value, loading, retry } = load;
  const isStale = !loading && value?.items.every(isFinished) === false;
  useEffect(() => {
    const timer = isStale ? setTimeout(retry, POLL_MS) : undefined;
    return () => clearTimeout(timer);
  }, [isStale, retry]);
  useEffect(() => {
    addEventListener("focus", retry);
    return () => removeEventListener("focus", retry);
  }, [retry]);
  return load;
}

function NoJobs({ params }: { params: URLSearchParams }) {
  if (params.has("cursor")) return <Empty title="No older jobs">Choose Newest to go back to the first page.</Empty>;
  return isFiltered(params) ? (
    <Empty title="No job matches">
      A file name and a pass must match exactly. Try Search, or <a href="#/history">show all jobs</a>.
    </Empty>
  ) : (
    <Empty title="No jobs yet">
      Save one in <a href="#/">the editor</a>, or send one with <code>accforge compile --server</code>.
    </Empty>
  );
}

/** A cursor leads only to older jobs, so the way back is remembered: the page that each link was reached from. */
const newerLinks = new Map<string, string>();

function Paging({ params, load }: { params: URLSearchParams; load: Load<JobPage> }) {
  const cursor = params.get("cursor") ?? "";
  const currentLink = getHistoryLink(params, { cursor });
  const [newer, next] = [newerLinks.get(currentLink), load.value?.next];
  function showOlderPage() {
    const older = getHistoryLink(params, { cursor: next ?? "" });
    if (older !== currentLink) newerLinks.set(older, currentLink);
    navigate(older);
  }
  return (
    <nav aria-label="Pages">
      <button disabled={!cursor} onClick={() => navigate(getHistoryLink(params, {}))}>
        Newest
      </button>
      <button disabled={!newer} onClick={() => newer && navigate(newer)}>
        Newer
      </button>
      <button disabled={!next} onClick={showOlderPage}>
        Older
      </button>
    </nav>
  );
}

function Selection(props: { selectedJobs: JobSummary[]; onDelete: () => void; onClear: () => void }) {
  const { selectedJobs, onDelete, onClear } = props;
  if (!selectedJobs.length) return <span class="muted">Select two jobs to compare them.</span>;
  const [older, newer, third] = selectedJobs.toSorted((a, b) => Date.parse(a.created_at) - Date.parse(b.created_at));
  const link = older && newer && !third && getCompareLink(older.id, newer.id);
  return (
    <>
      <span role="status">{formatCount(selectedJobs.length, "job")} selected</span>
      <button class="primary" disabled={!link} onClick={() => link && navigate(link)}>
        Compare
      </button>
      <button onClick={onDelete}>Delete selected…</button>
      <button class="quiet" onClick={onClear}>
        Select none
      </button>
      {!link && <span class="muted">Compare takes two jobs, from any page or search.</span>}
    </>
  );
}

export function HistoryPage() {
  const { params } = route.value;
  const path = getListPath(params);
  const load = useJobPage(path);
  const [selectedJobs, setSelectedJobs] = useState<JobSummary[]>([]);
  const [jobsToDelete, setJobsToDelete] = useState<JobSummary[] | null>(null);
  const list = useRef<HTMLDivElement>(null);
  useEffect(() => list.current?.scrollTo(0, 0), [path]);

  const deselectJobs = (ids: string[]) => setSelectedJobs((jobs) => jobs.filter(({ id }) => !ids.includes(id)));
  function handleDeleted(ids: string[]) {
    deselectJobs(ids);
    load.retry();
    list.current?.focus();
  }

  return (
    <div class="panel history">
      <FilterBar jobs={load.value?.items ?? []} />
      <div class="panel scroll" ref={list} tabIndex={-1} aria-busy={load.loading}>
        <Loaded load={load} subject="the history">
          {({ items }) =>
            items.length ? (
              <JobTable
                jobs={items}
                selectedJobs={selectedJobs}
                onSelect={(job, isSelected) =>
                  isSelected ? setSelectedJobs((jobs) => [...jobs, job]) : deselectJobs([job.id])
                }
                onCancel={(job) => postJson(`${getJobPath(job.id)}/cancel`).then(load.retry, showErrorToast)}
                onDelete={(job) => setJobsToDelete([job])}
              />
            ) : (
              <NoJobs params={params} />
            )
          }
        </Loaded>
      </div>
      <div class="bar">
        <Selection
          selectedJobs={selectedJobs}
          onDelete={() => setJobsToDelete(selectedJobs)}
          onClear={() => setSelectedJobs([])}
        />
        <span class="spacer" />
        <button class="quiet" onClick={load.retry}>
          Refresh
        </button>
        <Paging params={params} load={load} />
      </div>
      {jobsToDelete && (
        <DeleteDialog jobs={jobsToDelete} onDeleted={handleDeleted} onClose={() => setJobsToDelete(null)} />
      )}
    </div>
  );
}
