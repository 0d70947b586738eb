import { describe, expect, it } from "vitest";

import { diffModules, type Span } from ".";
import { splitLines } from "./scan";

const joinLines = (...lines: string[]) => lines.join("\n");
const wrapInFunction = (...body: string[]) => joinLines("func.func @f(%arg0: i32, %arg1: i32) {", ...body, "}");

/** The rows that differ, with marked words in «». */
function getChanges(before: string, after: string, showRenames = false): string[] {
  const [left, right] = [splitLines(before), splitLines(after)];
  const markSpans = (line = "", spans: Span[] = []) =>
    spans.reduceRight((rest, [from, to]) => `${rest.slice(0, from)}«${rest.slice(from, to)}»${rest.slice(to)}`, line);
  return diffModules({ before, after, showRenames }).flatMap((row) => {
    if (row.kind === "same") return [];
    const old = row.left ? [`- ${markSpans(left[row.left - 1], row.marks?.[0]).trim()}`] : [];
    return row.right ? [...old, `+ ${markSpans(right[row.right - 1], row.marks?.[1]).trim()}`] : old;
  });
}

describe("what is ignored", () => {
  it("renumbering after an inserted op of the same shape", () => {
    const before = wrapInFunction("%0 = add %arg0, %arg1", "%1 = add %0, %0", "return %1");
    const after = wrapInFunction("%0 = add %arg1, %arg1", "%1 = add %arg0, %arg1", "%2 = add %1, %1", "return %2");
    expect(getChanges(before, after)).toEqual(["+ %0 = add %arg1, %arg1"]);
  });

  it("block labels, block arguments and the comments on predecessors", () => {
    const buildBlocks = (a: string, b: string, x: string) =>
      wrapInFunction(`br ${a}(%arg0 : i32)`, `${a}(${x}: i32):`, `br ${b}`, `${b}:  // pred: ${a}`, `return ${x}`);
    expect(getChanges(buildBlocks("^bb1", "^bb2", "%0"), buildBlocks("^bb2", "^bb7", "%4"))).toEqual([]);
  });

  it("aliases, also nested ones and those defined after their use", () => {
    const buildModule = (a: string, b: string) =>
      joinLines(`op loc(${b})`, `${a} = loc("f":1:1)`, `${b} = loc("x"(${a}))`);
    expect(getChanges(buildModule("#loc", "#loc1"), buildModule("#loc4", "#loc"))).toEqual([]);
  });

  it("arguments of regions, in each syntax variant", () => {
    const buildLoops = (i: string, j: string, k: string) =>
      wrapInFunction(
        `scf.for ${i} = %arg0 to %arg1 {`,
        `scf.parallel (${j}) = (${i}) to (%arg1) {`,
        `acc.loop control(${k} : i32) = (${j} : i32) {`,
        `use ${i}, ${j}, ${k}`,
        "}",
        "}",
        "}",
      );
    expect(getChanges(buildLoops("%arg2", "%arg3", "%arg4"), buildLoops("%arg3", "%arg4", "%arg5"))).toEqual([]);
  });

  it("the indentation of ops that got a region around them", () => {
    const after = wrapInFunction("acc.data {", "  use %arg0", "}");
    expect(getChanges(wrapInFunction("use %arg0"), after)).toEqual(["+ acc.data {", "+ }"]);
  });

  it("the users of a definition that moved or was edited", () => {
    const before = wrapInFunction("a", "b", "%c = const 1", "%d = const 2", "use %c, %d");
    const after = wrapInFunction("%x = const 1", "a", "b", "%y = const 3", "use %x, %y");
    expect(getChanges(before, after)).toEqual([
      "+ %x = const 1",
      "- %c = const 1",
      "- %d = const «2»",
      "+ %y = const «3»",
    ]);
  });

  it("the users of arguments whose index a new argument shifted", () => {
    const before = joinLines("func.func @f(%arg0: i32, %arg1: f32) {", "use %arg0, %arg1", "}");
    const after = joinLines("func.func @f(%arg0: i1, %arg1: i32, %arg2: f32) {", "use %arg1, %arg2", "}");
    expect(getChanges(before, after).filter((line) => line.includes("use"))).toEqual([]);
  });

  it("the duplicate of an added constant", () => {
    const before = wrapInFunction("%c1 = const 1", "old %c1");
    const after = wrapInFunction("%c1 = const 1", "%c1_0 = const 1", "new %c1", "old %c1_0");
    expect(getChanges(before, after)).toEqual(["+ %c1 = const 1", "+ new %c1"]);
  });

  it("a long range that a short one moved past, though its lines occur twice", () => {
    const repeatedLines = ["a", "b", "c"];
    const before = wrapInFunction("moved", ...repeatedLines, "middle", ...repeatedLines);
    expect(getChanges(before, wrapInFunction(...repeatedLines, "moved", "middle", ...repeatedLines))).toEqual([
      "- moved",
      "+ moved",
    ]);
  });

  it("nothing, on request", () => {
    expect(getChanges("%0 = a", "%1 = a", true)).toEqual(["- «%0» = a", "+ «%1» = a"]);
  });
});

