"""`accforge-opt` and `mlir-opt` must produce identical output for the same input and flags."""

import subprocess

import pytest

from support.opt import OptResult, try_opt
from support.tools import find_llvm_tool

GOOD = "func.func @f() {\n  return\n}\n"
BAD = "func.func @g() -> i32 {\n\treturn %x : i32\n}\n"
EXPECTED = BAD.replace(": i32", ": i32 // expected-error {{undeclared}}")
TILED = """func.func @f(%n: index) {
  %c4 = arith.constant 4 : index
  acc.loop tile({%c4 : index}) control(%i : index) = (%c4 : index) to (%n : index) step (%c4 : index) {
    acc.yield
  } attributes {independent = [#acc.device_type<none>]}
  return
}
"""
TILE = ["--acc-loop-tiling", "-o", "/dev/null"]


def run_mlir_opt(source, *flags):
    content = source if isinstance(source, bytes) else source.encode()
    result = subprocess.run([find_llvm_tool("mlir-opt"), *flags], input=content, capture_output=True, check=False)
    return OptResult(result.returncode, result.stdout.decode(), result.stderr.decode())


@pytest.mark.parametrize(
    ("source", "flags"),
    [
        ("", []),
        (BAD, []),
        (GOOD, ["-", "-o", "-", "-mlir-print-op-generic"]),
        (GOOD, ["--mlir-print-debuginfo"]),
        (GOOD, ["--mlir-print-debuginfo", "--mlir-pretty-debuginfo"]),
        (GOOD, ["--mlir-print-debuginfo", "--mlir-print-local-scope"]),
        (b'// \xfe\nmodule attributes {a.b = "\xff"} {}', []),
        ('"a.b"() : () -> ()', ["--allow-unregistered-dialect"]),
        (f"{GOOD}// -----\n{BAD}  // -----  \n{GOOD}", ["--split-input-file"]),
        (f"{GOOD}// -----// a comment\n{GOOD}", ["--split-input-file", "--output-split-marker=// next"]),
        (f"{GOOD}//===\n{GOOD}", ["--split-input-file=//==="]),
        (f"{EXPECTED}// -----\n{GOOD}", ["--split-input-file", "--verify-diagnostics"]),
        (BAD, ["--verify-diagnostics"]),
        (BAD, ["--verify-diagnostics=only-expected"]),
        (GOOD, ["--acc-implicit-data", "--mlir-print-ir-before-all", "--mlir-print-ir-after=acc-implicit-data"]),
        (GOOD, ["--acc-implicit-data", "--mlir-print-ir-after-all", "--mlir-print-ir-after-change"]),
        (TILED, [*TILE, "--remarks-filter=(open)?acc.*"]),
        (TILED, [*TILE, "--remarks-filter=acc|x"]),
        (TILED, [*TILE, "--remarks-filter=[[:lower:]-]+", "--remarks-filter-passed=x", "--remark-policy=final"]),
        (TILED, [*TILE, "--remarks-filter-passed=.*tile", "--verify-diagnostics"]),
        (TILED, [*TILE, "--remarks-filter-missed=.*", "--remarks-filter-failed=.*", "--remarks-filter-analyse=.*"]),
    ],
)
def test_output_matches_mlir_opt(source, flags):
    assert try_opt(source, *flags) == run_mlir_opt(source, *flags)


def test_yaml_remarks_are_the_same(tmp_path):
    for name, tool in {"ours": try_opt, "theirs": run_mlir_opt}.items():
        flags = ["--remarks-filter=.*", "--remark-format=yaml", f"--remarks-output-file={tmp_path / name}"]
        assert tool(TILED, *TILE, *flags) == OptResult(0, "", "")
    assert "Tiling" in (tmp_path / "ours").read_text()
    assert (tmp_path / "ours").read_text() == (tmp_path / "theirs").read_text()
