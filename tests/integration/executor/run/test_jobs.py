"""Runs as jobs: comparison, faults on a real server, and the command."""

import json
import subprocess

import numpy as np
import pytest

from accforge.device.execution.gpus import find_gpus
from accforge.executor.run.comparison import compare_runs
from support.run import run_expecting_failure, run_program
from support.server import ACCFORGE, Server

M = "memref<?xf32>"
DOUBLE = f"""func.func @f(%a: {M}, %copies_back: i1) {{
  %c0 = arith.constant 0 : index  %c1 = arith.constant 1 : index  %n = memref.dim %a, %c0 : {M}
  %keeps = arith.constant true  %stays = arith.xori %copies_back, %keeps : i1
  %d = acc.copyin varPtr(%a : {M}) -> {M}
  acc.enter_data if(%stays) dataOperands(%d : {M})
  acc.parallel {{
    acc.loop gang vector control(%i : index) = (%c0 : index) to (%n : index) step (%c1 : index) {{
      %x = memref.load %a[%i] : {M}  %y = arith.addf %x, %x : f32
      memref.store %y, %a[%i] : {M}
      acc.yield
    }} attributes {{independent = [#acc.device_type<none>]}}
    acc.yield
  }}
  return
}}"""


def test_compare_finds_a_missing_copyout():
    assert run_program(DOUBLE, "f", [[0, 3], True], compare=True).comparison.equal
    comparison = run_program(DOUBLE, "f", [[0, 3], False], compare=True).comparison
    assert not comparison.equal
    expected = {"argument": 0, "name": "a", "index": [1], "parallel": 3, "sequential": 6, "unchanged": True}
    assert comparison.first_difference.model_dump(exclude_none=True) == expected


@pytest.mark.parametrize(
    ("dtype", "ours", "theirs", "equal"),
    [
        ("f4", 1.0001, 1, True),
        ("f4", 1.001, 1, False),
        ("f8", 1.0000001, 1, False),
        ("f8", [1e-17, 1], [0, 1], True),
        ("f8", np.nan, np.nan, True),
        ("f8", np.nan, 1, False),
        ("i8", 2**60 + 1, 2**60, False),
        ("i4", [1], [1, 1], False),
    ],
)
def test_compare_applies_dtype_tolerance(dtype, ours, theirs, equal):
    assert compare_runs([np.array(ours, dtype)], [np.array(theirs, dtype)], []).equal == equal


def test_gpu_device_has_no_fallback():
    if find_gpus():
        assert run_program(DOUBLE, "f", [[1], True], device="gpu").job.run.device == "gpu"
    else:
        assert run_expecting_failure(DOUBLE, "f", [[1], True], device="gpu")[0] == "unsupported"


@pytest.fixture(scope="module")
def impatient_server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("data"), "--run-seconds=2") as server:
        yield server


OFFSET_TYPE = "memref<1xf32, strided<[1], offset: 1000000000000>>"
OUT_OF_BOUNDS_CAST = (
    f"%far = memref.reinterpret_cast %a to offset: [1000000000000], sizes: [1], strides: [1] : {M} to {OFFSET_TYPE}"
)
INFINITE_LOOP = f"cf.br ^again ^again: memref.store %x, %a[%c0] : {M} cf.br ^again ^never:"
FAULTS = {
    "an endless loop": ("limit", "time limit", INFINITE_LOOP),
    "an endless kernel": ("limit", "time limit", f"acc.serial {{ {INFINITE_LOOP} acc.yield }}"),
    "a store past the end": ("runtime", "out", f"memref.store %x, %a[%huge] : {M}"),
    "a wild store": ("runtime", "memory", f"{OUT_OF_BOUNDS_CAST} memref.store %x, %far[%c0] : {OFFSET_TYPE}"),
    "a huge allocation": ("limit", "memory", f"%b = memref.alloc(%huge) : {M} func.call @keep(%b) : ({M}) -> ()"),
    "a huge device allocation": ("limit", "memory", f"%b = gpu.alloc (%huge) : {M}"),
    "system": ("unsupported", "'system' has no body", "%r = func.call @system(%c0) : (index) -> i32"),
    "fopen": ("unsupported", "'fopen' has no body", "%r = func.call @fopen(%c0, %c0) : (index, index) -> index"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_fails_only_its_own_job(impatient_server, fault):
    kind, fragment, body = FAULTS[fault]
    source = f"""func.func private @system(index) -> i32  func.func private @fopen(index, index) -> index
      func.func @keep(%b: {M}) {{ return }}
      func.func @f(%a: {M}, %huge: index) {{ %c0 = arith.constant 0 : index  %x = arith.constant 1.0 : f32
        {body}
        return
      }}"""
    job = impatient_server.submit(source=source, run={"entry": "f", "args": [[0], 2**40]})
    [error] = [item for item in job["diagnostics"] if item["severity"] == "error"]
    assert job["failure"] == kind, error
    # A loop that is only a jump has no instruction of its own line.
    assert error["line"] == 4 or ("endless" in fault and error["line"])
    assert fragment in error["message"]
    following = impatient_server.submit(source=DOUBLE, run={"entry": "f", "args": [[1, "inf"], True]})
    assert following["run"]["args"] == [[2, "inf"], True]


def run_cli(directory, *arguments):
    (directory / "double.mlir").write_text(DOUBLE)
    argv = [ACCFORGE, "run", "double.mlir", "--entry", "f", *arguments]
    return subprocess.run(argv, cwd=directory, capture_output=True, text=True, check=False)


def test_the_command_reads_npy_files_and_uses_a_server(impatient_server, tmp_path):
    np.save(tmp_path / "a.npy", np.array([1, np.nan]))
    result = run_cli(tmp_path, "--arg", "a.npy", "--arg", "true", "--json", "--server", impatient_server.url)
    assert json.loads(result.stdout)["args"] == [[2, "nan"], True]


def test_the_command_reads_json_files_as_windows_saves_them(tmp_path):
    (tmp_path / "A.JSON").write_text("[1,\r\n 2]", "utf-16")
    (tmp_path / "b.json").write_text("true", "utf-8-sig")
    result = run_cli(tmp_path, "--arg", "A.JSON", "--arg", "b.json", "--json")
    assert json.loads(result.stdout)["args"] == [[2, 4], True]


def test_the_command_fails_on_a_difference(tmp_path):
    result = run_cli(tmp_path, "--arg", "[0, -3]", "--arg", "false", "--compare")
    assert (result.returncode, result.stdout.splitlines()[0]) == (1, "argument 0: [0.0, -3.0]")
    assert "argument 0 ('a') at [1] is -3.0, but -6.0 in the sequential run" in result.stderr


def test_command_rejects_malformed_argument(tmp_path):
    result = run_cli(tmp_path, "--arg", "[1,")
    assert result.returncode == 2
    assert "argument 0 ([1,) is not a number" in result.stderr
