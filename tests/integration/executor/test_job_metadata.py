"""A job's metadata besides its output: the failed step, entries, launch shapes and a run's timeline."""

from itertools import pairwise

import pytest

from accforge.cli.commands.job_options import read_input
from accforge.executor.job import execute_job
from accforge.jobs.line_maps import read_ir_line_map
from accforge.jobs.request import JobRequest
from accforge.passes.manager.pipeline import build_pipeline
from accforge.passes.manager.registry import load_pass_class
from support.jobs import UNDEFINED_VALUE
from support.run import run_program
from support.tools import ROOT, find_llvm_tool

NESTED_GANGS = (ROOT / "examples" / "nested_gangs.mlir").read_text()
GOOD = NESTED_GANGS.replace("loop vector", "loop outer").replace("loop gang", "loop vector").replace("outer", "gang")

COMPACT = """\
subroutine compact(n, values, kept, total)
  integer :: n, values(0:n), kept(n), total, i, slot
  !$acc parallel loop copyin(values) copy(kept, total) private(slot)
  do i = 1, n
    !$acc atomic capture
    total = total + 1
    slot = total
    !$acc end atomic
    kept(slot) = values(n)
  end do
end subroutine
"""


def get_errors(result):
    return [item for item in result.diagnostics if item.severity == "error"]


def create_fortran_request(path, text):
    path.write_text(text)
    filename, source, files = read_input(path, str(find_llvm_tool("flang")), [])
    return JobRequest(source=source, filename=filename, files=files)


@pytest.mark.parametrize("options", [{}, {"print_debuginfo": True, "pretty_debuginfo": True}])
def test_failed_step_reproduces_same_error(options):
    result = execute_job(JobRequest(source=NESTED_GANGS, filename="gangs.mlir", options=options))
    failed = result.failed_step
    assert (failed.pass_name, failed.after_step) == (get_errors(result)[0].pass_name, len(result.steps) - 1)
    again = execute_job(JobRequest(source=result.read_blob(result.last_good_ir).decode(), pipeline=failed.pipeline))
    assert get_errors(again) == get_errors(result)
    assert (again.failed_step.after_step, again.steps) == (None, [])


def test_the_last_good_step_of_a_split_input_is_that_of_the_failed_part():
    source = "// -----\n".join([GOOD, NESTED_GANGS, GOOD])
    result = execute_job(JobRequest(source=source, options={"split_input_file": True}))
    failed = result.failed_step
    assert [failed.part, *(step.part for step in result.steps[failed.after_step :][:2])] == [1, 1, 2]
    last_good = result.read_blob(result.step_ir[failed.after_step]).decode()
    [error] = get_errors(execute_job(JobRequest(source=last_good, pipeline=failed.pipeline)))
    assert (error.line, 0, get_errors(result)[0].line) in read_ir_line_map(
        result, failed.after_step, result.read_blob
    ).lines


def test_a_pass_that_crashes_is_named_too(monkeypatch):
    monkeypatch.setattr(load_pass_class("acc-legalize-serial"), "run_all", lambda *_: 1 / 0)
    result = execute_job(JobRequest(source=GOOD, pipeline="acc-implicit-data,acc-legalize-serial"))
    assert (result.failure, result.failed_step.pass_name) == ("internal", "acc-legalize-serial")
    assert b"acc.copyin" in result.read_blob(result.last_good_ir)
    assert b"acc.copyin" not in result.read_blob(result.parsed)
    assert read_ir_line_map(result, 0, result.read_blob).lines


def test_input_that_does_not_parse_has_no_failed_step():
    result = execute_job(JobRequest(**UNDEFINED_VALUE))
    assert (result.failure, result.failed_step, result.parsed) == ("input", None, None)


