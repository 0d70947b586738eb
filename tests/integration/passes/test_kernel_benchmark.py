"""The kernel benchmark: both versions of each kernel against NumPy, and how their statistics are computed."""

from dataclasses import replace

import pytest
from kernels import offline, sass, timing
from kernels.problems import make_problem
from kernels.runner import ResultMismatchError, Runner
from kernels.sources import KERNELS

from accforge.device.execution.results import Execution, Launch
from support.devices import DEVICES
from support.tools import find_llvm_tool

LISTING = """
.text.k:
        /*0000*/                   S2R R0, SR_TID.X ;
        /*0010*/               @P0 EXIT ;
        /*0020*/              @!P1 BRA `(.L_x_1) ;
        /*0030*/                   MOV R1, R2 ;
.L_x_0:
        /*0040*/                   IADD3 R1, R1, 0x2, RZ ;
        /*0050*/                   STG.E [R4], R1 ;
        /*0060*/                   STG.E [R6], R1 ;
        /*0070*/                   NOP;
        /*0080*/               @P2 BRA `(.L_x_0) ;
.L_x_1:
        /*0090*/                   IADD3 R1, R1, 0x1, RZ ;
        /*00a0*/                   STG.E [R4], R1 ;
        /*00b0*/               @P3 BRA `(.L_x_1) ;
        /*00c0*/                   EXIT ;
.L_x_2:
        /*00d0*/                   BRA `(.L_x_2);
"""


@pytest.fixture
def flang():
    find_llvm_tool("flang")


@pytest.mark.parametrize("name", KERNELS)
def test_both_versions_agree_with_numpy_and_copy_nothing_between_rounds(name, flang):
    problem, runner = make_problem(name, is_large=False), Runner("emulator", 3)
    for execution in (runner.run_generated(name, problem), runner.run_hand_written(name, problem)):
        first, *_, last = execution.launches
        between = {copy.name for copy in execution.copies if first.start < copy.start < last.start}
        assert (len(execution.launches), between - {"total"}) == (3, set())


def test_wrong_result_aborts_benchmark():
    problem = make_problem("triad", is_large=False)
    with pytest.raises(ResultMismatchError, match="the hand-written triad differs from NumPy"):
        Runner("emulator", 1).run_hand_written(
            "triad", replace(problem, grid=(1, 1, 1), values=problem.values | {"n": 999})
        )


@pytest.mark.parametrize("device", DEVICES)
def test_the_timing_command_prints_a_row(device, capsys):
    if device == "emulator":  # the pack for a GPU machine brings flang's output
        find_llvm_tool("flang")
    timing.main(["--device", device, "--rounds", "2", "triad"])
    name, generated_time, reference_time, _, share, *_ = (
        capsys.readouterr().out.splitlines()[-1].strip("| ").split(" | ")
    )
    assert (name, share[-1]) == ("triad", "%")
    assert min(float(generated_time), float(reference_time)) > 0


def test_times_exclude_warm_up_and_launch_overhead():
    spans = [(0, 9), (10, 9), (20, 3), (25, 4), (30, 8)]
    launches = tuple(Launch("k", (1,), (1,), start, seconds, None) for start, seconds in spans)
    assert timing.compute_times(Execution("gpu", (), "", launches, (), True), 5, overhead=1) == timing.Times(3, 5)


@pytest.mark.parametrize(
    ("theirs", "share", "verdict"), [(0.95, None, "met"), (0.85, None, "missed"), (1, 0.8, "missed")]
)
def test_the_verdict_needs_both_speed_and_bandwidth(theirs, share, verdict):
    assert timing.format_row("k", timing.Times(1, 1), timing.Times(theirs, 1), share)[-1] == verdict


def test_unrolling_does_not_distort_the_count():
    code = sass.read_kernel(LISTING, "k")
    assert (
        len(code),
        sass.count_instructions_per_element(code, "STG"),
        sass.count_instructions_to_first_element(code, "STG"),
    ) == (13, 2, 5)


@pytest.mark.parametrize("name", ["triad", "csr"])
def test_real_machine_code_has_no_spill_and_no_barrier(name, flang):
    for figures in offline.compare_kernels(name):
        assert (figures.spills, figures.local, figures.barriers) == (0, 0, 0)
        assert 3 < figures.loop < figures.first
