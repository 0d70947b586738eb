"""Input that expands far beyond its length fails as `limit`, at its line. Long chains below the limits compile."""

import sys
from dataclasses import replace

import pytest

from accforge.common.run_limits import Limits
from accforge.common.size_limits import SizeLimits
from accforge.executor.job import execute_job
from accforge.jobs.request import JobRequest
from support import large_inputs as large
from support.jobs import OPENACC_REQUEST, generate_addition_chain
from support.opt import run_opt


def run_job(request, **sizes):
    return execute_job(JobRequest(**request), limits=Limits(sizes=SizeLimits(**sizes)))


def get_limit_error(request, **sizes):
    result = run_job(request, **sizes)
    assert result.failure == "limit", result.log[:1000]
    return result.diagnostics[-1]


def format_doubling_aliases(sigil, first, pair, levels=80):
    lines = (f"{sigil}a{n + 1} = {pair.format(f'{sigil}a{n}')}\n" for n in range(levels))
    return f"{sigil}a0 = {first}\n{''.join(lines)}"


def create_kernel_request(body, before=""):
    head = "func.func @f(%a: memref<f32>, %k: !fir.ref<i32>)"
    return {"source": f"{before}\n{head} {{ acc.serial {{\n{body}\nacc.yield }} return }}", "targets": ["sm_90"]}


def create_memref_global_request(count, value):
    memref = f"memref<{count}xf32>"
    use = f"%g = memref.get_global @g : {memref}\n%i = arith.constant 1 : index\n%v = memref.load %g[%i] : {memref}"
    use += "\nmemref.store %v, %a[] : memref<f32>"
    return create_kernel_request(use, f'memref.global "private" constant @g : {memref} = dense<{value}>')


def create_fir_global_request(count, value):
    array = f"!fir.array<{count}xi32>"
    definition = f"""fir.global @g constant : {array} {{
      %u = fir.undefined {array}
      %c = arith.constant {value} : i32
      %r = fir.insert_on_range %u, %c from (0) to ({count - 1}) : ({array}, i32) -> {array}
      fir.has_value %r : {array}
    }}"""
    use = f"""%g = fir.address_of(@g) : !fir.ref<{array}>
      %p = fir.convert %g : (!fir.ref<{array}>) -> !fir.ref<i32>
      %v = fir.load %p : !fir.ref<i32>
      fir.store %v to %k : !fir.ref<i32>"""
    return create_kernel_request(use, definition)


def create_private_array_request(shape):
    return create_kernel_request(f"%m = memref.alloca() : memref<{shape}xf32>")


HUGE = {
    "splat": ({"source": "\n%c = arith.constant dense<1.0> : tensor<99999x99999xf32>"}, 2, "256 MiB"),
    "type aliases": ({"source": format_doubling_aliases("!", "i32", "tuple<{0}, {0}>")}, 24, "256 MiB"),
    "attribute aliases": ({"source": format_doubling_aliases("#", "1", "[{0}, {0}]")}, 25, "256 MiB"),
    "location aliases": (
        {"source": format_doubling_aliases("#", "loc(unknown)", "loc(callsite({0} at {0}))")},
        23,
        "256 MiB",
    ),
    "literal": ({"source": f"\n%c = arith.constant {'9' * 9000} : i64"}, 2, "4000 digits"),
    "extent": ({"source": f"\nfunc.func private @f(memref<{'9' * 9000}xf32>)"}, 2, "4000 digits"),
    "uncountable array": (
        create_private_array_request("4000000000x4000000000x4000000000"),
        3,
        "overflows the index type",
    ),
    "unaddressable array": (create_private_array_request(1 << 60), 3, "address space"),
    "memref global": (create_memref_global_request(9_000_000, 1.0), 1, "32 MiB"),
    "fir global": (create_fir_global_request(10**9, 7), 1, "32 MiB"),
    "passes": ({"source": "", "pipeline": "cse," * 50_000 + "\ncse"}, 2, "50000 steps"),
    "named pipelines": ({"source": "", "pipeline": ",".join(["acc-to-gpu"] * 2000)}, 1, "50000 steps"),
    "parts": (large.generate_split_input(10_001), 20_000, "10001 parts"),
    "passes on parts": (large.generate_split_input(30, pipeline=",".join(["cse"] * 2000)), 50, "50000 steps"),
}


@pytest.mark.parametrize(("request_", "line", "words"), HUGE.values(), ids=HUGE)
def test_the_default_limits(request_, line, words):
    error = get_limit_error(request_)
    assert (error.line, words in error.message) == (line, True), error


@pytest.mark.parametrize("make", [create_memref_global_request, create_fir_global_request])
def test_large_zero_global_is_not_expanded(make):
    result = run_job(make(9_000_000, 0.0 if make is create_memref_global_request else 0))
    cuda = result.read_blob(result.kernels[0].artifacts["cuda"])
    assert len(cuda) < 100_000
    assert b"[9000000];" in cuda or b"[4500000];" in cuda


