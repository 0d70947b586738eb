"""Hand-written OpenACC patterns that flang never emits."""

from math import prod

import numpy as np
import pytest

from support.acc_text import SCALAR, VECTOR, format_construct, format_function, format_loop, format_reduction_recipe
from support.opt import run_opt
from support.run import run_expecting_failure, run_program
from support.tools import lower_fortran

X = np.random.default_rng(1).integers(1, 9, 300)
TABLE = f"""
acc.private.recipe @table : {VECTOR} init {{
^bb0(%original: {VECTOR}):
  %zero = arith.constant 0 : index
  %size = memref.dim %original, %zero : {VECTOR}
  %copy = memref.alloc(%size) : {VECTOR}
  acc.yield %copy : {VECTOR}
}} destroy {{
^bb0(%original: {VECTOR}, %copy: {VECTOR}):
  memref.dealloc %copy : {VECTOR}
  acc.terminator
}}
"""
PRIVATE_TABLE = f"%own = acc.private varPtr(%y : {VECTOR}) recipe(@table) -> {VECTOR}\n"
LOAD = f"%v = memref.load %x[%i] : {VECTOR}\n"
COPY = f"{LOAD}memref.store %v, %y[%i] : {VECTOR}\n"


def run_function(body, before="", **options):
    """Returns the run of a function of `%x` and `%y`, and whether a launch had several blocks of several threads."""
    source = before + format_function(f"%n: index, %x: {VECTOR}, %y: {VECTOR}", body)
    outcome = run_program(source, "f", [len(X), X, 0 * X], seed=1, **options)
    return outcome, any(prod(launch.grid) > 1 and prod(launch.block) > 1 for launch in outcome.launches)


PREVIOUS = f"""%before = arith.subi %i, %c1 : index
%sum = memref.load %y[%before] : {VECTOR}\n{LOAD}%new = arith.addi %sum, %v : i64
memref.store %new, %y[%i] : {VECTOR}"""
CARRIED = f"""%total = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %k3) -> (i64) {{
  {LOAD}%new = arith.addi %sum, %v : i64\nscf.yield %new : i64
}}\nmemref.store %total, %y[%c0] : {VECTOR}"""


@pytest.mark.parametrize(
    ("body", "expected", "is_parallel"),
    [
        (f"scf.for %i = %c0 to %n step %c1 {{\n{COPY}}}", X, True),
        (f"scf.parallel (%i) = (%c0) to (%n) step (%c1) {{\n{COPY}}}", X, True),
        (CARRIED, [3 + X.sum(), *0 * X[1:]], True),
        (f"scf.for %i = %c1 to %n step %c1 {{\n{PREVIOUS}\n}}", X.cumsum() - X[0], False),
        (f"acc.loop {{\nscf.for %i = %c0 to %n step %c1 {{\n{COPY}}}\nacc.yield\n}} seq", X, False),
    ],
)
def test_plain_loops_in_kernels(body, expected, is_parallel):
    outcome, is_parallel_launch = run_function(format_construct(body, kind="kernels"))
    assert outcome.args[2].tolist() == list(expected)
    assert is_parallel_launch == is_parallel


@pytest.mark.parametrize("is_inside", [True, False])
def test_a_loops_private_array_takes_its_size_from_the_host(is_inside):
    fill = format_loop("%j", f"%w = memref.load %x[%j] : {VECTOR}\nmemref.store %w, %own[%j] : {VECTOR}", "vector")
    use = f"%v = memref.load %own[%i] : {VECTOR}\nmemref.store %v, %out[%i] : {VECTOR}"
    rows = format_loop("%i", fill + use, f"gang private(%own : {VECTOR})", bounds=("%c0", "%c5", "%c1"))
    clause = "%t = memref.alloca(%n) : memref<?xi64>\n", PRIVATE_TABLE.replace("%y", "%t")
    body = clause[0] + (format_construct(clause[1] + rows) if is_inside else clause[1] + format_construct(rows))
    outcome, is_parallel_launch = run_function(body.replace("%out", "%y"), TABLE)
    assert is_parallel_launch
    assert outcome.args[2][:6].tolist() == [*X[:5], 0]


