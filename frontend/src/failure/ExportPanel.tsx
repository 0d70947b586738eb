import { useState } from "preact/hooks";
import type { Job } from "../api/types";
import { type ExportKind, EXPORTS, ExportText } from "./ExportText";

export function ExportPanel({ job }: { job: Job }) {
  const [selectedKind, setSelectedKind] = useState<ExportKind>("curl");
  const kinds: ExportKind[] = job.failed_step ? ["curl", "filecheck", "reproducer"] : ["curl", "filecheck"];
  const kind = kinds.includes(selectedKind) ? selectedKind : "curl";
  return (
    <div class="panel">
      <div class="bar" role="group" aria-label="Export as">
        {kinds.map((option) => (
          <button key={option} class="quiet" aria-pressed={option === kind} onClick={() => setSelectedKind(option)}>
            {EXPORTS[option].name}
          </button>
        ))}
      </div>
      <ExportText key={kind} job={job} kind={kind} />
    </div>
  );
}
