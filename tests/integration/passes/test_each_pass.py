"""Each rewriting pass preserves a program's results: the program runs before and after it.
Until work is mapped to threads, a run is sequential and on the host, so it does not depend on later passes. From there
on, the IR is parsed again and lowered by the rest of `acc-to-gpu`.
"""

from functools import cache
from pathlib import Path

import numpy as np
import pytest

from accforge.passes.driver import transform
from accforge.passes.manager.named_pipelines import NAMED_PIPELINES
from accforge.passes.manager.table import PASS_LOADERS
from support.run import run_program
from support.tools import lower_fortran

PROGRAM_DIRECTORY = Path(__file__).parent / "programs"
ON_HOST = "acc-specialize-for-host{enable-host-fallback=true}"
STEPS = NAMED_PIPELINES["acc-to-gpu"].passes
NAMES = [step.partition("{")[0] for step in STEPS]
FIRST_PARTITIONING_STEP = NAMES.index("acc-partition-loops")

A = np.arange(20 * 24).reshape(20, 24) % 17


def compute_memref_expected():
    b = (3 * A + 2)[:, ::-1]
    return [b, b.sum(axis=1) + 1, 7 + b.sum(), True]


def compute_fortran_expected():
    b = 2 * A + 3 * np.arange(1, 25)
    first = np.array([next((i + 1 for i in range(20) if b[i, j] > 60), 0) for j in range(24)])
    return [b, first + 5, 7 + b.sum()]


PROGRAMS = {
    "everything.mlir": ("everything", [A, np.zeros(20, int), 7, True], compute_memref_expected()),
    "everything.f90": ("_QMeverythingPrun", [A, np.zeros(24, int), 7], compute_fortran_expected()),
}

# The other passes, each with a program and the step of acc-to-gpu in front of which it goes.
EXTRA = {
    # With the pipeline's option, this one leaves the loops of these programs to acc-partition-loops.
    "acc-loop-collapse": ("everything.f90", "acc-loop-collapse"),
    "canonicalize": ("everything.mlir", "gpu-kernel-outlining"),
    "cse": ("everything.mlir", "gpu-kernel-outlining"),
    "gpu-launch-sink-index-computations": ("everything.mlir", "gpu-kernel-outlining"),
    # acc-implicit-data leaves this one nothing to do in these programs.
    "openacc-legalize-data-values": ("everything.mlir", NAMES[0]),
    "symbol-dce": ("everything.mlir", NAMES[0]),
    "convert-openacc-to-scf": ("everything.mlir", NAMES[0]),
    "acc-materialize-routine-bind-targets": ("everything.mlir", NAMES[0]),
    "acc-declare-ctor-dtor-conversion": ("everything.f90", None),
    "acc-to-runtime-calls": ("everything.mlir", None),
    "fir-acc-recipe-bufferization": ("everything.f90", NAMES[0]),
    "acc-erase-unused-kernel-allocations": ("everything.f90", "acc-partition-loops"),
    "acc-use-device-canonicalizer": ("everything.f90", NAMES[0]),
}
READ_ONLY = {
    "acc-check-loop-nests",
    "acc-check-placement",
    "offload-target-verifier",
    "acc-initialize-fir-analyses",
    *(n for n in PASS_LOADERS if "-emit-" in n),
}

# Their output is for flang or for the link, so tests/fc runs the programs that they make.
WHOLE_PROGRAM = {
    "acc-prepare-host-binds",
    "acc-dispatch-host-binds",
    "acc-import-symbols",
    "acc-embed-device-code",
    "acc-link-device-code",
}


def apply_pipeline(source, pipeline):
    outcome = transform(source, "program.mlir", pipeline)
    assert outcome.failure is None, outcome.diagnostics[-1]
    return outcome.output


@cache
def get_ir_before_step(program, step_index):
    if step_index:
        return apply_pipeline(get_ir_before_step(program, step_index - 1), STEPS[step_index - 1])
    text = (PROGRAM_DIRECTORY / program).read_text()
    # flang's own output, so that the passes that repair it have work.
    return apply_pipeline(lower_fortran(text, "-emit-hlfir") if program.endswith(".f90") else text, "")


@cache
def check_results(program, source, pipeline):
    entry, arguments, expected_values = PROGRAMS[program]
    for actual, expected in zip(
        run_program(source, entry, arguments, pipeline=pipeline, seed=0).args, expected_values, strict=True
    ):
        assert np.array_equal(actual, expected)


def get_remaining_pipeline(step_index):
    return ",".join(STEPS[step_index:])


@pytest.mark.parametrize(
    "number", [n for n, name in enumerate(NAMES) if name not in {*READ_ONLY, *EXTRA}], ids=NAMES.__getitem__
)
def test_acc_to_gpu_step_preserves_results(number):
    changed = (name for name in PROGRAMS if get_ir_before_step(name, number) != get_ir_before_step(name, number + 1))
    program = next(changed, None)
    assert program, "no program here gives this pass any work"
    for stage in (number, number + 1):
        check_results(
            program,
            get_ir_before_step(program, stage),
            ON_HOST if stage < FIRST_PARTITIONING_STEP else get_remaining_pipeline(stage),
        )


@pytest.mark.parametrize("name", EXTRA)
def test_standalone_pass_preserves_results(name):
    program, step = EXTRA[name]
    step_index = NAMES.index(step) if step else len(STEPS)
    before = get_ir_before_step(program, step_index)
    after = apply_pipeline(before, name)
    assert after != before
    for source in (before, after):
        check_results(program, source, get_remaining_pipeline(step_index))


def test_every_pass_is_covered():
    assert set(PASS_LOADERS) == {*NAMES, *EXTRA, *READ_ONLY, *WHOLE_PROGRAM}
