import subprocess
import sys
from pathlib import Path

import pytest

from support.opt import get_opt_error, run_opt, try_opt

SERIAL = "func.func @f() {\n  acc.serial { acc.yield }\n  return\n}\n"
UNDEFINED = "func.func @f() -> i32 {{\n  {above}\n  return %x : i32 {beside}\n  {below}\n}}\n"


@pytest.mark.parametrize(
    "flags",
    [
        ["-acc-legalize-serial"],
        ["--acc-legalize-serial", "-"],
        ["--pass-pipeline=builtin.module(func.func(acc-legalize-serial))"],
        ["-pass-pipeline", "acc-legalize-serial"],
    ],
)
def test_pass_accepts_every_mlir_opt_flag_form(flags):
    assert "acc.parallel" in run_opt(SERIAL, *flags)


def test_reads_input_file_and_writes_output_file(tmp_path):
    source, output = tmp_path / "in.mlir", tmp_path / "out.mlir"
    source.write_text(SERIAL)
    assert run_opt("", str(source), "-o", str(output)) == ""
    assert output.read_text() == run_opt(SERIAL)


def test_failure_preserves_output_file(tmp_path):
    output = tmp_path / "out.mlir"
    output.write_text("kept")
    assert "<stdin>:1:1: error:" in get_opt_error("wrong", "-o", str(output))
    assert output.read_text() == "kept"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--split-input-files"], "did you mean 'split-input-file'?"),
        (["--acc-implict-data"], "did you mean 'acc-implicit-data'?"),
        (["--acc-loop-tiling=size=2"], "has no option 'size'"),
        (["--acc-legalize-serial", "--pass-pipeline="], "cannot be used with"),
        (["-o"], "needs a value"),
        (["a", "b"], "one input file"),
        (["no-such-file"], "cannot open input file 'no-such-file'"),
        (["--mlir-print-ir-after=acc-legalise-serial"], "did you mean 'acc-legalize-serial'?"),
        (["--remark-format=bitstream"], "not one of"),
        (["--server="], "does not start with http://"),
        (["--syntax=new"], "not one of"),
        (["--remarks-filter=("], "not a regular expression"),
    ],
)
def test_bad_flags_are_explained(flags, message):
    assert message in get_opt_error(SERIAL, *flags)


@pytest.mark.parametrize(
    "comments",
    [
        {"beside": "// expected-error {{undeclared}}"},
        {"above": "// expected-error@+1 {{undeclared}}"},
        {"above": "// expected-error @below {{undeclared}}"},
        {"below": "// expected-error@above {{undeclared}}"},
        {"below": "// expected-error-re@-1 {{use of {{.*}} value}}"},
        {"beside": "// expected-error-re {{undeclared {{[[:upper:]]+}} value}}"},
    ],
)
def test_expected_diagnostics_pass(comments):
    source = UNDEFINED.format(**{"above": "", "beside": "", "below": ""} | comments)
    assert try_opt(source, "--verify-diagnostics").status == 0


def test_wrong_expected_diagnostic_reports_unexpected_and_missing():
    errors = get_opt_error(
        UNDEFINED.format(above="// expected-error {{undeclared}}", beside="", below=""), "-verify-diagnostics"
    )
    assert "<stdin>:3:10: error: unexpected error: use of undeclared" in errors
    assert '<stdin>:2:6: error: expected error "undeclared" was not produced' in errors


def test_ir_dumps_and_timing_go_to_standard_error():
    flags = ["--acc-legalize-serial", "--acc-legalize-serial", "--mlir-print-ir-after-all"]
    result = try_opt(SERIAL, *flags, "--mlir-timing")
    assert result.stderr.count("IR Dump After ACCLegalizeSerial (acc-legalize-serial)") == 2
    assert "Total Execution Time" in result.stderr
    assert "IR Dump" not in result.stdout
    assert try_opt(SERIAL, *flags, "--mlir-print-ir-after-change").stderr.count("IR Dump") == 1


def test_the_installed_command_reads_standard_input():
    command = Path(sys.executable).with_name("accforge-opt")
    result = subprocess.run(
        [command, "--acc-legalize-serial"], input=SERIAL, capture_output=True, text=True, check=True
    )
    assert "acc.parallel" in result.stdout


def test_the_ir_before_a_failing_pass_is_dumped():
    source = "func.func @f(%a: memref<f32>) {\n  acc.serial { memref.load %a[] : memref<f32> acc.yield }\n  return\n}"
    flags = ["--acc-legalize-serial", "--offload-target-verifier", "--mlir-print-ir-before=offload-target-verifier"]
    header, dump = get_opt_error(source, *flags).split("\n", 1)
    assert header == "// -----// IR Dump Before OffloadTargetVerifier (offload-target-verifier) //----- //"
    assert "acc.parallel num_gangs" in dump


def test_dumps_can_be_read_back_as_a_split_file():
    dumps = try_opt(SERIAL, "--acc-legalize-serial", "--mlir-print-ir-before-all", "--mlir-print-ir-after-all").stderr
    _, before, after = run_opt(dumps, "--split-input-file").split("// -----\n")
    assert (before, after) == (run_opt(SERIAL), run_opt(SERIAL, "--acc-legalize-serial"))


@pytest.mark.parametrize("line", ["// ----", "// ------", "// ----- next"])
def test_a_near_miss_of_the_split_marker_gets_a_warning(line):
    result = try_opt(f"{SERIAL}{line}\n", "--split-input-file")
    assert (result.status, result.stdout) == (0, run_opt(SERIAL))
    assert result.stderr.startswith("<stdin>:5:1: warning: near miss with file split marker")


def test_a_bom_and_crlf_change_nothing():
    source = SERIAL + "// -----\n" + UNDEFINED.format(above="", beside="// expected-error {{undeclared}}", below="")
    for flags in (["--split-input-file", "--mlir-print-debuginfo"], ["--split-input-file", "--verify-diagnostics"]):
        assert try_opt("\ufeff" + source.replace("\n", "\r\n"), *flags) == try_opt(source, *flags)


def test_bytecode_error_has_hint_and_no_excerpt():
    assert get_opt_error(b"ML\xefR\x0d\x00") == (
        "<stdin>:1:1: error: this is MLIR bytecode; `mlir-opt FILE` converts it to text\n"
    )


def test_a_location_in_another_file_shows_that_files_line(tmp_path):
    fortran = tmp_path / "a.f90"
    fortran.write_text("subroutine f\n  call g\n")
    errors = get_opt_error(f'func.func @f() {{\n  call @g() : () -> () loc("{fortran}":2:3)\n  return\n}}')
    assert errors.endswith("\n  call g\n  ^\n")


def test_a_plain_remark_is_shown_without_a_filter():
    assert try_opt(SERIAL, "--offload-target-verifier=soft-check").stderr.startswith("<stdin>:2:3: remark: offload")
