import { getJson } from "../api/client";
import type { Kernel } from "../api/types";
import { useLoad } from "../api/useLoad";
import { formatBytes } from "../ui/format";
import { Loaded } from "../ui/states";
import { SourceLine } from "./SourceLine";

/** The part of the manifest that the page shows. As an artifact, it is not in the API's schema. */
interface KernelManifest {
  symbol: string;
  parameters: { type: string; offset: number; size: number }[];
  launch: { max_threads_per_block: number };
  dynamic_shared_bytes: number | null;
  position?: { file: string; line: number } | null;
}

function Parameters({ parameters }: Pick<KernelManifest, "parameters">) {
  if (!parameters.length) return <p class="muted">It takes no parameters.</p>;
  return (
    <table class="table" aria-label="Parameters">
      <thead>
        <tr>
          <th>Parameter</th>
          <th>Type</th>
          <th class="number">Offset</th>
          <th class="number">Bytes</th>
        </tr>
      </thead>
      <tbody>
        {parameters.map(({ type, offset, size }, index) => (
          <tr key={index}>
            <td class="muted">{index}</td>
            <td class="mono">{type}</td>
            <td class="number">{offset}</td>
            <td class="number">{size}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** The kernel's launch parameters. */
export function Manifest({ kernel }: { kernel: Kernel }) {
  const path = kernel.artifacts.manifest ?? "";
  const load = useLoad((signal) => getJson<KernelManifest>(path, signal), [path]);
  return (
    <section class="manifest" aria-label="Manifest">
      <h2>
        How to launch <code>{kernel.name}</code> on {kernel.target}
      </h2>
      <Loaded load={load} subject="the manifest">
        {({ symbol, position, launch, dynamic_shared_bytes: shared, parameters }) => (
          <>
            <dl>
              <dt>Symbol</dt>
              <dd class="mono">{symbol}</dd>
              <dt>Source</dt>
              <dd>
                <SourceLine {...position} />
              </dd>
              <dt>Compiler</dt>
              <dd>{kernel.compiler}</dd>
              <dt>Threads in a block</dt>
              <dd>at most {launch.max_threads_per_block}</dd>
              <dt>Dynamic shared memory</dt>
              <dd>{shared === null ? "set at launch" : formatBytes(shared)}</dd>
            </dl>
            <Parameters parameters={parameters} />
          </>
        )}
      </Loaded>
    </section>
  );
}
