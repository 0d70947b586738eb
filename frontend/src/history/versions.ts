import type { JobSummary } from "../api/types";

/**
 * Whether the job lacks line maps, launch shapes and the printed form of its input.
 * The versions that store them are those that name their build, as in 0.1.0+3fa9c1d2.
 */
export const predatesLineMaps = ({ version }: JobSummary): boolean => !version.includes("+");
