/** Parses the opt tool's arguments in the first RUN line of a lit test. */
import type { JobOptions } from "../api/types";

const SWITCHES = new Map<string, keyof JobOptions>([
  ["split-input-file", "split_input_file"],
  ["allow-unregistered-dialect", "allow_unregistered_dialect"],
  ["mlir-print-debuginfo", "print_debuginfo"],
  ["mlir-pretty-debuginfo", "pretty_debuginfo"],
  ["mlir-print-local-scope", "local_scope"],
  ["mlir-print-op-generic", "print_generic"],
]);
const WORD = /\||(?:"[^"]*"|'[^']*'|[^\s"'|])+/g;

export interface RunLine {
  pipeline: string;
  options: JobOptions;
  /** Flags that are neither a pass nor an option of a job. */
  ignoredFlags: string[];
}

/** The unquoted arguments of the first command. Empty unless it runs an opt tool. */
export function parseRunCommand(source: string): string[] {
  const text = /^\s*\/\/ *RUN:((?:.*\\\r?\n\s*\/\/ *RUN:)*.*)/m.exec(source.slice(0, 10_000))?.[1] ?? "";
  const argv = [...(text.replace(/\\\r?\n\s*\/\/ *RUN:/g, " ").match(WORD) ?? []), "|"];
  const command = argv.slice(0, argv.indexOf("|")).map((word) => word.replace(/(["'])(.*?)\1/g, "$2"));
  return command.slice(0, 3).some((word) => /\bopt$/.test(word)) ? command : [];
}

export function readRunLine(command: string[], passNames: string[]): RunLine {
  const passes: string[] = [];
  const ignoredFlags: string[] = [];
  const options = Object.fromEntries([...SWITCHES.values()].map((name) => [name, false]));
  command.forEach((word, index) => {
    const [, name, value] = /^--?([\w-]+)(?:=(.*))?$/.exec(word) ?? [];
    if (name === undefined) return;
    const option = SWITCHES.get(name);
    if (option) options[option] = value !== "false" && value !== "0";
    else if (name === "pass-pipeline") passes.push(value ?? command[index + 1] ?? "");
    else if (passNames.includes(name)) passes.push(value ? `${name}{${value}}` : name);
    else ignoredFlags.push(word);
  });
  return { pipeline: passes.join(", "), options, ignoredFlags };
}
