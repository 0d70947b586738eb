"""Gangs, workers and lanes on memrefs, run on the emulator in a random thread order."""

from math import prod

import numpy as np
import pytest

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
from support.devices import DEVICES
from support.run import run_program

WIDE = "num_workers(%c3 : index) vector_length(%c50 : index)"


@pytest.fixture(params=DEVICES)
def run(request):
    def run_function(parameters, body, args, preamble="", seed=1):
        return run_program(preamble + format_function(parameters, body), "f", args, seed=seed, device=request.param)

    return run_function


def format_increment(address, type_, amount="%k1", name="sum"):
    old, new = f"%{name}_old", f"%{name}_new"
    return (
        f"{old} = memref.load {address} : {type_}\n"
        f"{new} = arith.addi {old}, {amount} : i64\n"
        f"memref.store {new}, {address} : {type_}\n"
    )


def wrap_in_copy_clause(body, type_=SCALAR):
    """`%s` in a `copy` clause as `%d`."""
    clause = "{dataClause = #acc<data_clause acc_copy>}"
    return (
        f"%d = acc.copyin varPtr(%s : {type_}) -> {type_} {clause}\n{body}\n"
        f"acc.copyout accPtr(%d : {type_}) to varPtr(%s : {type_}) {clause}"
    )


def format_atomic_increment(address="%d"):
    return (
        f"acc.atomic.update {address} : {SCALAR} {{\n"
        "^bb0(%old: i64):\n"
        "%new = arith.addi %old, %k1 : i64\n"
        "acc.yield %new : i64\n"
        f"}}\n"
    )


def test_code_outside_loops_runs_once_in_each_gang(run):
    inner = format_loop("%i", format_loop("%j", "", "vector"), "worker")
    body = format_construct(
        format_atomic_increment() + inner, f"num_gangs({{%c5 : index}}) {WIDE} dataOperands(%d : {SCALAR})"
    )
    assert run(f"%n: index, %s: {SCALAR}", wrap_in_copy_clause(body), [40, 100]).args[1] == 105


def test_three_gang_dimensions_partition_own_loops_and_replicate_rest(run):
    nest = format_loop(
        "%i", format_loop("%j", format_atomic_increment(), "gang({dim=%c1 : index})"), "gang({dim=%c3 : index})"
    )
    body = format_construct(nest, f"num_gangs({{%c2 : index, %c3 : index, %c4 : index}}) dataOperands(%d : {SCALAR})")
    result = run(f"%n: index, %s: {SCALAR}", wrap_in_copy_clause(body), [7, 0])
    assert result.args[1] == 7 * 7 * 3
    assert list(result.launches[0].grid) == [2, 3, 4]


def test_a_constructs_reduction_counts_each_gang_once(run):
    clause = f"%own = acc.reduction varPtr(%s : {SCALAR}) recipe(@add_i64) -> {SCALAR}\n"
    body = format_increment("%own[]", SCALAR) + format_loop(
        "%i", format_increment("%own[]", SCALAR, "%k1000", "inner"), "gang worker vector"
    )
    source = clause + format_construct(body, f"num_gangs({{%c4 : index}}) {WIDE} reduction(%own : {SCALAR})")
    assert (
        run(f"%n: index, %s: {SCALAR}", source, [999, 20], format_reduction_recipe("add")).args[1] == 20 + 4 + 999_000
    )


@pytest.mark.parametrize("levels", [("gang", "vector"), ("gang", "worker vector"), ("gang worker", "vector")])
def test_lanes_see_what_the_leader_and_the_other_lanes_wrote(run, levels):
    mirror = (
        "%last = arith.subi %m, %c1 : index\n"
        "%k = arith.subi %last, %j : index\n"
        f"%v = memref.load %a[%i, %k] : {MATRIX}\n"
    )
    columns = ("%c0", "%m", "%c1")
    row = (
        format_increment("%x[%i]", VECTOR)
        + format_loop(
            "%j",
            f"%h = memref.load %x[%i] : {VECTOR}\n" + format_increment("%a[%i, %j]", MATRIX, "%h", "a"),
            levels[1],
            bounds=columns,
        )
        + format_loop("%j", mirror + f"memref.store %v, %b[%i, %j] : {MATRIX}", levels[1], bounds=columns)
        + format_increment("%x[%i]", VECTOR, name="again")
    )
    x, a = np.arange(9), np.arange(9 * 70).reshape(9, 70)
    parameters = f"%n: index, %m: index, %x: {VECTOR}, %a: {MATRIX}, %b: {MATRIX}"
    result = run(parameters, format_construct(format_loop("%i", row, levels[0]), WIDE), [9, 70, x, a, 0 * a])
    assert np.array_equal(result.args[2], x + 2)
    assert np.array_equal(result.args[4], (a + x[:, None] + 1)[:, ::-1])


