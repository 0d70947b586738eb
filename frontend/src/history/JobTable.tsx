import type { TargetedKeyboardEvent } from "preact";
import { isFinished } from "../api/client";
import type { JobSummary } from "../api/types";
import { getJobLink, route } from "../state/route";
import { Duration, Labels, Timestamp, StatusBadge } from "./JobFields";

interface Actions {
  selectedJobs: JobSummary[];
  onSelect: (job: JobSummary, isSelected: boolean) => void;
  onCancel: (job: JobSummary) => void;
  onDelete: (job: JobSummary) => void;
}

/** The arrow keys go to the same column of the next row. */
function moveFocus(event: TargetedKeyboardEvent<HTMLTableSectionElement>): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const cell = (event.target as Element).closest("td");
  if (!step || !cell) return;
  event.preventDefault();
  const row = event.currentTarget.rows[(cell.parentElement as HTMLTableRowElement).sectionRowIndex + step];
  const controls = "a, button, input";
  const target = row?.cells[cell.cellIndex]?.querySelector<HTMLElement>(controls) ?? row?.querySelector("a");
  target?.focus();
}

function Row({ job, selectedJobs, onSelect, onCancel, onDelete }: Actions & { job: JobSummary }) {
  const isSelected = selectedJobs.some(({ id }) => id === job.id);
  return (
    <tr class={isSelected ? "picked" : undefined}>
      <td>
        <input
          type="checkbox"
          aria-label={`Select ${job.filename}`}
          checked={isSelected}
          onChange={(event) => onSelect(job, event.currentTarget.checked)}
        />
      </td>
      <td>
        <div class="job-name">
          <a class="ellipsis" href={getJobLink(job.id)} title={job.filename}>
            {job.filename}
          </a>
          {job.draft && <span class="badge muted">draft</span>}
          {job.replay_of && <span class="badge muted">replay</span>}
        </div>
      </td>
      <td>
        <StatusBadge job={job} />
      </td>
      <td class="mono ellipsis" title={job.pipeline}>
        {job.pipeline || <span class="muted">none</span>}
      </td>
      <td>
        <Labels job={job} within={route.value.params} />
      </td>
      <td class="muted ellipsis">
        <Timestamp at={job.created_at} />
      </td>
      <td class="number muted">
        <Duration job={job} />
      </td>
      <td class="mono muted ellipsis">{job.version}</td>
      <td class="number">
        {isFinished(job) ? (
          <button class="quiet" aria-label={`Delete ${job.filename}`} onClick={() => onDelete(job)}>
            Delete
          </button>
        ) : (
          <button aria-label={`Cancel ${job.filename}`} onClick={() => onCancel(job)}>
            Cancel
          </button>
        )}
      </td>
    </tr>
  );
}

export function JobTable({ jobs, ...actions }: Actions & { jobs: JobSummary[] }) {
  return (
    <table class="table job-table" aria-label="Jobs">
      <thead>
        <tr>
          <th class="pick-column" aria-label="Select" />
          <th class="file-column">File</th>
          <th class="status-column">Status</th>
          <th>Pipeline</th>
          <th>Labels</th>
          <th class="created-column">Created</th>
          <th class="short-column number">Took</th>
          <th class="version-column">Version</th>
          <th class="short-column" aria-label="Actions" />
        </tr>
      </thead>
      <tbody onKeyDown={moveFocus}>
        {jobs.map((job) => (
          <Row key={job.id} job={job} {...actions} />
        ))}
      </tbody>
    </table>
  );
}