def test_every_gang_fills_all_of_its_private_data():
    format_atomic_add = f"{LOAD}%old = memref.load %r[] : {SCALAR}\n%new = arith.addi %old, %v : i64\n"
    body = f"""%t = memref.alloca() : {SCALAR}\nmemref.store %k0, %t[] : {SCALAR}
    %r = acc.reduction varPtr(%t : {SCALAR}) recipe(@add_i64) -> {SCALAR}\n"""
    body += format_loop(
        "%i", f"{format_atomic_add}memref.store %new, %r[] : {SCALAR}", f"vector reduction(%r : {SCALAR})"
    )
    body += format_loop("%i", f"%v = memref.load %t[] : {SCALAR}\nmemref.store %v, %y[%i] : {VECTOR}", "gang vector")
    outcome, is_parallel_launch = run_function(format_construct(body), format_reduction_recipe("add"))
    assert is_parallel_launch
    assert set(outcome.args[2]) == {X.sum()}


def test_every_gang_combines_all_private_results():
    def format_atomic_add(value, address, type_=VECTOR):
        return f"%old = memref.atomic_rmw addi {value}, {address} : (i64, {type_}) -> i64"

    bins, bin_bounds = "memref<9xi64>", ("%c0", "%c9", "%c1")
    body = f"%t = memref.alloca() : {bins}\n" + format_loop(
        "%i", f"memref.store %k0, %t[%i] : {bins}", "vector", bounds=bin_bounds
    )
    body += format_loop(
        "%i",
        f"{LOAD}%k = arith.index_cast %v : i64 to index\n{format_atomic_add('%k1', '%t[%k]', bins)}",
        "gang vector",
    )
    body += format_loop(
        "%i", f"%v = memref.load %t[%i] : {bins}\n{format_atomic_add('%v', '%y[%i]')}", "vector", bounds=bin_bounds
    )
    assert run_function(format_construct(body))[0].args[2][:9].tolist() == np.bincount(X).tolist()


@pytest.mark.parametrize(
    "body",
    [
        f"%yes = arith.cmpi sgt, %n, %c0 : index\nscf.if %yes {{\n{format_loop('%i', COPY)}}}",
        f"""acc.loop gang vector {{\n%first = memref.load %x[%c0] : {VECTOR}\n%one = arith.divsi %first, %first : i64
        %step = arith.index_cast %one : i64 to index\nscf.for %i = %c0 to %n step %step {{\n{COPY}}}\nacc.yield
        }} independent""",
    ],
    ids=["in a branch", "in a container that loads its bounds"],
)
def test_nested_loop_is_partitioned_across_gangs(body):
    outcome, is_parallel_launch = run_function(format_construct(body))
    assert is_parallel_launch
    assert outcome.args[2].tolist() == X.tolist()


def test_a_captured_value_needs_no_private_clause():
    counter = "memref<i64, strided<[]>>"
    body = f"""acc.atomic.capture {{
      acc.atomic.read %mine = %next : {SCALAR}, {counter}, i64
      acc.atomic.update %next : {counter} {{\n^bb0(%old: i64):\n%new = arith.addi %old, %k1 : i64\nacc.yield %new : i64
      }}
    }}\n%v = memref.load %mine[] : {SCALAR}\nmemref.store %v, %y[%i] : {VECTOR}"""
    before = f"%mine = memref.alloca() : {SCALAR}\n%next = memref.subview %x[0] [1] [1] : {VECTOR} to {counter}\n"
    outcome, is_parallel_launch = run_function(before + format_construct(format_loop("%i", body, "gang vector")))
    assert is_parallel_launch
    assert sorted(outcome.args[2] - X[0]) == list(range(len(X)))


@pytest.mark.parametrize(
    ("update", "expected", "is_parallel"),
    [("addi %old, %v", X.sum(), True), ("subi %v, %old", X[1::2].sum() - X[::2].sum(), False)],
)
def test_atomic_updates_leave_a_loop_independent_if_they_commute(update, expected, is_parallel):
    first = "memref<i64, strided<[]>>"
    body = f"""{LOAD}%first = memref.subview %y[0] [1] [1] : {VECTOR} to {first}
    acc.atomic.update %first : {first} {{\n^bb0(%old: i64):\n%new = arith.{update} : i64\nacc.yield %new : i64\n}}"""
    outcome, is_parallel_launch = run_function(format_construct(format_loop("%i", body, mode="auto"), kind="kernels"))
    assert (outcome.args[2][0], is_parallel_launch) == (expected, is_parallel)