@pytest.mark.parametrize(
    "allocation",
    ["memref.alloca() : memref<70xi64>", "memref.alloca() : memref<9000xi64>", "memref.alloca(%m) : memref<?xi64>"],
    ids=["shared memory", "too large", "dynamic"],
)
@pytest.mark.parametrize("outer", ["gang", "gang worker"])
def test_a_private_array_is_shared_by_its_lanes_only(run, allocation, outer):
    type_, columns = allocation.split(" : ")[1], ("%c0", "%m", "%c1")
    fill = f"%v = memref.load %a[%i, %j] : {MATRIX}\nmemref.store %v, %t[%j] : {type_}"
    mirror = (
        "%last = arith.subi %m, %c1 : index\n"
        "%k = arith.subi %last, %j : index\n"
        f"%v = memref.load %t[%k] : {type_}\n"
        f"memref.store %v, %a[%i, %j] : {MATRIX}"
    )
    row = f"%t = {allocation}\n" + "".join(format_loop("%j", body, "vector", bounds=columns) for body in (fill, mirror))
    a = np.arange(23 * 70).reshape(23, 70)
    result = run(
        f"%n: index, %m: index, %a: {MATRIX}",
        format_construct(format_loop("%i", row, outer), "num_gangs({%c2 : index})"),
        [23, 70, a],
    )
    assert np.array_equal(result.args[2], a[:, ::-1])


def test_the_result_of_a_single_atomic_reaches_all_lanes(run):
    take = f"%ticket = memref.atomic_rmw addi %k1, %d[] : (i64, {SCALAR}) -> i64\n"
    row = take + format_loop("%j", f"memref.store %ticket, %a[%i, %j] : {MATRIX}", "vector")
    body = wrap_in_copy_clause(format_construct(format_loop("%i", row, "gang"), f"dataOperands(%d : {SCALAR})"))
    a = np.array(run(f"%n: index, %s: {SCALAR}, %a: {MATRIX}", body, [40, 0, np.zeros((40, 40), int)]).args[2])
    assert sorted(a[:, 0]) == list(range(40))
    assert (a == a[:, :1]).all()


@pytest.mark.parametrize(
    ("level", "inner", "outer"),
    [
        ("vector", "vector", "gang worker"),
        ("vector", "", "gang"),
        ("worker", "worker vector", "gang"),
        ("worker", "vector", "gang"),
        ("seq", "", "gang vector"),
        ("seq", "", "gang"),
    ],
)
def test_routine_partitions_loop_across_its_level(run, level, inner, outer):
    clause = (
        f"%t = memref.alloca() : {SCALAR}\n"
        f"memref.store %k0, %t[] : {SCALAR}\n"
        f"%own = acc.reduction varPtr(%t : {SCALAR}) recipe(@add_i64) -> {SCALAR}\n"
    )
    element = format_increment("%a[%i, %j]", MATRIX) + format_increment("%own[]", SCALAR, "%sum_new", "total")
    body = (
        clause
        + format_loop("%j", element, f"{inner} reduction(%own : {SCALAR})")
        + f"%total = memref.load %t[] : {SCALAR}\n"
        + format_increment("%x[%i]", VECTOR, "%total", "x")
    )
    preamble = format_reduction_recipe("add") + format_routine(
        "row", level, f"%i: index, %n: index, %a: {MATRIX}, %x: {VECTOR}", body
    )
    call = f"func.call @row(%i, %n, %a, %x) : (index, index, {MATRIX}, {VECTOR}) -> ()\n"
    # A worker loop beside the call leaves workers idle during it.
    idle = format_loop("%w", "", "worker") if outer == "gang" else ""
    a = np.arange(45 * 45).reshape(45, 45)
    result = run(
        f"%n: index, %a: {MATRIX}, %x: {VECTOR}",
        format_construct(format_loop("%i", call + idle, outer), WIDE),
        [45, a, np.ones(45, int)],
        preamble,
    )
    assert np.array_equal(result.args[1], a + 1)
    assert np.array_equal(result.args[2], 1 + (a + 1).sum(axis=1))


def test_gang_routine_is_partitioned_across_gangs(run):
    preamble = format_routine(
        "everything", "gang", f"%n: index, %x: {VECTOR}", format_loop("%i", format_increment("%x[%i]", VECTOR))
    )
    body = format_construct(f"func.call @everything(%n, %x) : (index, {VECTOR}) -> ()", "num_gangs({%c3 : index})")
    assert np.array_equal(
        run(f"%n: index, %x: {VECTOR}", body, [999, np.arange(999)], preamble).args[1], np.arange(999) + 1
    )


