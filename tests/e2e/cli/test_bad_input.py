"""For any input and pass order, the outcome is a result or an error with a location."""

import subprocess
import sys
from random import Random

import pytest

from accforge.executor.job import execute_job
from accforge.jobs.request import JobRequest
from accforge.passes.manager.named_pipelines import NAMED_PIPELINES
from accforge.passes.manager.table import PASS_LOADERS
from support.irregular_programs import generate_irregular_program
from support.jobs import OPENACC_REQUEST
from support.opt import get_opt_error, run_opt

FAULT_INJECTION_SCRIPT = """
from accforge.cli import main
from accforge.cli.opt import main as opt
from accforge.passes import driver

driver.read_module = None
{}
"""


def assert_no_internal_error(source, pipeline, targets=()):
    result = execute_job(JobRequest(source=source, pipeline=pipeline, targets=targets))
    assert result.failure in (None, "input", "unsupported"), f"{pipeline}\n{source}\n{result.log}"
    errors = [item for item in result.diagnostics if item.severity == "error"]
    assert bool(errors) == bool(result.failure)
    assert all(error.line for error in errors)


@pytest.mark.parametrize("seed", range(10))
def test_irregular_programs_survive_random_pipelines(seed):
    random = Random(seed)
    source = generate_irregular_program(random)
    assert_no_internal_error(source, "acc-to-gpu", ["sm_90"])
    assert_no_internal_error(source, ",".join(random.sample(sorted(PASS_LOADERS), 5)))
    assert_no_internal_error(
        source, ",".join(name for name in NAMED_PIPELINES["acc-to-gpu"].passes if random.random() < 0.8)
    )


@pytest.mark.parametrize("seed", range(40))
def test_corrupted_text_causes_no_internal_error(seed):
    random, tokens = Random(seed), OPENACC_REQUEST["source"].split(" ")
    tokens[random.randrange(len(tokens))] = random.choice(tokens)
    assert_no_internal_error(" ".join(tokens), "acc-to-gpu")


def format_private_scalar_module(construct):
    return f"""
acc.private.recipe @private : memref<f32> init {{
^bb0(%old: memref<f32>):
  %new = memref.alloca() : memref<f32>
  acc.yield %new : memref<f32>
}}
func.func @f(%s: memref<f32>, %v: f32) {{
  %p = acc.private varPtr(%s : memref<f32>) recipe(@private) -> memref<f32>
  {construct}
  return
}}"""


@pytest.mark.parametrize("kind", ["parallel", "kernels", "serial"])
@pytest.mark.parametrize("body", ["", "cf.br ^next\n^next:\nmemref.store %v, %p[] : memref<f32>\nacc.terminator"])
def test_a_private_variable_in_a_construct_with_no_block_or_several(kind, body):
    source = format_private_scalar_module(f"acc.{kind} private(%p : memref<f32>) {{ {body} }}")
    assert "acc.private varPtr" not in run_opt(source, "--acc-recipe-materialization")
    assert f"acc.{kind}" not in run_opt(source, "--acc-to-gpu")


@pytest.mark.parametrize(
    ("source", "place"),
    [
        ("func.func @f() { acc.parallel {\nacc.serial {}\nacc.yield } return }", "inside 'acc.parallel'"),
        ("\nacc.serial {}", "outside a 'func.func'"),
        ("module { module { func.func @f() {\nacc.serial {} return } } }", "in a nested module"),
    ],
)
def test_a_construct_that_would_not_become_a_kernel_is_refused(source, place):
    assert f":2:1: error: not yet implemented: a compute construct {place}" in get_opt_error(source, "--acc-to-gpu")


def test_a_nested_pipeline_compiles_nested_modules():
    source, pipeline = f"module {{ {OPENACC_REQUEST['source']} }}\n" * 2, "builtin.module(builtin.module(acc-to-gpu))"
    assert len(execute_job(JobRequest(source=source, pipeline=pipeline, targets=["sm_90"])).kernels) == 2


def test_a_value_that_depends_on_itself_is_printed_but_not_transformed():
    source = "func.func @f() {\nreturn\n^dead:\n%m = memref.cast %m : memref<f32> to memref<f32>\nreturn\n}"
    assert "%cast = memref.cast %cast" in run_opt(source)
    assert "<stdin>:4:6: error: passes cannot run on a value that depends on itself" in get_opt_error(source, "--cse")


@pytest.mark.parametrize(
    ("source", "error"),
    [
        ('func.func private @"\\FF"()', ":1:25: error: a name that is not UTF-8"),
        (
            "%m = memref.alloc() : f32\nmemref.dealloc %m : memref<f32>",
            ":1:26: error: custom op 'memref.alloc' invalid",
        ),
    ],
)
def test_first_error_is_reported(source, error):
    assert error in get_opt_error(source)


@pytest.mark.parametrize(("call", "arguments"), [("opt.main()", []), ("main.app()", ["compile", "-"])])
def test_internal_error_prints_no_traceback(call, arguments):
    command = [sys.executable, "-c", FAULT_INJECTION_SCRIPT.format(call), *arguments]
    result = subprocess.run(command, input="", capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "internal error in accforge (TypeError)" in result.stderr
