/** Compares the results of two jobs, except their IR and their timings, which always differ. */

import type { Job } from "../api/types";

const MAX_LENGTH = 400;

export interface ResultDifference {
  name: string;
  before?: string;
  after?: string;
}

function summarizeJob(job: Job): Map<string, string> {
  const properties = new Map([["Status", job.failure ? `${job.status} (${job.failure})` : job.status]]);
  const messages = job.diagnostics.filter(({ severity }) => severity === "error" || severity === "warning");
  const described = messages.map(
    ({ line, severity, message }) => `${line ? `line ${line}: ` : ""}${severity}: ${message}`,
  );
  if (described.length) properties.set("Diagnostics", described.join("\n"));
  for (const { name, target, registers, shared_bytes, spill_bytes } of job.kernels) {
    properties.set(`${name} (${target})`, `${registers} registers, ${shared_bytes} B shared, ${spill_bytes} B spilled`);
  }
  if (job.run) {
    properties.set("Results", JSON.stringify(job.run.results));
    properties.set("Arguments after the run", JSON.stringify(job.run.args));
    properties.set("Printed", job.run.stdout);
  }
  return properties;
}

export function findResultDifferences(beforeJob: Job, afterJob: Job): ResultDifference[] {
  const [before, after] = [summarizeJob(beforeJob), summarizeJob(afterJob)];
  return [...new Set([...before.keys(), ...after.keys()])]
    .filter((name) => before.get(name) !== after.get(name))
    .map((name) => ({
      name,
      before: excerptDifference(before.get(name), after.get(name)),
      after: excerptDifference(after.get(name), before.get(name)),
    }));
}

/** Truncates `text` to the range in which it first differs from `other`. */
function excerptDifference(text: string | undefined, other = ""): string | undefined {
  if (text === undefined || text.length <= MAX_LENGTH) return text;
  let commonLength = 0;
  while (commonLength < text.length && text[commonLength] === other[commonLength]) commonLength++;
  const from = Math.max(0, commonLength - MAX_LENGTH / 4);
  return `${from ? "…" : ""}${text.slice(from, from + MAX_LENGTH)}${from + MAX_LENGTH < text.length ? "…" : ""}`;
}