@pytest.mark.parametrize("shift", [1, 500])
def test_an_auto_loop_keeps_its_order_when_its_arrays_overlap(run, shift):
    view = "memref<?xi64, strided<[1], offset: ?>>"
    shifted = f"%v = memref.load %from[%i] : {VECTOR}\n%w = arith.addi %v, %k1 : i64\nmemref.store %w, %to[%i] : {view}"
    preamble = format_function(
        f"%n: index, %from: {VECTOR}, %to: {view}",
        format_construct(format_loop("%i", shifted, mode="auto"), kind="kernels"),
        "shifted",
    )
    body = (
        f"%head = memref.subview %x[0] [%n] [1] : {VECTOR} to memref<?xi64, strided<[1]>>\n"
        f"%from = memref.cast %head : memref<?xi64, strided<[1]>> to {VECTOR}\n"
        f"%to = memref.subview %x[%shift] [%n] [1] : {VECTOR} to {view}\n"
        + format_construct(
            f"func.call @shifted(%n, %from, %to) : (index, {VECTOR}, {view}) -> ()",
            f"dataOperands(%d : {VECTOR})",
            "data",
        ).replace("acc.yield", "acc.terminator")
    )
    expected = np.zeros(1000, int)
    result = run(
        f"%n: index, %shift: index, %s: {VECTOR}",
        wrap_in_copy_clause(body.replace("%x", "%s"), VECTOR),
        [500, shift, expected],
        preamble,
    )
    for i in range(500):
        expected[i + shift] = expected[i] + 1
    assert np.array_equal(result.args[2], expected)
    assert (prod(result.launches[0].block) == 1) == (shift == 1)


@pytest.mark.parametrize(
    ("operator", "type_", "combiner", "identity", "values", "total"),
    [
        ("add", "i8", "arith.addi", 0, [1] * 300, 45),
        ("add", "i16", "arith.addi", 0, range(100), 4951),
        ("add", "index", "arith.addi", 0, range(300), 44851),
        ("max", "f32", "arith.maximumf", "0xFF800000", [-3.5, 7.25, 2] * 99, 7.25),
        ("min", "f64", "arith.minnumf", "0x7FF0000000000000", [3.5, -7.25, 2] * 99, -7.25),
        ("mul", "f64", "arith.mulf", "1.0", [2.0] * 300, 2.0**300),
        ("land", "i1", "arith.andi", 1, [True] * 299 + [False], False),
        ("neqv", "i1", "arith.xori", 0, [True] * 300, True),
    ],
)
def test_reductions_of_other_types(run, operator, type_, combiner, identity, values, total):
    scalar, vector = f"memref<{type_}>", f"memref<?x{type_}>"
    clause = f"%own = acc.reduction varPtr(%d : {scalar}) recipe(@{operator}_{type_}) -> {scalar}\n"
    update = (
        f"%v = memref.load %x[%i] : {vector}\n"
        f"%old = memref.load %own[] : {scalar}\n"
        f"%new = {combiner} %old, %v : {type_}\n"
        f"memref.store %new, %own[] : {scalar}"
    )
    body = wrap_in_copy_clause(
        format_construct(
            clause + format_loop("%i", update, f"reduction(%own : {scalar})"), f"{WIDE} dataOperands(%d : {scalar})"
        ),
        scalar,
    )
    start = True if type_ == "i1" else 1
    result = run(
        f"%n: index, %x: {vector}, %s: {scalar}",
        body,
        [len(values), list(values), start],
        format_reduction_recipe(operator, type_, combiner, identity),
    )
    assert result.args[2] == total


def test_a_combiner_that_branches(run):
    recipe = format_reduction_recipe("max").replace(
        "%both = arith.maxsi %l, %r : i64\n  memref.store %both, %into[] : memref<i64>",
        "%larger = arith.cmpi sgt, %r, %l : i64\n  scf.if %larger { memref.store %r, %into[] : memref<i64> }",
    )
    assert "scf.if" in recipe
    clause = f"%own = acc.reduction varPtr(%d : {SCALAR}) recipe(@max_i64) -> {SCALAR}\n"
    update = (
        f"%v = memref.load %x[%i] : {VECTOR}\n"
        f"%old = memref.load %own[] : {SCALAR}\n"
        "%new = arith.maxsi %old, %v : i64\n"
        f"memref.store %new, %own[] : {SCALAR}"
    )
    body = wrap_in_copy_clause(
        format_construct(
            clause + format_loop("%i", update, f"reduction(%own : {SCALAR})"), f"dataOperands(%d : {SCALAR})"
        )
    )
    x = np.random.default_rng(0).permutation(1000)
    assert run(f"%n: index, %x: {VECTOR}, %s: {SCALAR}", body, [1000, x, 5], recipe).args[2] == 999


def test_a_trip_count_above_two_to_the_31(run):
    rarely = f"%low = arith.andi %i, %c{2**30 - 1} : index\n%is_round = arith.cmpi eq, %low, %c0 : index\n"
    nest = format_loop("%i", f"{rarely}scf.if %is_round {{\n{format_atomic_increment()}}}")
    body = wrap_in_copy_clause(format_construct(nest, f"num_gangs({{%c2 : index}}) dataOperands(%d : {SCALAR})"))
    assert run(f"%n: index, %s: {SCALAR}", body, [2**31 + 5, 0], seed=None).args[1] == 3
