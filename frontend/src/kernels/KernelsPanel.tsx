import { useState } from "preact/hooks";
import { downloadFile } from "../api/client";
import type { Job, Kernel } from "../api/types";
import { predatesLineMaps } from "../history/versions";
import { DEFAULT_TARGET, editRequest } from "../state/workspace";
import { formatBytes } from "../ui/format";
import { Empty } from "../ui/states";
import { showErrorToast } from "../ui/toast";
import { Extents } from "./Extents";
import { Manifest } from "./Manifest";
import "./kernels.css";

const ARTIFACTS = [
  { kind: "cuda", label: "CUDA", suffix: "cu" },
  { kind: "ptx", label: "PTX", suffix: "ptx" },
  { kind: "cubin", label: "cubin", suffix: "cubin" },
  { kind: "manifest", label: "manifest", suffix: "json" },
] as const;

function Downloads({ kernel }: { kernel: Kernel }) {
  const stem = `${kernel.name.replace(/[^\w-]+/g, "_").slice(0, 120)}.${kernel.target}`;
  return (
    <div class="downloads">
      {ARTIFACTS.map(({ kind, label, suffix }) => (
        <button
          key={kind}
          aria-label={`Download ${label}`}
          title={`Download ${stem}.${suffix}`}
          onClick={() => downloadFile(kernel.artifacts[kind] ?? "", `${stem}.${suffix}`).catch(showErrorToast)}
        >
          ↓ {label}
        </button>
      ))}
    </div>
  );
}

function Row({ kernel, selected, onSelect }: { kernel: Kernel; selected: boolean; onSelect: () => void }) {
  return (
    <tr class={selected ? "chosen" : undefined} onClick={onSelect}>
      <th scope="row">
        <button class="kernel-name mono" aria-current={selected}>
          {kernel.name}
        </button>
        <Downloads kernel={kernel} />
      </th>
      <td>{kernel.source_lang ?? <span class="muted">not stated</span>}</td>
      <td>{kernel.target}</td>
      <td>
        <Extents sizes={kernel.launch.grid} />
      </td>
      <td>
        <Extents sizes={kernel.launch.block} />
      </td>
      <td class="number">{kernel.registers}</td>
      <td class="number">{formatBytes(kernel.shared_bytes)}</td>
      <td class={kernel.spill_bytes ? "number warning" : "number"}>{formatBytes(kernel.spill_bytes)}</td>
    </tr>
  );
}

function NoKernels({ job }: { job: Job }) {
  if (job.status === "cancelled") return <Empty title="The job was cancelled">Replay it, or edit the input.</Empty>;
  if (job.status === "failed") {
    return <Empty title="The job failed before it made a kernel">Fix the errors listed under the editor.</Empty>;
  }
  return job.targets.length ? (
    <Empty title="The output holds no kernel">
      Kernels come from compute constructs, such as <code>acc.parallel</code>, and from <code>gpu.func</code>. The
      pipeline <code>acc-to-gpu</code> outlines them.
    </Empty>
  ) : (
    <Empty title="No target is chosen">
      <p>Kernels are compiled only for the targets that a job names.</p>
      <button class="primary" onClick={() => editRequest({ targets: [DEFAULT_TARGET] })}>
        Compile for {DEFAULT_TARGET}
      </button>
    </Empty>
  );
}

export function KernelsPanel({ job }: { job: Job }) {
  const [position, setPosition] = useState(0);
  const selected = job.kernels[position] ?? job.kernels[0];
  if (!selected) return <NoKernels job={job} />;
  const isDynamic = job.kernels.some(({ launch }) => [...launch.grid, ...launch.block].includes(null));
  return (
    <div class="scroll kernels">
      <table class="table kernel-table" aria-label="Kernels">
        <thead>
          <tr>
            <th>Kernel</th>
            <th>Language</th>
            <th>Target</th>
            <th title="Blocks: one for each gang">Grid</th>
            <th title="Threads: vector lanes × workers">Block</th>
            <th class="number" title="Of a thread">
              Registers
            </th>
            <th class="number" title="Static shared memory of a block">
              Shared
            </th>
            <th class="number" title="What a thread stores to spill registers">
              Spills
            </th>
          </tr>
        </thead>
        <tbody>
          {job.kernels.map((kernel, index) => (
            <Row key={index} kernel={kernel} selected={kernel === selected} onSelect={() => setPosition(index)} />
          ))}
        </tbody>
      </table>
      {isDynamic && (
        <p class="muted">
          {predatesLineMaps(job)
            ? "The version that made this job stored no launch shapes. Replay it to see them."
            : "A “?” is a size that only a run can tell. The timeline in Run shows it."}
        </p>
      )}
      <Manifest kernel={selected} />
    </div>
  );
}
