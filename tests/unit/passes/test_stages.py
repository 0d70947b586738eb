from dataclasses import replace

import pytest

from accforge.ir.diagnostics import CompileError
from accforge.ir.reader import read_module
from accforge.passes.driver import transform
from accforge.passes.manager.base import PassReport
from accforge.passes.manager.named_pipelines import NAMED_PIPELINES
from accforge.passes.manager.pipeline import build_pipeline
from accforge.passes.manager.runner import run_steps
from support.opt import run_opt
from support.tools import ROOT

SMOOTH = (ROOT / "examples" / "smooth.mlir").read_text()
LOOP = """acc.loop control(%i : index) = (%n : index) to (%n : index) step (%n : index) { acc.yield }
  attributes {MODE = [#acc.device_type<none>]}"""
REGION = 'acc.compute_region {{\n{}\nacc.yield }} {{origin = "acc.parallel"}}'
COMBINE = "acc.reduction_combine_region %a into %a : memref<i32> { acc.yield }"
LAUNCH = """gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n)
  threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) { gpu.terminator }"""


def wrap_in_function(body):
    return f"func.func @f(%n: index) {{\n{body}\nreturn\n}}"


def check_stage(stage_name, source):
    """Run the legality check of `stage_name` after a pass that changes nothing."""
    [stage] = NAMED_PIPELINES[stage_name].stages
    [step] = build_pipeline("acc-initialize-fir-analyses")
    run_steps(read_module(source, "in.mlir"), [replace(step, ends_stage=stage)], PassReport())


def test_the_stages_run_separately_give_the_output_of_the_pipeline():
    text = SMOOTH
    for stage in NAMED_PIPELINES["acc-to-gpu"].stages:
        text = run_opt(text, f"--{stage.name}")
    assert "gpu.launch_func" in text
    assert text == run_opt(SMOOTH, "--acc-to-gpu")


@pytest.mark.parametrize("name", ["acc-to-gpu", "acc-to-host"])
def test_a_pipeline_has_the_steps_and_checks_of_its_named_stages(name):
    stages = NAMED_PIPELINES[name].stages
    steps = build_pipeline(name)
    assert steps == build_pipeline(",".join(stage.name for stage in stages))
    assert tuple(step.ends_stage for step in steps if step.ends_stage) == stages


def test_the_reported_steps_are_passes():
    outcome = transform(SMOOTH, "in.mlir", "acc-stage-specialize")
    expected = ["acc-routine-lowering", "acc-if-clause-lowering", "acc-specialize-for-host", "acc-legalize-serial"]
    assert [step.pass_name for step in outcome.steps] == expected


@pytest.mark.parametrize(
    ("stage_name", "body", "op_name", "line"),
    [
        ("acc-stage-normalize", "acc.parallel {\nacc.serial { acc.yield }\nacc.yield }", "acc.serial", 3),
        ("acc-stage-specialize", "acc.serial { acc.yield }", "acc.serial", 2),
        ("acc-stage-parallelize", f"acc.parallel {{\n{LOOP.replace('MODE', 'auto_')}\nacc.yield }}", "acc.loop", 3),
        ("acc-stage-lower-constructs", "acc.kernels { acc.terminator }", "acc.kernels", 2),
        ("acc-stage-lower-constructs", LOOP.replace("MODE", "seq"), "acc.loop", 2),
        (
            "acc-stage-map-threads",
            REGION.format(f"%a = memref.alloca() : memref<i32>\n{COMBINE}"),
            "acc.reduction_combine_region",
            4,
        ),
        ("acc-stage-outline", REGION.format(""), "acc.compute_region", 2),
        ("acc-stage-outline-linked", LAUNCH, "gpu.launch", 2),
        ("acc-stage-lower-host", "acc.wait", "acc.wait", 2),
    ],
)
def test_an_illegal_op_is_a_located_error(stage_name, body, op_name, line):
    with pytest.raises(CompileError) as raised:
        check_stage(stage_name, wrap_in_function(body))
    [diagnostic] = raised.value.diagnostics
    assert diagnostic.message.startswith(f"'{op_name}' is illegal after stage '{stage_name}'")
    assert diagnostic.position.line == line


def test_a_stage_rejects_an_op_that_its_passes_do_not_reach():
    source = "llvm.func @f() {\nacc.serial { acc.yield }\nllvm.return\n}"
    outcome = transform(source, "in.mlir", "acc-stage-specialize")
    assert (outcome.failure, outcome.diagnostics[-1].position.line) == ("unsupported", 2)
    assert outcome.diagnostics[-1].pass_name == "acc-legalize-serial"
    assert transform(source, "in.mlir", NAMED_PIPELINES["acc-stage-specialize"].text).failure is None


def test_a_nested_module_is_checked_only_by_a_nested_stage():
    source = "module { module { llvm.func @f() {\nacc.serial { acc.yield }\nllvm.return\n} } }"
    assert transform(source, "in.mlir", "acc-stage-specialize").failure is None
    nested = "builtin.module(builtin.module(acc-stage-specialize))"
    assert transform(source, "in.mlir", nested).failure == "unsupported"
