"""What acc-to-gpu decides about loops, read from its remarks and its output."""

import re

import pytest

from accforge.passes.driver import transform
from support.acc_text import (
    MATRIX,
    SCALAR,
    VECTOR,
    format_construct,
    format_function,
    format_loop,
    format_reduction_recipe,
    format_routine,
)

PARAMETERS = f"%n: index, %x: {VECTOR}, %y: {VECTOR}, %a: {MATRIX}, %s: {SCALAR}"


def compile_body(body, preamble=""):
    return transform(preamble + format_function(PARAMETERS, body), "a.mlir", "acc-to-gpu")


def collect_remarks(body, pass_name, preamble=""):
    outcome = compile_body(body, preamble)
    assert outcome.failure is None, outcome.diagnostics
    return [item.message for item in outcome.diagnostics if item.pass_name == pass_name]


def get_output(body, preamble=""):
    outcome = compile_body(body, preamble)
    assert outcome.failure is None, outcome.diagnostics
    return outcome.output


def format_copy(target, source, prepare="", type_=VECTOR):
    return f"{prepare}\n%value = memref.load {source} : {type_}\nmemref.store %value, {target} : {type_}"


INDEPENDENT = "Loop is independent"
CARRIED = "Loop stays sequential: iterations may depend on each other through an unnamed variable"


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        (format_copy("%x[%i]", "%x[%i]"), INDEPENDENT),
        (format_copy("%x[%i]", "%x[%j]", "%j = arith.subi %i, %c1 : index"), CARRIED),
        (format_copy("%x[%i]", "%x[%j]", "%j = arith.addi %i, %n : index"), CARRIED),
        (format_copy("%x[%i]", "%x[%j]", "%j = arith.subi %n, %i : index"), CARRIED),
        (format_copy("%x[%i]", "%x[%c0]"), CARRIED),
        (format_copy("%x[%j]", "%x[%j]", "%j = arith.subi %n, %i : index"), INDEPENDENT),
        (format_copy("%x[%j]", "%x[%j]", "%j = arith.divsi %i, %c2 : index"), CARRIED),
        (format_copy("%x[%j]", "%x[%j]", "%j = arith.subi %i, %i : index"), CARRIED),
        (format_copy("%x[%j]", "%x[%j]", "%j = arith.muli %i, %n : index"), CARRIED),
        (
            format_copy(
                "%x[%j]", "%x[%j]", "%b = arith.index_cast %i : index to i8\n%j = arith.index_cast %b : i8 to index"
            ),
            CARRIED,
        ),
        (
            format_copy("%x[%e]", "%x[%o]", "%e = arith.muli %i, %c2 : index\n%o = arith.addi %e, %c1 : index"),
            INDEPENDENT,
        ),
        (format_copy("%x[%e]", "%x[%o]", "%e = arith.muli %i, %c2 : index\n%o = arith.addi %e, %c2 : index"), CARRIED),
        (format_copy("%a[%i, %c0]", "%a[%i, %n]", type_=MATRIX), INDEPENDENT),
        (format_copy("%a[%c0, %i]", "%a[%c1, %n]", type_=MATRIX), INDEPENDENT),
        (format_copy("%a[%i, %c0]", "%a[%c0, %i]", type_=MATRIX), CARRIED),
        (format_copy("%x[%i]", "%y[%n]"), f"{INDEPENDENT}, unless its arrays overlap at run time"),
        (
            format_copy(
                "%x[%j]", "%y[%i]", f"%key = memref.load %y[%i] : {VECTOR}\n%j = arith.index_cast %key : i64 to index"
            ),
            CARRIED,
        ),
        ('gpu.printf "hello"', "Loop stays sequential: the effects of 'gpu.printf' are unknown"),
    ],
)
def test_an_auto_loop_is_parallel_only_where_that_is_proved(body, verdict):
    source = format_construct(format_loop("%i", body, mode="auto"), kind="kernels")
    assert collect_remarks(source, "acc-prove-independence") == [verdict]


def test_independence_analysis_follows_calls():
    reader = format_routine("reader", "seq", f"%v: {VECTOR}", f"%first = memref.load %v[%c0] : {VECTOR}")
    call = f"func.call @reader(%x) : ({VECTOR}) -> ()\n"
    for store, verdict in (("", INDEPENDENT), (f"memref.store %k1, %x[%i] : {VECTOR}", CARRIED)):
        source = format_construct(format_loop("%i", call + store, mode="auto"), kind="kernels")
        assert collect_remarks(source, "acc-prove-independence", reader) == [verdict]


