"""Every way to lower a loop must visit exactly the iterations that the source names."""

import random
from itertools import product

import pytest

from support.host_run import run_and_read_numbers
from support.opt import run_opt

INT32_MAX = 2**31 - 1
RANGES = [
    (0, 10, 1),
    (1, 10, 3),
    (10, 1, -3),
    (10, 1, -1),
    (-7, 8, 5),
    (5, 5, 1),
    (5, 5, -2),
    (5, 4, 2),
    (4, 5, -2),
    (9, 0, 1),
    (0, 9, -1),
    (INT32_MAX - 9, INT32_MAX, 2),
    (-INT32_MAX + 8, -INT32_MAX - 1, -3),
    (-INT32_MAX, INT32_MAX, 2**29),
]
LOWERED = ("acc-compute-lowering", "acc-loop-collapse")
SEQUENTIAL, INDEPENDENT, AUTO = (f"{mode} = [#acc.device_type<none>]" for mode in ("seq", "independent", "auto_"))


def get_index_range(bounds, inclusive):
    lower, upper, step = bounds
    return range(lower, upper + inclusive * (1 if step > 0 else -1), step)


def generate_cases():
    """Pairs of ranges, each with its kind of upper bound, and whether they are constants."""
    rng = random.Random(7)
    for outer, inclusive, constant in product(RANGES, (False, True), (False, True)):
        yield ((outer, inclusive), (rng.choice(RANGES), rng.random() < 0.5)), constant
    yield (((9, 0, 1), False), ((9, 0, 1), False)), False


def format_loop(variables, ranges, clauses, mode, body):
    def format_operand_group(part):
        return f"({', '.join(f'%{name}_{part}' for name in variables)} : {', '.join('i32' for _ in variables)})"

    flags = ", ".join(str(inclusive).lower() for _, inclusive in ranges)
    control = ", ".join(f"%{name} : i32" for name in variables)
    lower, upper, step = map(format_operand_group, range(3))
    return f"""acc.loop {clauses} control({control}) = {lower} to {upper} step {step} {{
      {body}
      acc.yield
    }} attributes {{{mode}, inclusiveUpperbound = array<i1: {flags}>}}"""


def format_program(clauses, mode, nested):
    """For each case, prints the number of iterations and a sum that depends on each one."""
    visit = "func.call @visit(%totals, %i, %j) : (memref<2xi64>, i32, i32) -> ()"
    parts = []
    for ranges, constant in generate_cases():
        bounds = [
            f"%{name}_{part} = arith.constant {number} : i32"
            if constant
            else f"%{name}{part} = arith.constant {number} : i32\n"
            f"%{name}_{part} = func.call @hide(%{name}{part}) : (i32) -> i32"
            for name, (numbers, _) in zip("ij", ranges, strict=True)
            for part, number in enumerate(numbers)
        ]
        if nested:
            loop = format_loop("i", ranges[:1], clauses, mode, format_loop("j", ranges[1:], "", INDEPENDENT, visit))
        else:
            loop = format_loop("ij", ranges, clauses, mode, visit)
        parts.append("\n".join(["scf.execute_region {", *bounds, "acc.parallel {", loop, "acc.yield\n}"]))
        parts.append("func.call @flush(%totals) : (memref<2xi64>) -> ()\nscf.yield\n}")
    return HELPERS + MAIN.replace("CASES", "\n".join(parts))


