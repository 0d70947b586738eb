"""The five changes of docs/contributors/upstream.md, on their examples."""

import re

import pytest

from accforge.executor.job import execute_job
from accforge.jobs.request import JobRequest
from support.opt import get_opt_error, run_opt
from support.tools import ROOT, lower_fortran

WITH_LINES = ("--mlir-print-debuginfo", "--mlir-print-local-scope")


def read_example(name):
    return (ROOT / "examples" / name).read_text()


def find_line_number(text, source):
    return source[: source.index(text)].count("\n") + 1


@pytest.mark.parametrize(("device", "target"), [("nvidia", "root_nvidia"), ("radeon", "root_portable")])
def test_device_calls_go_to_the_bind_of_the_device_type(device, target):
    output = run_opt(read_example("bind_routine.mlir"), f"--acc-bind-routine=device-type={device}")
    assert re.findall(r"call @(\w+)", output) == [target, "root", target, target]
    # Once in the gpu.module and once in the module.
    assert re.findall(rf"^( +)func.func private @{target}\(f32\) -> f32$", output, re.MULTILINE) == ["    ", "  "]


def test_a_missing_bind_target_can_be_an_error():
    source = read_example("bind_routine.mlir")
    errors = get_opt_error(source, "--acc-bind-routine=require-materialized")
    assert errors.startswith(f"<stdin>:{find_line_number('%on_device =', source)}:")
    assert "'root_portable' selected for device type 'none' was not materialized" in errors


def test_a_bind_applies_in_an_llvm_function():
    source = """
    acc.routine @r func(@f) bind("g") seq
    llvm.func @f(i32) attributes {acc.routine_info = #acc.routine_info<[@r]>}
    llvm.func @caller(%x: i32) {
      acc.serial {
        llvm.call @f(%x) : (i32) -> ()
        acc.yield
      }
      llvm.return
    }
    """
    output = run_opt(source, "--pass-pipeline=builtin.module(any(acc-bind-routine))")
    assert "llvm.call @g(%arg0)" in output
    assert 'llvm.func @g(i32) attributes {sym_visibility = "private"}' in output


def test_a_variable_is_wired_through_ins_and_a_constant_is_declared():
    output = run_opt(read_example("implicit_declare.mlir"), "--acc-implicit-declare")
    wired = re.search(r"(%\w+) = memref.get_global @total.*\n +acc.compute_region ins\((%\w+) = \1\)", output)
    assert f"memref.load {wired[2]}[]" in output
    assert re.findall(r"@(\w+) .*acc.declare", output) == ["rate"]


def test_a_kernel_environment_is_not_device_code():
    source = read_example("implicit_declare.mlir").replace("acc.compute_region", "scf.execute_region")
    source = source.replace("acc.yield", "scf.yield").replace('{origin = "acc.serial"}', "")
    assert run_opt(source, "--acc-implicit-declare") == run_opt(source)


@pytest.mark.parametrize("language", ["openacc", "openmp", "cuda_fortran"])
def test_a_launchs_language_is_shown_on_the_jobs_kernel(language):
    source = read_example("source_language.mlir").replace("cuda_fortran", language)
    result = execute_job(JobRequest(source=source, pipeline="gpu-kernel-outlining", targets=["sm_90"]))
    assert [kernel.source_lang for kernel in result.kernels] == [language]
    assert f"kernel_source_lang = #gpu<kernel_source_lang {language}>" in result.read_blob(result.output).decode()


def test_an_unknown_language_is_an_error():
    source = read_example("source_language.mlir").replace("cuda_fortran", "sycl")
    assert get_opt_error(source).startswith(f"<stdin>:{find_line_number('sycl', source)}:")


def test_inlined_reductions_have_the_lines_of_their_clauses():
    source = read_example("recipe_locations.mlir")
    output = run_opt(source, "--acc-recipe-materialization", *WITH_LINES)
    clauses = {find_line_number("%s =", source), find_line_number("%q =", source)}
    for op in ("arith.constant 0.0", "memref.alloca"):
        assert {int(line) for line in re.findall(rf'{op}.*"<stdin>":(\d+)', output)} == clauses
    assert min(int(line) for line in re.findall(r'"<stdin>":([1-9]\d*)', output)) == find_line_number(
        "func.func", source
    )


def test_the_copy_and_destroy_ops_have_the_line_of_their_clause():
    source = """
    acc.firstprivate.recipe @own : memref<i8> init {
    ^bb0(%original: memref<i8>):
      %copy = memref.alloc() : memref<i8>
      acc.yield %copy : memref<i8>
    } copy {
    ^bb0(%original: memref<i8>, %copy: memref<i8>):
      memref.copy %original, %copy : memref<i8> to memref<i8>
      acc.terminator
    } destroy {
    ^bb0(%original: memref<i8>, %copy: memref<i8>):
      memref.dealloc %copy : memref<i8>
      acc.terminator
    }
    func.func @f(%x: memref<i8>) {
      %own = acc.firstprivate varPtr(%x : memref<i8>) recipe(@own) -> memref<i8> loc("clause.f90":5:1)
      acc.parallel firstprivate(%own : memref<i8>) { acc.yield }
      return
    }
    """
    output = run_opt(source, "--acc-recipe-materialization", *WITH_LINES)
    assert re.findall(r'memref\.(\w+).*loc\("clause.f90":5:1\)', output) == ["alloc", "copy", "dealloc"]


def test_the_line_of_each_clause_reaches_the_ptx():
    source = read_example("recipe_locations.mlir")
    result = execute_job(JobRequest(source=source, filename="moments.mlir", targets=["sm_90"]))
    ptx = result.read_blob(result.kernels[0].artifacts["ptx"]).decode()
    file = re.search(r'\.file\s+(\d+) ".*moments.mlir"', ptx)[1]
    lines = {int(line) for line in re.findall(rf"\.loc\s+{file} ([1-9]\d*)", ptx)}
    assert {find_line_number("%s =", source), find_line_number("%q =", source)} <= lines
    assert min(lines) >= find_line_number("func.func", source)


def get_clause_order(source):
    return re.findall(
        r'acc\.(copyin|copyout) .*name = "([^"]*)"', run_opt(lower_fortran(source), "--acc-implicit-data")
    )


@pytest.mark.parametrize("clauses", ["copy(p%heat) copy(p)", "copy(p) copy(p%heat)", "copy(p%heat)"])
def test_a_record_enters_before_its_component_and_exits_after_it(clauses):
    source = read_example("parent_and_part.f90").replace("copy(p%heat) copy(p)", clauses)
    assert get_clause_order(source) == [("copyin", "p"), ("copyin", "p%heat"), ("copyout", "p%heat"), ("copyout", "p")]


def test_a_common_block_enters_before_its_member_and_exits_after_it():
    source = """
    subroutine s()
      real :: a(4), b(4)
      common /both/ a, b
      !$acc data copy(b) copy(/both/)
      !$acc end data
    end subroutine
    """
    assert get_clause_order(source) == [("copyin", "both"), ("copyin", "b"), ("copyout", "b"), ("copyout", "both")]
