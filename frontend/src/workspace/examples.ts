import listed from "../../../examples/playground.json";
import type { JobRequest } from "../api/types";
import { loadRequest } from "../state/workspace";

export interface Example extends Pick<JobRequest, "pipeline" | "targets" | "options" | "run"> {
  title: string;
  summary: string;
  file: string;
  files: string[];
}

export const EXAMPLES = listed as Example[];

const TEXTS = import.meta.glob<string>("../../../examples/*.{mlir,f90}", {
  query: "?raw",
  import: "default",
  eager: true,
});
const getExampleText = (name: string) => TEXTS[`../../../examples/${name}`] ?? "";

export function openExample({ file, files, pipeline, targets, options, run }: Example): void {
  const attached = Object.fromEntries(files.map((name) => [name, getExampleText(name)]));
  loadRequest(
    { source: getExampleText(file), filename: file, files: attached, pipeline, targets, options },
    structuredClone(run),
  );
}