def test_splats_share_one_limit():
    def create_splat_request(count):
        return {"source": "".join(f"%c{n} = arith.constant dense<1> : tensor<1001xi8>\n" for n in range(count))}

    assert run_job(create_splat_request(3), max_expansion=3000).failure is None
    assert get_limit_error(create_splat_request(4), max_expansion=3000).line == 4


def test_each_use_of_an_alias_counts():
    uses = "".join(f"func.func private @f{n}(tuple<!a>)\n" for n in range(20))
    assert get_limit_error({"source": f"!a = tuple<i32>\n{uses}"}, max_expansion=100).line == 12


def test_diagnostics_are_truncated_at_limit():
    assert run_job(large.generate_split_input(5, "%x = %y\n"), max_diagnostics=5).failure == "input"
    result = run_job(large.generate_split_input(500, "%x = %y\n"), max_diagnostics=5)
    assert (result.failure, len(result.diagnostics), result.diagnostics[-1].line) == ("limit", 7, 11)


def test_remark_limit_stops_pipeline():
    request = large.AXES["kernels-loops"].request(4)
    result = run_job(request, max_diagnostics=2)
    assert (result.failure, result.output) == ("limit", None)
    assert len(result.steps) < len(run_job(request).steps)


@pytest.mark.parametrize("request_", [{"source": generate_addition_chain(100)}, large.generate_split_input(200)])
def test_output_limit_is_enforced(request_):
    assert "limit of 1 KiB" in get_limit_error(request_, max_output=1024).message


def test_the_steps_before_the_limit_are_kept():
    request = OPENACC_REQUEST | {"targets": []}
    complete, truncated = run_job(request), run_job(request, max_stored=8192)
    assert (truncated.failure, truncated.output) == ("limit", None)
    assert "steps are over their limit of 8 KiB" in truncated.log
    assert 0 < len(truncated.steps) < len(complete.steps)
    assert truncated.step_ir == complete.step_ir[: len(truncated.steps)]


def test_limits_do_not_change_a_result_below_them():
    tight_limits = replace(SizeLimits(), max_parts=3, max_steps=3)
    assert (
        run_job(large.generate_split_input(3), **vars(tight_limits)).output
        == run_job(large.generate_split_input(3)).output
        is not None
    )


@pytest.mark.parametrize("make", [large.generate_index_chain, large.generate_bound_chain])
def test_a_chain_longer_than_the_stack_is_analysed(make):
    source = make(3200)["source"]
    assert "independent = " in run_opt(source, "--acc-prove-independence", "--acc-assign-levels", "--acc-size-launches")


@pytest.fixture
def stack_of_a_new_process():
    """An earlier test with a higher limit on nesting leaves the interpreter's limit raised."""
    previous_limit = sys.getrecursionlimit()
    sys.setrecursionlimit(1000)
    yield
    sys.setrecursionlimit(previous_limit)


@pytest.mark.usefixtures("stack_of_a_new_process")
def test_a_chain_of_calls_that_is_too_long_is_located():
    request = large.generate_routine_chain(2000) | {"pipeline": "acc-prove-independence"}
    error = get_limit_error(request)
    assert "chain of calls" in error.message
    assert error.line > 1


def test_too_many_arrays_for_an_overlap_test_are_remarked_on():
    def collect_remarks(count):
        result = run_job(large.generate_arrays(count) | {"pipeline": "acc-prove-independence"})
        return [item.message for item in result.diagnostics]

    assert collect_remarks(64) == ["Loop is independent, unless its arrays overlap at run time"]
    assert collect_remarks(65) == ["Loop stays sequential: over 2048 pairs of its arrays may overlap"]


@pytest.mark.parametrize(
    "op",
    [
        "arith.shli %one, %far : i100000",
        "arith.divui %all, %far : i100000",
        "arith.extui %byte : i8 to i100000",
        "arith.fptoui %real : f32 to i100000",
        "arith.subi %far, %far : i100000",
        "arith.xori %far, %far : i100000",
    ],
)
def test_integers_too_wide_to_print_are_not_folded(op):
    source = f"""func.func @f() -> i100000 {{
      %one = arith.constant 1 : i100000
      %far = arith.constant 90000 : i100000
      %all = arith.constant -1 : i100000
      %byte = arith.constant 3 : i8
      %real = arith.constant 3.0 : f32
      %result = {op}
      return %result : i100000
    }}"""
    assert op.split()[0] in run_opt(source, "--canonicalize")


def test_columns_count_bytes_along_a_long_line():
    source = large.generate_single_line(3)["source"]
    printed = run_opt(source, "--mlir-print-debuginfo", "--mlir-print-local-scope")
    for index in range(3):
        column = source.encode().index(f"%c{index} = ".encode()) + len("%c0 = ") + 1
        assert f'loc("<stdin>":1:{column})' in printed