def format_store(indices):
    return f"memref.store %k1, %a[{indices}] : {MATRIX}"


def format_sparse_rows(levels=""):
    bounds = f"""%from = memref.load %y[%i] : {VECTOR}
        %start = arith.index_cast %from : i64 to index
        %end = arith.addi %start, %n : index
        memref.store %k0, %a[%c0, %i] : {MATRIX}\n"""
    return format_loop(
        "%i", bounds + format_loop("%j", format_copy("%x[%j]", "%x[%j]"), levels, bounds=("%start", "%end", "%c1"))
    )


ROW_AND_VECTORS = format_loop("%i", format_loop("%j", format_store("%i, %j")) + "\n" + format_copy("%x[%i]", "%y[%i]"))
STRIDED_ROWS = format_loop(
    "%i", format_loop("%j", "%k = arith.muli %j, %n : index\n" + format_copy("%x[%i]", "%y[%k]"))
)


@pytest.mark.parametrize(
    ("nest", "levels"),
    [
        (format_loop("%i", format_store("%i, %i")), ["gang, vector"]),
        (format_loop("%i", format_store("%i, %i"), "gang"), ["gang, vector"]),
        (format_loop("%i", format_store("%i, %i"), "worker"), ["gang, worker"]),
        (format_loop("%i", format_loop("%j", format_store("%i, %j"))), ["gang", "vector"]),
        (format_loop("%i", format_loop("%j", format_store("%j, %i"))), ["gang, vector"]),
        (format_loop("%i", format_loop("%j", format_store("%i, %j"), bounds=("%c0", "%c3", "%c1"))), ["gang, vector"]),
        (format_loop("%i", format_loop("%j", format_store("%i, %j"), "vector")), ["gang", "vector"]),
        (
            format_loop("%i", format_loop("%j", format_loop("%k", format_store("%j, %k")))),
            ["gang(dim:2)", "gang", "vector"],
        ),
        (
            format_loop("%i", format_loop("%j", format_loop("%k", format_store("%j, %k"))), "gang"),
            ["gang", "worker", "vector"],
        ),
        (format_loop("%i", format_loop("%j", format_store("%i, %j"), "gang")), ["gang, vector"]),
        (ROW_AND_VECTORS, ["gang", "vector"]),
        (STRIDED_ROWS, ["gang, vector"]),
        (format_sparse_rows(), ["gang, worker", "vector"]),
        (format_sparse_rows("vector"), ["gang, worker", "vector"]),
    ],
)
def test_contiguous_loop_is_vectorized(nest, levels):
    actual = collect_remarks(format_construct(nest), "acc-assign-levels")
    assert [text.removeprefix("Loop runs on ") for text in actual if "runs on" in text] == levels


def test_loop_sharing_gang_scratch_array_is_not_vectorized():
    scratch = "%t = memref.alloca() : memref<4xi64>\n"
    body = "memref.store %k1, %t[%c0] : memref<4xi64>\n" + format_store("%i, %i")
    [remark] = collect_remarks(format_construct(scratch + format_loop("%i", body)), "acc-assign-levels")
    assert remark.startswith("Loop runs on gang: within a gang, iterations may depend")


@pytest.mark.parametrize("kind", ["kernels", "parallel"])
def test_each_nest_gets_its_own_launch(kind):
    body = (
        format_store("%c0, %c0")
        + "\n"
        + format_loop("%i", format_store("%i, %c0"))
        + format_loop("%i", format_store("%c0, %i"))
    )
    assert get_output(format_construct(body, kind=kind)).count("gpu.launch_func") == 3


def test_a_nest_under_a_condition_has_one_gang_if_other_code_there_writes():
    nest = format_loop("%i", format_copy("%x[%i]", "%y[%i]"), "gang vector")
    body = f"%some = arith.cmpi sgt, %n, %c2 : index\nscf.if %some {{\n{format_store('%c0, %c0')}\n{nest}\n}}"
    [remark] = collect_remarks(format_construct(body, kind="kernels"), "acc-assign-levels")
    assert remark.startswith("Loop runs on vector: it has one gang only")


