"""Each example that the playground offers does what its summary says."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from support.tools import ROOT, find_llvm_tool

EXAMPLE_DIRECTORY = ROOT / "examples"
EXAMPLES = json.loads((EXAMPLE_DIRECTORY / "playground.json").read_text())


def read_example(name):
    return (EXAMPLE_DIRECTORY / name).read_text()


def find_line_number(text, name):
    return read_example(name).partition(text)[0].count("\n") + 1


def get_remarks_at_line(job, line):
    return [item["message"] for item in job["diagnostics"] if item["line"] == line]


def jacobi(job, example, _server):
    _, plate, tolerance, _, _ = example["run"]["args"]
    plate, sweeps, change = np.array(plate, float), 0, np.inf
    while change >= tolerance:
        inner = (plate[:-2, 1:-1] + plate[2:, 1:-1] + plate[1:-1, :-2] + plate[1:-1, 2:]) / 4
        change, sweeps = abs(inner - plate[1:-1, 1:-1]).max(), sweeps + 1
        plate[1:-1, 1:-1] = inner
    assert (job["run"]["args"][1], job["run"]["args"][4]) == (plate.tolist(), sweeps)
    assert (len(job["kernels"]), len(job["run"]["launches"])) == (2, 2 * sweeps)
    assert "Generating reduction(max:change)" in get_remarks_at_line(job, find_line_number("reduction(", "jacobi.f90"))
    assert "Generating implicit present(next, plate)" in get_remarks_at_line(
        job, find_line_number("reduction(", "jacobi.f90")
    )


def smooth(job, example, _server):
    assert job["run"]["args"][1] == [0, 4, 4, 5, 2, 0]
    assert "acc.copyin" in job["output"] and "acc.copyin" not in read_example(example["file"])


def matvec(job, example, server):
    assert job["run"]["args"][2] == [321, 654]
    assert "Loop runs on gang" in get_remarks_at_line(job, find_line_number("acc.loop gang", example["file"]))
    assert b"shfl.sync" in server.fetch(job["kernels"][0]["artifacts"]["ptx"])


def independence(job, example, _server):
    assert job["run"]["args"] == [[1, 5, 14, 30, 55, 91, 140, 204]]
    assert "Loop runs on gang, vector" in get_remarks_at_line(job, find_line_number("= (%c0", example["file"]))
    assert get_remarks_at_line(job, find_line_number("= (%c1", example["file"]))[0].startswith("Loop stays sequential")


def nested_gangs(job, example, server):
    source = read_example(example["file"])
    assert job["failed_step"]["pass"] == "acc-assign-levels"
    assert job["diagnostics"][-1]["line"] == find_line_number("acc.loop gang", example["file"])
    swapped = re.sub(
        r"loop (gang|vector)", lambda match: "loop " + ("vector" if match[1] == "gang" else "gang"), source
    )
    assert server.submit(source=swapped)["status"] == "succeeded"


def bind_routine(job, _example, _server):
    assert re.findall(r"call @(\w+)", job["output"]) == ["root_nvidia", "root", "root_nvidia", "root_nvidia"]


def implicit_declare(job, _example, _server):
    assert re.search(r"(%\w+) = memref.get_global @total.*\n +acc.compute_region ins\(%\w+ = \1\)", job["output"])
    assert re.findall(r"@(\w+) .*acc.declare", job["output"]) == ["rate"]


def source_language(job, _example, _server):
    assert [kernel["source_lang"] for kernel in job["kernels"]] == ["cuda_fortran"]


def recipe_locations(job, example, _server):
    lines = {int(line) for line in re.findall(r'memref.alloca.*\.mlir":(\d+)', job["output"])}
    assert lines == {find_line_number("%s =", example["file"]), find_line_number("%q =", example["file"])}


def common_block(job, _example, _server):
    clauses = re.findall(r'acc\.(copyin|copyout) .*name = "([^"]*)"', job["output"])
    assert clauses == [("copyin", "plate"), ("copyin", "heat"), ("copyout", "heat"), ("copyout", "plate")]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example["file"])
def test_example_matches_its_summary(server, example):
    job = server.submit(
        source=read_example(example["file"]),
        filename=example["file"],
        files={name: read_example(name) for name in example["files"]},
        **{field: example[field] for field in ("pipeline", "targets", "options", "run")},
    )
    assert (job["status"] == "failed") == ("fails" in example["title"]), job["log"]
    check = globals()[example["file"].partition(".")[0]]
    check(job, example, server)


def test_flangs_output_is_current_and_names_only_its_source(tmp_path):
    variables = {"ACCFORGE": str(Path(sys.executable).with_name("accforge")), "ACCFORGE_FLANG": find_llvm_tool("flang")}
    subprocess.run([EXAMPLE_DIRECTORY / "lower-fortran", tmp_path], env=os.environ | variables, check=True)
    for example in (example for example in EXAMPLES if example["files"]):
        # The module's own line names the machine and flang's release.
        regenerated, checked_in = (
            re.sub(r"module attributes .*", "", (directory / example["file"]).read_text())
            for directory in (tmp_path, EXAMPLE_DIRECTORY)
        )
        assert regenerated == checked_in, "run examples/lower-fortran"
        assert set(re.findall(r'loc\("([^"]*)":', checked_in)) == set(example["files"])