@pytest.mark.parametrize(
    "pipeline",
    [
        "acc-to-gpu",
        "any(canonicalize),gpu.module(gpu.func(cse)),builtin.module(cse)",
        "func.func(acc-specialize-for-host{enable-host-fallback}),acc-lower-hlfir{host=true}",
    ],
)
def test_a_step_s_text_is_a_pipeline_of_that_step(pipeline):
    for step in build_pipeline(pipeline):
        assert build_pipeline(step.text) == (step,)


def test_diagnostics_quote_the_attached_fortran(tmp_path):
    text = "subroutine s()\n  external elsewhere\n  !$acc serial\n  call elsewhere()\n  !$acc end serial\nend\n"
    request = create_fortran_request(tmp_path / "s.f90", text)
    result = execute_job(request.model_copy(update={"targets": ["sm_90"]}))
    assert f"{get_errors(result)[0]}\n  call elsewhere()\n  ^\n" in result.log


def test_a_fortran_entry_runs_on_its_examples(tmp_path):
    request = create_fortran_request(tmp_path / "compact.f90", COMPACT)
    [entry] = execute_job(request).entries
    assert (entry.name, entry.display_name, entry.problem) == ("_QPcompact", "compact", None)
    examples = {argument.name: argument.example for argument in entry.arguments}
    assert list(examples) == ["n", "values", "kept", "total"]
    assert len(examples["values"]) == examples["n"] + 1
    outcome = run_program(request.source, entry.name, examples.values())
    assert outcome.args[2].tolist() == [examples["values"][-1]] * examples["n"]


def test_entries_report_examples_and_unsupported_arguments():
    source = """
    func.func private @declared()
    func.func @mixed(%on: i1, %z: memref<2xcomplex<f32>>, %n: i8, %huge: memref<9999x9999xf32>) { return }
    func.func @vectors(%v: vector<4xf32>) { return }
    """
    mixed, vectors = execute_job(JobRequest(source=source, pipeline="")).entries
    assert [(item.name, item.type, item.example) for item in mixed.arguments] == [
        ("on", "i1", True),
        ("z", "memref<2xcomplex<f32>>", [[2.0, 1.0], [3.0, 1.0]]),
        ("n", "i8", 2),
        ("huge", "memref<9999x9999xf32>", None),
    ]
    assert mixed.problem is None
    assert "argument 0 ('v') has the type 'vector<4xf32>'" in vectors.problem


def test_a_launch_shape_holds_the_sizes_that_all_launches_agree_on():
    source = """
    module attributes {gpu.container_module} {
      gpu.module @m {
        gpu.func @used() kernel { gpu.return }
        gpu.func @fixed() kernel attributes {known_block_size = array<i32: 8, 4, 1>} { gpu.return }
      }
      func.func @f(%n: index) {
        %c1 = arith.constant 1 : index
        %c2 = arith.constant 2 : index
        gpu.launch_func @m::@used blocks in (%n, %c1, %c1) threads in (%c2, %c1, %c1)
        gpu.launch_func @m::@used blocks in (%n, %c2, %c1) threads in (%c2, %c1, %c1)
        return
      }
    }
    """
    kernels = execute_job(JobRequest(source=source, pipeline="", targets=["sm_90"])).kernels
    shapes = [(kernel.launch.grid, kernel.launch.block) for kernel in kernels]
    assert shapes == [((None, None, 1), (2, 1, 1)), ((None, None, None), (8, 4, 1))]


def test_timeline_lists_copies_and_launches_in_order():
    run = run_program(GOOD, "clear", [[[1] * 64] * 16]).job.run
    events = [(item.kind, item.name, item.bytes, item.file, item.line) for item in run.timeline]
    assert events == [
        ("to_device", "grid", 4096, "input.mlir", 8),
        ("launch", "clear_kernel", 0, "input.mlir", 8),
        ("to_host", "grid", 4096, "input.mlir", 8),
    ]
    assert (run.timeline[1].grid, run.timeline[1].block) == (run.launches[0].grid, run.launches[0].block)
    assert all(0 < early.start < early.start + early.seconds <= late.start for early, late in pairwise(run.timeline))
    assert not run.timeline_truncated
