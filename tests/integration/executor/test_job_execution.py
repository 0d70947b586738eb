import json

import pytest

from accforge.executor import job
from accforge.executor.job import execute_job
from accforge.history.result_cache import compute_cache_key
from accforge.jobs.request import JobRequest
from support.jobs import GPU_MODULE_REQUEST, OPENACC_REQUEST, UNDEFINED_VALUE, generate_addition_chain
from support.opt import run_opt


def read_blob_text(result, digest):
    return result.read_blob(digest).decode()


def test_the_ir_of_each_step_is_that_of_the_pipeline_so_far():
    passes = ["acc-legalize-serial", "acc-implicit-data", "acc-legalize-serial"]
    result = execute_job(JobRequest(source=OPENACC_REQUEST["source"], pipeline=",".join(passes)))
    assert [(step.pass_name, step.changed) for step in result.steps] == list(zip(passes, [0, 1, 0], strict=True))
    for count, digest in enumerate(result.step_ir, 1):
        assert (
            read_blob_text(result, digest).strip()
            == run_opt(OPENACC_REQUEST["source"], *(f"--{x}" for x in passes[:count])).strip()
        )


def test_each_part_of_a_split_input_has_its_own_steps():
    source = "func.func private @one()\n// -----\nfunc.func private @two()\n// -----\nnonsense\n"
    result = execute_job(JobRequest(source=source, pipeline="acc-implicit-data", options={"split_input_file": True}))
    assert ["@two" in read_blob_text(result, digest) for digest in result.step_ir] == [False, True]
    assert (result.failure, result.diagnostics[0].line) == ("input", 5)
    assert "@two" in read_blob_text(result, result.output)


def test_an_error_is_located_and_rendered_with_a_caret():
    result = execute_job(JobRequest(**UNDEFINED_VALUE))
    [error] = result.diagnostics
    assert (result.failure, result.output) == ("input", None)
    assert (error.severity, error.file, error.line, error.column) == ("error", "bad.mlir", 2, 10)
    assert result.log == f"{error}\n  return %x : i32\n         ^\n"


def test_a_kernel_has_a_manifest_for_each_target():
    result = execute_job(JobRequest(**GPU_MODULE_REQUEST | {"targets": ["sm_75", "sm_120", "sm_75"]}))
    assert [(item.name, item.target, item.source_lang) for item in result.kernels] == [
        ("fill", "sm_75", None),
        ("fill", "sm_120", None),
    ]
    for kernel in result.kernels:
        manifest = json.loads(read_blob_text(result, kernel.artifacts["manifest"]))
        assert [parameter["type"] for parameter in manifest["parameters"]] == ["f32", "memref<64xf32>"]
        assert (manifest["target"], manifest["globals"]) == (kernel.target, [])
        assert f".entry {manifest['symbol']}(" in read_blob_text(result, kernel.artifacts["ptx"])
        assert f".target {kernel.target}" in read_blob_text(result, kernel.artifacts["ptx"])


@pytest.mark.parametrize(
    "request_", [GPU_MODULE_REQUEST | {"targets": []}, OPENACC_REQUEST | {"source": generate_addition_chain(1)}]
)
def test_no_target_or_no_kernel_compiles_nothing(request_):
    result = execute_job(JobRequest(**request_))
    assert (result.failure, result.kernels) == (None, [])


def test_internal_error_shows_no_details(monkeypatch, caplog):
    def raise_error(*_):
        raise KeyError("/a/private/path")

    monkeypatch.setattr(job, "compile_kernels", raise_error)
    result = execute_job(JobRequest(**GPU_MODULE_REQUEST))
    assert result.failure == "internal"
    assert "private" not in result.model_dump_json()
    assert "private" in caplog.text


def test_the_cache_key_holds_the_tools_and_every_field_but_the_labels():
    def compute_key(tools="1", **changes):
        return compute_cache_key(JobRequest(**OPENACC_REQUEST | changes), tools)

    changes = [{}, {"tools": "2"}, {"source": ""}, {"filename": "x"}, {"pipeline": ""}, {"targets": []}]
    changes += [{"options": {"print_generic": True}}, {"options": {"compiler": "nvrtc"}}]
    assert len({compute_key(**change) for change in changes}) == len(changes)
    assert compute_key(labels={"build": "1"}) == compute_key()
    assert compute_key(run={"entry": "scale"}) is compute_key(options={"cache": False}) is None
