"""A job gives the same result in two stages as in one."""

import json

import pytest

from accforge.executor.job import execute_job
from accforge.executor.stages import FirstStageRequest, FirstStageResult, SecondStageRequest
from accforge.jobs.request import JobRequest
from accforge.scheduler.cluster.node_registry import replace_auto_options
from support.jobs import GPU_MODULE_REQUEST, OPENACC_REQUEST, UNDEFINED_VALUE, generate_addition_chain
from support.tools import ROOT

EXAMPLES = ROOT / "examples"
BY_FILE = {example["file"]: example for example in json.loads((EXAMPLES / "playground.json").read_text())}
TIMES = {"steps": {"__all__": {"seconds"}}, "run": {"timeline": {"__all__": {"start", "seconds"}}}}


def create_example_request(name, **changes):
    return {"source": (EXAMPLES / name).read_text(), "filename": name} | changes


def run_first_stage(request):
    return execute_job(FirstStageRequest(**dict(replace_auto_options(JobRequest(**request), "pycuda", "gpu"))))


def assert_same_in_two_stages(request):
    """NVRTC and the emulator do the second stage here. test_nodes.py has PyCUDA do it."""
    local_request = replace_auto_options(JobRequest(**request), "nvrtc", "emulator")
    first_stage_result = run_first_stage(request)
    assert (first_stage_result.kernels, first_stage_result.run) == ([], None)
    staged, single_stage = (
        execute_job(
            SecondStageRequest(
                **dict(local_request), first_stage_result=FirstStageResult.deserialize(first_stage_result.serialize())
            )
        ),
        execute_job(local_request),
    )
    assert staged.model_dump(exclude=TIMES) == single_stage.model_dump(exclude=TIMES)
    assert staged.blobs == single_stage.blobs
    return staged


def test_the_kernels_of_each_part_and_target_are_the_same():
    source = f"{OPENACC_REQUEST['source']}// -----\n{GPU_MODULE_REQUEST['source']}"
    request = {"source": source, "targets": ["sm_80", "sm_90"], "options": {"split_input_file": True}}
    assert len(assert_same_in_two_stages(request).kernels) == 4


def test_a_fortran_run_keeps_its_values_names_and_lines():
    request = create_example_request("jacobi.f90.mlir", run=BY_FILE["jacobi.f90.mlir"]["run"], targets=["sm_90"])
    result = assert_same_in_two_stages(request)
    assert result.failure is None
    assert any(event.line for event in result.run.timeline)


def test_a_bad_argument_is_named_and_located_by_the_second_stage():
    result = assert_same_in_two_stages(
        OPENACC_REQUEST | {"targets": [], "run": {"entry": "scale", "args": [2, [1, 2]]}}
    )
    assert (result.failure, result.diagnostics[-1].line) == ("input", 1)


@pytest.mark.parametrize(
    "request_", [UNDEFINED_VALUE | {"targets": ["sm_90"]}, OPENACC_REQUEST | {"source": generate_addition_chain(1)}]
)
def test_job_without_kernels_finishes_in_first_stage(request_):
    assert not isinstance(run_first_stage(request_), FirstStageResult)