MAIN = """
func.func @main() {
  %totals = memref.alloca() : memref<2xi64>
  %two = arith.constant 2 : i32
  %three = arith.constant 3 : i32
  %unknown = func.call @hide(%three) : (i32) -> i32
  func.call @clear(%totals) : (memref<2xi64>) -> ()
  CASES
  return
}
"""
HELPERS = """
func.func @hide(%x: i32) -> i32 {
  return %x : i32
}
func.func @add(%totals: memref<2xi64>, %at: index, %amount: i64) {
  %old = memref.load %totals[%at] : memref<2xi64>
  %new = arith.addi %old, %amount : i64
  memref.store %new, %totals[%at] : memref<2xi64>
  return
}
func.func @visit(%totals: memref<2xi64>, %i: i32, %j: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1 : i64
  %weight = arith.constant 1009 : i64
  %wide_i = arith.extsi %i : i32 to i64
  %wide_j = arith.extsi %j : i32 to i64
  %scaled = arith.muli %wide_i, %weight : i64
  %mixed = arith.xori %scaled, %wide_j : i64
  func.call @add(%totals, %c0, %one) : (memref<2xi64>, index, i64) -> ()
  func.call @add(%totals, %c1, %mixed) : (memref<2xi64>, index, i64) -> ()
  return
}
func.func @clear(%totals: memref<2xi64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i64
  memref.store %zero, %totals[%c0] : memref<2xi64>
  memref.store %zero, %totals[%c1] : memref<2xi64>
  return
}
func.func @flush(%totals: memref<2xi64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %count = memref.load %totals[%c0] : memref<2xi64>
  %sum = memref.load %totals[%c1] : memref<2xi64>
  func.call @print(%count) : (i64) -> ()
  func.call @print(%sum) : (i64) -> ()
  func.call @clear(%totals) : (memref<2xi64>) -> ()
  return
}
"""
TILES = "gang vector tile({%two : i32, %unknown : i32})"
COLLAPSED = INDEPENDENT + ", collapse = [2], collapseDeviceType = [#acc.device_type<none>]"


@pytest.mark.parametrize(
    ("clauses", "mode", "nested", "passes"),
    [
        pytest.param("", SEQUENTIAL, False, (), id="host"),
        pytest.param("gang", INDEPENDENT, False, LOWERED, id="parallel"),
        pytest.param("", AUTO, False, LOWERED, id="auto"),
        pytest.param("gang", COLLAPSED, True, LOWERED, id="collapsed-nest"),
        pytest.param(TILES, INDEPENDENT, False, ("acc-loop-tiling",), id="tiled"),
        pytest.param(TILES, INDEPENDENT, True, ("acc-loop-tiling{grouped=true}", *LOWERED), id="tiled-nest"),
        pytest.param("tile({%three : i32})", INDEPENDENT, False, ("acc-loop-tiling",), id="partly-tiled"),
    ],
)
def test_a_loop_visits_each_iteration_once(clauses, mode, nested, passes):
    expected = []
    for ranges, _ in generate_cases():
        visits = [(i * 1009) ^ j for i, j in product(*(get_index_range(*bounds) for bounds in ranges))]
        expected += [len(visits), sum(visits)]
    assert run_and_read_numbers(format_program(clauses, mode, nested), *passes) == expected


def test_a_trip_count_may_exceed_the_type_of_the_variable():
    source = f"""
    func.func @all() {{
      %i_0 = arith.constant {-INT32_MAX - 1} : i32
      %i_1 = arith.constant {INT32_MAX} : i32
      %i_2 = arith.constant 1 : i32
      {format_loop("i", [((), True)], "", SEQUENTIAL, "")}
      return
    }}"""
    assert f"to %c{2**32} step %c1" in run_opt(source, "--acc-compute-lowering")


@pytest.mark.parametrize(("rows", "columns"), [(7, 9), (-4, -3), (0, 5)])
def test_collapsing_keeps_run_time_bounds_and_steps(rows, columns):
    source = f"""{HELPERS}
    func.func @main() {{
      %totals = memref.alloca() : memref<2xi64>
      func.call @clear(%totals) : (memref<2xi64>) -> ()
      %0 = arith.constant {rows} : index
      %1 = arith.constant {columns} : index
      %2 = arith.constant 3 : index
      acc.compute_region ins(%t = %totals, %n = %0, %m = %1, %s = %2) : (memref<2xi64>, index, index, index) {{
        %c1 = arith.constant 1 : index
        %c2 = arith.constant 2 : index
        scf.parallel (%i, %j) = (%c1, %c2) to (%n, %m) step (%s, %c2) {{
          %a = arith.index_cast %i : index to i32
          %b = arith.index_cast %j : index to i32
          func.call @visit(%t, %a, %b) : (memref<2xi64>, i32, i32) -> ()
        }}
        acc.yield
      }} {{origin = "acc.parallel"}}
      func.call @flush(%totals) : (memref<2xi64>) -> ()
      return
    }}"""
    visits = [(i * 1009) ^ j for i in range(1, rows, 3) for j in range(2, columns, 2)]
    assert run_and_read_numbers(source, "acc-loop-collapse") == [len(visits), sum(visits)]