describe("what is shown", () => {
  it("an operand that became another value, and not the lines that follow from it", () => {
    const buildBody = (operand: string) => wrapInFunction(`%0 = sub %arg0, ${operand}`, "%1 = neg %0", "return %1");
    expect(getChanges(buildBody("%arg1"), buildBody("%arg0"))).toEqual([
      "- %0 = sub %arg0, «%arg1»",
      "+ %0 = sub %arg0, «%arg0»",
    ]);
  });

  it("a line that reads the same but uses another value", () => {
    const before = wrapInFunction("%0 = load %arg0", "return %0");
    const after = wrapInFunction("%0 = copyin %arg1", "%1 = load %arg0", "return %0");
    expect(getChanges(before, after)).toEqual(["+ %0 = copyin %arg1", "- return «%0»", "+ return «%0»"]);
  });

  it("a switch between two values with equal definitions", () => {
    const buildBody = (used: string) => wrapInFunction("%0 = alloc", "%1 = alloc", `free ${used}`);
    expect(getChanges(buildBody("%0"), buildBody("%1"))).toEqual(["- free «%0»", "+ free «%1»"]);
  });

  it.each([
    ["another result of one op", "%0:2 = pair\nuse %0#X", "0", "1"],
    ["another successor", "br ^bbX\n^bb1:\na\n^bb2:\nb", "1", "2"],
    ["a string that looks like a name", 'op {name = "%X {"}', "0", "1"],
    ["another symbol", "call @fX()", "0", "1"],
    ["another attribute of a dialect", "op #acc.kind<X>", "a", "b"],
    ["a value that nothing defines", "use %X", "0", "1"],
  ])("%s", (_, template, old, current) => {
    expect(getChanges(template.replace("X", old), template.replace("X", current))).toHaveLength(2);
  });

  it("the use of an alias whose definition changed", () => {
    const buildModule = (map: string) => joinLines(`#map = affine_map<${map}>`, "apply #map");
    expect(getChanges(buildModule("a"), buildModule("b"))).toContain("+ apply «#map»");
  });

  it("a change in one of two functions that use the same names", () => {
    const buildTwoFunctions = (used: string) =>
      joinLines(wrapInFunction("use %arg0"), wrapInFunction(`use ${used}`).replace("@f", "@g"));
    const rows = diffModules({ before: buildTwoFunctions("%arg0"), after: buildTwoFunctions("%arg1") });
    expect(rows.filter((row) => row.kind !== "same")).toMatchObject([{ left: 5, right: 5 }]);
  });
});

describe("generated modules", () => {
  interface Op {
    name: string;
    operands: Op[];
  }

  function createGenerator(seed: number) {
    return (below: number) => (seed = (seed * 48271) % 2147483647) % below;
  }

  function generateProgram(size: number, random: (below: number) => number): Op[] {
    const ops: Op[] = [{ name: "first", operands: [] }];
    const pickRecentValue = () => ops.slice(-1 - random(8)).slice(0, 1);
    while (ops.length < size)
      ops.push({ name: `op${String(random(3))}`, operands: [...pickRecentValue(), ...pickRecentValue()] });
    return ops;
  }

  function printProgram(ops: Op[]): string {
    const names = new Map(ops.map((op, index) => [op, `%${String(index)}`]));
    const getName = (op: Op) => names.get(op) ?? "";
    return ops.map((op) => `${getName(op)} = ${op.name} ${op.operands.map(getName).join(", ")}`).join("\n");
  }

  it.each([1, 2, 3, 4, 5, 6, 7, 8])("shows just the inserted op and the rewired one (seed %i)", (seed) => {
    const random = createGenerator(seed);
    const ops = generateProgram(400, random);
    const before = printProgram(ops);
    const [inserted, rewired] = [20 + random(150), 200 + random(150)];
    ops.splice(inserted, 0, { name: "op0", operands: [...ops.slice(0, 1), ...ops.slice(9, 10)] });
    ops[rewired]?.operands.splice(0, 1, ...ops.slice(0, 1));
    const differing = diffModules({ before, after: printProgram(ops) }).filter((row) => row.kind !== "same");
    expect(differing).toMatchObject([
      { kind: "added", right: inserted + 1 },
      { kind: "changed", right: rewired + 1 },
    ]);
  });

  it("lists each line once and in order, for unrelated modules", () => {
    const rows = diffModules({
      before: printProgram(generateProgram(3000, createGenerator(1))),
      after: printProgram(generateProgram(2500, createGenerator(2))),
    });
    const createRange = (length: number) => Array.from({ length }, (_, index) => index + 1);
    expect(rows.map((row) => row.left).filter(Boolean)).toEqual(createRange(3000));
    expect(rows.map((row) => row.right).filter(Boolean)).toEqual(createRange(2500));
  });

  it("accepts text that is not MLIR", () => {
    expect(getChanges("", "")).toEqual([]);
    expect(getChanges("", '}} "%')).toEqual(['+ }} "%']);
    expect(getChanges("#a = #a", "#a = #a")).toEqual([]);
  });
});
