import type { components } from "./schema";

export type Schemas = components["schemas"];
export type Job = Schemas["Job"];
export type JobSummary = Schemas["JobSummary"];
export type JobPage = Schemas["JobPage"];
export type JobRequest = Schemas["JobRequest"];
export type JobOptions = Schemas["JobOptions"];
export type Kernel = Schemas["Kernel"];
export type LineMap = Schemas["LineMap"];
export type Message = Schemas["Message"];
export type PassInfo = Schemas["PassInfo"];
export type Step = Schemas["Step"];
