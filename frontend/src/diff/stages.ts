/** The IR of a job at one point of its pipeline. */

import { getText, getJobPath } from "../api/client";
import type { Job } from "../api/types";
import { loadOrigins } from "../editor/JobText";
import { predatesLineMaps } from "../history/versions";
import type { Origins } from "../state/follow";
import { splitLines } from "./engine/scan";

export interface Stage {
  /** Identifies the stage within its job, in a URL. */
  id: string;
  label: string;
  path: string;
  /** Only this part of a split input. */
  part?: number;
}

export interface StageText {
  text: string;
  lines: string[];
  origins: Origins;
  /** The input has no printed form: it does not parse, or an older version ran the job. */
  isRawSource: boolean;
}

const SEPARATOR = "// -----";

export function getInputStage(job: Job, part?: number): Stage {
  const stage = { id: "input", label: "Input", path: `${getJobPath(job.id)}/parsed` };
  return job.options.split_input_file ? { ...stage, part } : stage;
}

export function getStepStage(job: Job, index: number): Stage {
  const label = `${index + 1}. ${job.steps[index]?.pass}`;
  return { id: String(index + 1), label, path: `${getJobPath(job.id)}/steps/${index}` };
}

/** The input of step `index`: the output of the previous step, or its part of the job's input. */
export function getPreviousStage(job: Job, index: number): Stage {
  const part = job.steps[index]?.part;
  return job.steps[index - 1]?.part === part ? getStepStage(job, index - 1) : getInputStage(job, part);
}

export function listStages(job: Job): Stage[] {
  const stages = [getInputStage(job), ...job.steps.map((_, index) => getStepStage(job, index))];
  return job.output === null
    ? stages
    : [...stages, { id: "output", label: "Output", path: `${getJobPath(job.id)}/output` }];
}

// An LRU cache, since consecutive diffs share a stage. A finished job is immutable.
const stageCache = new Map<string, StageText>();
const STAGE_CACHE_SIZE = 6;

export async function loadStage(job: Job, stage: Stage, signal: AbortSignal): Promise<StageText> {
  const key = `${stage.path} ${stage.part}`;
  const loaded = stageCache.get(key) ?? (await fetchStage(job, stage, signal));
  stageCache.delete(key);
  stageCache.set(key, loaded);
  for (const old of [...stageCache.keys()].slice(0, -STAGE_CACHE_SIZE)) stageCache.delete(old);
  return loaded;
}

async function fetchStage(job: Job, { id, path, part }: Stage, signal: AbortSignal): Promise<StageText> {
  const wasParsed = job.output !== null || job.steps.length > 0 || Boolean(job.failed_step);
  const isRawSource = id === "input" && (!wasParsed || predatesLineMaps(job));
  const from = isRawSource ? `${getJobPath(job.id)}/source` : path;
  const pendingText = id === "output" ? (job.output ?? "") : getText(from, signal);
  const [text, origins] = await Promise.all([pendingText, loadOrigins(from, signal)]);
  const stageText = { text, lines: splitLines(text), origins, isRawSource };
  return part === undefined ? stageText : extractPart(stageText, part);
}

function extractPart(stageText: StageText, part: number): StageText {
  const separators = stageText.lines.flatMap((line, index) => (line.trim() === SEPARATOR ? [index] : []));
  let from = (separators[part - 1] ?? -1) + 1;
  while (stageText.lines[from] === "") from++;
  const text = stageText.lines.slice(from, separators[part]).join("\n");
  const lines = splitLines(text);
  const partOrigins = [...stageText.origins].filter(([line]) => line > from && line <= from + lines.length);
  return { ...stageText, text, lines, origins: new Map(partOrigins.map(([line, origins]) => [line - from, origins])) };
}