@pytest.mark.parametrize(
    ("clauses", "nest", "block"),
    [
        ("", format_loop("%i", format_store("%i, %i")), "128, 1, 1"),
        ("vector_length(%c100 : index)", format_loop("%i", format_store("%i, %i")), "100, 1, 1"),
        ("vector_length(%c5000 : index)", format_loop("%i", format_store("%i, %i")), "1024, 1, 1"),
        ("num_workers(%c3 : index) vector_length(%c50 : index)", format_loop("%i", format_store("%i, %i")), "50, 3, 1"),
        (
            "num_workers(%c64 : index)",
            format_loop("%i", format_loop("%j", format_store("%i, %j"), "vector"), "worker"),
            "32, 32, 1",
        ),
        ("vector_length(%c64 : index)", format_loop("%i", format_store("%i, %i"), mode="seq"), "1, 1, 1"),
        ("", format_loop("%i", format_loop("%j", format_store("%i, %j"), bounds=("%c0", "%c64", "%c1"))), "64, 1, 1"),
        (
            "",
            format_loop("%i", format_loop("%j", format_store("%i, %j"), bounds=("%c0", "%c5000", "%c1"))),
            "128, 1, 1",
        ),
        ("", format_sparse_rows(), "32, 4, 1"),
        ("vector_length(%c64 : index)", format_sparse_rows(), "64, 1, 1"),
    ],
)
def test_block_sizes(clauses, nest, block):
    assert re.findall(r"known_block_size = array<i32: (.*?)>", get_output(format_construct(nest, clauses))) == [block]


def test_a_plain_nest_needs_no_barrier_and_no_shared_memory():
    text = get_output(format_construct(format_loop("%i", format_loop("%j", format_store("%i, %j"), "vector"), "gang")))
    assert "gpu.barrier" not in text
    assert "workgroup" not in text


def test_a_reduction_shuffles_and_ends_in_one_atomic():
    clause = f"%sum = acc.reduction varPtr(%s : {SCALAR}) recipe(@add_i64) -> {SCALAR}\n"
    update = (
        f"%old = memref.load %sum[] : {SCALAR}\n%new = arith.addi %old, %k1 : i64\nmemref.store %new, %sum[] : {SCALAR}"
    )
    text = get_output(
        format_construct(clause + format_loop("%i", update, f"reduction(%sum : {SCALAR})")),
        format_reduction_recipe("add"),
    )
    assert (text.count("gpu.shuffle"), text.count("acc.atomic.update")) == (5, 1)


VECTOR_ROUTINE = format_routine("lanes", "vector", "", "")


@pytest.mark.parametrize(
    ("body", "preamble", "failure", "marked"),
    [
        (format_loop("%i", format_loop("%j", "", "worker"), "vector"), "", "input", "acc.loop worker"),
        (format_loop("%i", "func.call @lanes() : () -> ()", "vector"), VECTOR_ROUTINE, "input", "func.call"),
        (
            "acc.loop gang {\nacc.yield\n} attributes {independent = [#acc.device_type<none>], unstructured}",
            "",
            "unsupported",
            "acc.loop gang",
        ),
    ],
)
def test_unsatisfiable_parallelism_is_error_at_its_line(body, preamble, failure, marked):
    source = preamble + format_function(PARAMETERS, format_construct(body))
    outcome = transform(source, "a.mlir", "acc-to-gpu")
    assert outcome.failure == failure
    assert marked in source.splitlines()[outcome.diagnostics[-1].position.line - 1]


def test_a_gangs_scalar_that_its_lanes_reduce_into_stays_in_registers():
    own = f"%t = memref.alloca() : {SCALAR}\nmemref.store %k0, %t[] : {SCALAR}\n"
    clause = f"%sum = acc.reduction varPtr(%t : {SCALAR}) recipe(@add_i64) -> {SCALAR}\n"
    lanes = format_loop("%j", f"memref.store %k1, %sum[] : {SCALAR}", f"vector reduction(%sum : {SCALAR})")
    result = f"%total = memref.load %t[] : {SCALAR}\nmemref.store %total, %x[%i] : {VECTOR}"
    body = format_construct(format_loop("%i", own + clause + lanes + result, "gang"))
    assert collect_remarks(body, "acc-place-private-storage", format_reduction_recipe("add")) == []
    assert "acc.atomic.update" not in get_output(body, format_reduction_recipe("add"))
