import { useEffect, useLayoutEffect } from "preact/hooks";
import type { JobRequest } from "../api/types";
import { JobHeader } from "../history/JobHeader";
import { readUserItem } from "../state/session";
import { closeJob, hasDraft, loadRequest, linkedJob, openJob, displayed, suggestedRun } from "../state/workspace";
import { Split } from "../ui/Split";
import { showErrorToast } from "../ui/toast";
import { DiagnosticList } from "./DiagnosticList";
import { EXAMPLES, openExample } from "./examples";
import { openFiles } from "./openFiles";
import { Results, sourcesHidden } from "./Results";
import { onShortcut } from "./shortcuts";
import { Sources } from "./Sources";
import { StatusBar } from "./StatusBar";
import { Toolbar } from "./Toolbar";
import { useDrop } from "./useDrop";
import "./workspace.css";

const openDropped = (files: File[]) => void openFiles(files).catch(showErrorToast);

function resumeDraft(): void {
  const draft = readUserItem<JobRequest>("draft");
  if (typeof draft?.source === "string") loadRequest({ ...draft, run: null }, suggestedRun.peek());
  else if (EXAMPLES[0]) openExample(EXAMPLES[0]);
}

/** The job with the given id, or without one the user's draft. */
export function Workspace({ jobId }: { jobId?: string }) {
  useLayoutEffect(() => {
    if (jobId === undefined && !hasDraft()) resumeDraft();
    if (jobId !== undefined && (hasDraft() || displayed.peek()?.job.id !== jobId)) openJob(jobId);
  }, [jobId]);
  useEffect(() => {
    addEventListener("keydown", onShortcut);
    return () => removeEventListener("keydown", onShortcut);
  }, []);
  useEffect(() => closeJob, []);
  const dropping = useDrop(openDropped);
  const job = displayed.value?.job;
  const linked = [job, linkedJob.value].find((candidate) => candidate?.id === jobId);
  return (
    <>
      <Toolbar />
      <Split name="input" percent={39}>
        {!sourcesHidden.value && (
          <>
            <Sources />
            {job && <DiagnosticList job={job} />}
          </>
        )}
        <Results />
      </Split>
      {linked && <JobHeader job={linked} />}
      <StatusBar />
      {dropping && <div class="drop-zone">Drop an MLIR file, with its Fortran if it has any</div>}
    </>
  );
}
