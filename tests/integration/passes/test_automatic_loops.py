"""How `kernels` parallelizes memref loops without clauses: the resulting values and thread counts."""

from math import prod

import numpy as np
import pytest

from support.acc_text import VECTOR, format_construct, format_function, format_loop
from support.run import run_program

N = 12
X = np.random.default_rng(1).integers(1, 99, N * N * 2)
SQUARE = "%size = arith.muli %n, %n : index\n%many = arith.addi %size, %size : index\n"
FULL_BOUNDS = ("%c0", "%many", "%c1")


def run_kernels_region(body, before="", after="", clauses=""):
    """Returns `x` afterwards, and the number of threads in each launch."""
    source = format_function(
        f"%n: index, %x: {VECTOR}", SQUARE + before + format_construct(body, clauses, kind="kernels") + after
    )
    outcome = run_program(source, "f", [N, X], seed=1)
    return outcome.args[1], [prod(launch.grid) * prod(launch.block) for launch in outcome.launches]


def format_update(address, operand, type_=VECTOR):
    return f"""%old = memref.load {address} : {type_}
    %new = arith.addi %old, {operand} : i64
    memref.store %new, {address} : {type_}\n"""


@pytest.mark.parametrize(
    ("step", "expected", "is_parallel"),
    [
        ("%r = arith.subi %t, %v : i64", 50 - X.sum(), True),
        ("%r = arith.xori %v, %t : i64", np.bitwise_xor.reduce(X, initial=50), True),
        ("%p = arith.cmpi slt, %t, %v : i64\n%r = arith.select %p, %v, %t : i64", X.max(), True),
        ("%p = arith.cmpi ult, %t, %v : i64\n%r = arith.select %p, %t, %v : i64", X.min(), True),
        ("%r = arith.subi %v, %t : i64", 50 + X[1::2].sum() - X[::2].sum(), False),
        ("%p = arith.addi %t, %v : i64\n%r = arith.minsi %p, %v : i64", X[-1], False),
    ],
)
def test_only_order_independent_update_is_reduction(step, expected, is_parallel):
    before = "%s = memref.alloca() : memref<i64>\n%start = arith.constant 50 : i64\n"
    before += "memref.store %start, %s[] : memref<i64>\n"
    body = f"""%t = memref.load %s[] : memref<i64>\n%v = memref.load %x[%i] : {VECTOR}
    {step}\nmemref.store %r, %s[] : memref<i64>"""
    after = f"\n%total = memref.load %s[] : memref<i64>\nmemref.store %total, %x[%c0] : {VECTOR}"
    x, threads = run_kernels_region(format_loop("%i", body, mode="auto", bounds=FULL_BOUNDS), before, after)
    assert (x[0], threads[0] > 1) == (expected, is_parallel)


@pytest.mark.parametrize(("inclusive", "width"), [(False, N), (True, N + 1)])
def test_flattened_rows_are_independent_only_if_disjoint(inclusive, width):
    inner = "%k = arith.addi %row, %j : index\n" + format_update("%x[%k]", "%w")
    outer = "%row = arith.muli %i, %n : index\n%w = arith.index_cast %i : index to i64\n"
    x, threads = run_kernels_region(
        format_loop("%i", outer + format_loop("%j", inner, mode="seq", inclusive=inclusive), mode="auto")
    )
    expected = X.copy()
    for i in range(N):
        expected[i * N : i * N + width] += i
    assert np.array_equal(x, expected)
    assert (threads[0] > 1) is not inclusive


@pytest.mark.parametrize("size", [1, 2])
def test_subviews_are_independent_only_if_disjoint(size):
    view = f"memref<{size}xi64, strided<[1], offset: ?>>"
    body = f"""%part = memref.subview %x[%i] [{size}] [1] : {VECTOR} to {view}
    %w = memref.load %part[%c{size - 1}] : {view}\n""" + format_update("%part[%c0]", "%w", view)
    x, threads = run_kernels_region(format_loop("%i", body, mode="auto"))
    assert np.array_equal(x[:N], X[:N] + X[size - 1 : N + size - 1])
    assert (threads[0] > 1) == (size == 1)


@pytest.mark.parametrize(("clauses", "after"), [("", ""), ("async", "\nacc.wait")])
def test_overwritten_value_is_saved_on_each_host_loop_iteration(clauses, after):
    nest = f"%first = memref.load %x[%c0] : {VECTOR}\n" + format_loop(
        "%i", format_update("%x[%i]", "%first"), mode="auto", bounds=FULL_BOUNDS
    )
    x, threads = run_kernels_region(f"scf.for %t = %c0 to %c2 step %c1 {{\n{nest}\n}}", after=after, clauses=clauses)
    assert np.array_equal(x, X + 3 * X[0])
    assert threads == [1, 384] * 2
