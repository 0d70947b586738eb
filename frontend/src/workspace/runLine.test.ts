import { expect, test } from "vitest";
import { readRunLine, parseRunCommand } from "./runLine";

const parseSource = (source: string) => readRunLine(parseRunCommand(source), ["cse", "tile"]);

test("flags become passes and options, over continued lines and up to the pipe", () => {
  const { pipeline, options, ignoredFlags } = parseSource(
    '// RUN: mlir-opt %s -tile="size=4 deep=true" \\\n// RUN:  --cse -split-input-file -other 2>&1 | FileCheck -v %s\n',
  );
  expect(pipeline).toBe("tile{size=4 deep=true}, cse");
  expect(options).toMatchObject({ split_input_file: true, print_generic: false });
  expect(ignoredFlags).toEqual(["-other"]);
});

test("a pipeline is taken as written", () => {
  expect(parseSource("// RUN: not accforge opt --pass-pipeline='any(cse, x{a=b|c})' %s").pipeline).toBe(
    "any(cse, x{a=b|c})",
  );
  expect(parseSource('// RUN: fir-opt --pass-pipeline "any(cse)" %s').pipeline).toBe("any(cse)");
});

test("other tools and plain modules have no command", () => {
  expect(parseRunCommand("// RUN: bbc %s -o - | fir-opt -cse")).toEqual([]);
  expect(parseRunCommand("module {}")).toEqual([]);
});