def test_a_kernel_maps_what_a_false_data_construct_did_not():
    kernel = format_construct(format_loop("%i", COPY.replace("%y", "%d")))
    body = f"""%no = arith.constant false\n%d = acc.create varPtr(%y : {VECTOR}) -> {VECTOR}
    acc.data if(%no) dataOperands(%d : {VECTOR}) {{\n{kernel}acc.terminator\n}}\nacc.delete accPtr(%d : {VECTOR})"""
    assert run_function(body)[0].args[2].tolist() == X.tolist()


def test_a_recursive_function_of_numbers_leaves_a_loop_independent():
    triangle = """func.func @triangle(%k: i64) -> i64 {
      %one = arith.constant 1 : i64\n%is_last = arith.cmpi sle, %k, %one : i64
      cf.cond_br %is_last, ^last, ^more\n^last:\nreturn %one : i64\n^more:
      %less = arith.subi %k, %one : i64\n%rest = func.call @triangle(%less) : (i64) -> i64
      %sum = arith.addi %k, %rest : i64\nreturn %sum : i64\n}\n"""
    body = f"{LOAD}%w = func.call @triangle(%v) : (i64) -> i64\nmemref.store %w, %y[%i] : {VECTOR}"
    outcome, is_parallel_launch = run_function(
        format_construct(format_loop("%i", body, mode="auto"), kind="kernels"), triangle
    )
    assert is_parallel_launch
    assert outcome.args[2].tolist() == (X * (X + 1) // 2).tolist()


def test_memref_atomics_run_on_the_host_too():
    body = f"""{LOAD}%a = memref.atomic_rmw addi %v, %y[%c0] : (i64, {VECTOR}) -> i64
    %b = memref.generic_atomic_rmw %y[%c1] : {VECTOR} {{
    ^bb0(%old: i64):\n%new = arith.maxsi %old, %v : i64\nmemref.atomic_yield %new : i64\n}}"""
    outcome, _ = run_function(format_construct(format_loop("%i", body)), compare=True)
    assert outcome.comparison.equal
    assert outcome.args[2][:2].tolist() == [X.sum(), X.max()]


def test_compare_reports_wrong_value_before_uncopied_array():
    fill = format_construct(format_loop("%i", f"memref.store %k1, %d[%i] : {VECTOR}"), f"dataOperands(%d : {VECTOR})")
    scratch = f"%d = acc.create varPtr(%x : {VECTOR}) -> {VECTOR}\n{fill}acc.delete accPtr(%d : {VECTOR})\n"
    stale = format_construct(format_loop("%i", COPY))
    difference = run_function(scratch + stale, compare=True)[0].comparison.first_difference
    assert (difference.name, difference.unchanged) == ("y", False)


POINTER = """subroutine aim(a)
  integer, target :: a(4)
  integer, pointer :: p(:)
  p => a(1:2)
  !$acc serial copy(a) {}
  p => a(3:4)
  p(1) = 7
  !$acc end serial
end
"""


def test_a_kernel_may_assign_only_a_private_pointer():
    kind, error = run_expecting_failure(lower_fortran(POINTER.format("")), "_QPaim", [[0] * 4])
    assert (kind, "changing what 'p' points to" in error.message) == ("unsupported", True)
    assert run_program(lower_fortran(POINTER.format("private(p)")), "_QPaim", [[0] * 4]).args[0].tolist() == [
        0,
        0,
        7,
        0,
    ]


def test_a_private_allocatable_takes_its_shape_from_the_host():
    source = """subroutine scratch(b)
      integer :: b(300), i
      integer, allocatable :: t(:)
      allocate(t(2:3))
      !$acc parallel loop private(t)
      do i = 1, 300
        t = i
        b(i) = t(2) + t(3) + size(t)
      end do
    end\n"""
    assert run_program(lower_fortran(source), "_QPscratch", [0 * X]).args[0].tolist() == list(range(4, 604, 2))


def test_a_construct_with_a_private_clause_may_be_empty():
    source = TABLE + format_function(f"%y: {VECTOR}", f"{PRIVATE_TABLE}acc.serial private(%own : {VECTOR}) {{\n}}")
    assert "acc.serial" not in run_opt(source, "--acc-to-gpu")
