"""No mutation of valid IR ends as `internal`. FUZZ_SEED and FUZZ_MUTANTS choose another sample, or a larger one."""

import os
from collections import Counter
from random import Random

import pytest

from accforge.executor.job import execute_job
from accforge.jobs.request import JobRequest
from support.mutations import mutate_text
from support.op_mutations import mutate_ops
from support.tools import ROOT

SEED = int(os.environ.get("FUZZ_SEED", "1"))
MUTANTS = int(os.environ.get("FUZZ_MUTANTS", "4"))
# Those that end in .f90.mlir are flang's output.
SOURCES = sorted((ROOT / "examples").glob("*.mlir"))


@pytest.mark.parametrize("change", [mutate_text, mutate_ops])
def test_a_mutant_gives_kernels_or_a_located_error(change):
    outcomes = Counter()
    for path in SOURCES:
        for number in range(MUTANTS):
            random = Random(f"{SEED} {path.name} {number}")
            source = change(random, path.read_text())
            result = execute_job(JobRequest(source=source, targets=["sm_90"], options={"compiler": "nvrtc"}))
            assert result.failure in (None, "input", "unsupported", "limit"), f"{source}\n{result.log}"
            errors = [item for item in result.diagnostics if item.severity == "error"]
            assert bool(errors) == bool(result.failure)
            assert all(error.line is not None for error in errors), f"{source}\n{result.log}"
            outcomes["kernels" if result.kernels else result.failure] += 1
    # A sample that the reader refuses whole would test no pass.
    assert outcomes["kernels"] > outcomes.total() // 10
    assert outcomes["input"]


@pytest.mark.parametrize("name", ["acc.bounds", "acc.kernel_environment", "acc.parallel"])
@pytest.mark.parametrize("sizes", ["i7: 0, 0, 0, 0, 0", "i64: 0, 0", "f32: 0.0, 0.0, 0.0, 0.0"])
def test_operand_groups_of_another_type(name, sizes):
    result = execute_job(JobRequest(source=f'\n"{name}"() <{{operandSegmentSizes = array<{sizes}>}}> : () -> ()'))
    assert (result.failure, result.diagnostics[0].line) == ("input", 2)
