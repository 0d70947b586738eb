import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { ApiError, getJobPath, deleteResource } from "../api/client";
import type { JobSummary } from "../api/types";
import { formatCount } from "../ui/format";
import { showToast } from "../ui/toast";

interface Props {
  jobs: JobSummary[];
  onDeleted: (ids: string[]) => void;
  onClose: () => void;
}

async function deleteJob(id: string): Promise<void> {
  try {
    await deleteResource(getJobPath(id));
  } catch (error) {
    const isAlreadyDeleted = error instanceof ApiError && error.status === 404;
    if (!isAlreadyDeleted) throw error;
  }
}

export function DeleteDialog({ jobs, onDeleted, onClose }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const [busy, setBusy] = useState(false);
  const [problem, setProblem] = useState("");
  useLayoutEffect(() => dialog.current?.showModal(), []);

  async function confirmDeletion() {
    const deleted: string[] = [];
    setBusy(true);
    try {
      for (const { id } of jobs) {
        await deleteJob(id);
        deleted.push(id);
      }
      showToast(`Deleted ${formatCount(deleted.length, "job")}`);
      dialog.current?.close();
    } catch (error) {
      setProblem((error as Error).message);
    }
    setBusy(false);
    if (deleted.length) onDeleted(deleted);
  }

  return (
    <dialog ref={dialog} class="delete-dialog" aria-labelledby="delete-title" onClose={onClose}>
      <h2 id="delete-title">Delete {jobs.length === 1 ? jobs[0]?.filename : formatCount(jobs.length, "job")}?</h2>
      <p class="muted">The input, the results and the permanent link go with it. This cannot be undone.</p>
      {problem && (
        <p class="error" role="alert">
          {problem}
        </p>
      )}
      <footer>
        <button onClick={() => dialog.current?.close()}>Keep</button>
        <button class="primary" disabled={busy} onClick={confirmDeletion}>
          Delete
        </button>
      </footer>
    </dialog>
  );
}
