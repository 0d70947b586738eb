"""Compute regions with private storage, predicates and reductions, lowered and run with shuffled threads."""

import numpy as np
import pytest

from accforge.device.compilers.selection import create_compiler
from support.emulator import launch_kernel
from support.kernels import emit_text, format_constants
from support.opt import get_opt_error, run_opt, try_opt

OUT = "memref<64xi32>"
SCALAR = "memref<i32>"


def format_par_dims(names):
    return f"#acc<par_dims[{names}]>"


def format_loop(variable, upper, dim, body):
    return (
        f"scf.parallel ({variable}) = (%c0) to ({upper}) step (%c1) {{\n{body}\n}} "
        f"{{acc.par_dims = {format_par_dims(dim)}}}\n"
    )


def format_program(body, sizes, private=SCALAR, owners="block_x"):
    widths = "".join(
        f"%{name}_n = arith.constant {size} : index\n%{name} = acc.par_width %{name}_n par_dim(#acc.par_dim<{name}>)\n"
        for name, size in zip(("block_x", "thread_y", "thread_x"), sizes, strict=True)
    )
    handle = f"!acc.private_type<{private}>"
    return f"""func.func @f(%array: {OUT}, %number: {SCALAR}) {{
      {widths} %private = acc.privatize par_dims({format_par_dims(owners)}) : () -> {handle}
      acc.compute_region launch(%gangs = %block_x, %workers = %thread_y, %lanes = %thread_x)
          ins(%out = %array, %sum = %number, %handle = %private) : ({OUT}, {SCALAR}, {handle}) {{
        {format_constants(65)} %zero = arith.constant 0 : i32
        %own = acc.private_local %handle {{acc.var_name = #acc.var_name<"own">}} : ({handle}) -> {private}
        {body}
        acc.yield
      }} <{{origin = "acc.parallel"}}>
      return
    }}"""


def lower_and_launch(source, result, grid, block, options=""):
    """The kernel takes only the one memref that the body uses."""
    lowered = run_opt(source, f"--pass-pipeline=builtin.module(acc-cg-to-gpu{{{options}}},gpu-kernel-outlining)")
    module = emit_text(lowered)
    create_compiler("nvrtc").compile(module.source, "sm_75")
    launch_kernel(module, None, [result], grid=grid, block=block, seed=1)
    return result.tolist()


def format_reversal(row):
    """Three times over, the lanes fill the private array and add it, back to front, to one element."""
    fill = f"%v = arith.index_cast %i : index to i32\n%x = arith.muli %v, %k32 : i32\nmemref.store %x, %own[%i] : {OUT}"
    drain = f"""%back = arith.subi %c63, %j : index
      %y = memref.load %own[%back] : {OUT}
      %old = memref.atomic_rmw addi %y, %out[{row}] : (i32, {OUT}) -> i32"""
    loops = format_loop("%i", "%c64", "thread_x", fill) + format_loop("%j", "%c64", "thread_x", drain)
    return f"scf.for %k = %c1 to %c4 step %c1 {{\n%k32 = arith.index_cast %k : index to i32\n{loops}}}"


@pytest.mark.parametrize("options", ["", "max-workgroup-shared-memory=0"])
def test_lanes_share_a_gangs_array(options):
    source = format_program(format_loop("%g", "%gangs", "block_x", format_reversal("%g")), (3, 1, 48), OUT)
    assert lower_and_launch(source, np.zeros(64, np.int32), 3, 48, options)[:4] == [6 * 2016] * 3 + [0]


@pytest.mark.parametrize(("lanes", "block"), [(16, (32, 2)), (64, (64, 4))])
@pytest.mark.parametrize("options", ["", "max-workgroup-shared-memory=0"])
def test_each_worker_has_its_own_array(lanes, block, options):
    source = format_program(format_loop("%w", "%c5", "thread_y", format_reversal("%w")), (1, 4, lanes), OUT, "thread_y")
    assert lower_and_launch(source, np.zeros(64, np.int32), 1, block, options)[:6] == [6 * 2016] * 5 + [0]


@pytest.mark.parametrize(("level", "width", "owners"), [("thread_x", 48, "thread_x"), ("thread_y", 3, "thread_y")])
def test_reduction_counts_each_part_once(level, width, owners):
    across = format_par_dims(f"block_x, {level}")
    part = f"""%v = arith.index_cast %t : index to i32
      acc.reduction_accumulate %v to %own <add> par_dims({across}) : i32 -> {SCALAR}"""
    body = format_loop("%t", "%lanes" if level == "thread_x" else "%workers", level, part)
    body += f"acc.predicate_region {{ acc.reduction_combine %own into %sum <add> par_dims({across}) : {SCALAR} }}"
    sizes = (20, 1, 48) if level == "thread_x" else (20, 3, 32)
    source = format_program(body, sizes, owners=owners)
    assert lower_and_launch(source, np.array(7, np.int32), 20, (sizes[2], sizes[1])) == 7 + 20 * sum(range(width))


@pytest.mark.parametrize("owners", ["thread_x", "block_x"])
def test_array_reduction(owners):
    count = f"""%bin = arith.remui %i, %c3 : index
      %v = arith.index_cast %i : index to i32
      %old = memref.load %own[%bin] : {OUT}
      %new = arith.addi %old, %v : i32
      memref.store %new, %own[%bin] : {OUT}"""
    body = f"""acc.predicate_region {{ scf.for %z = %c0 to %c3 step %c1 {{ memref.store %zero, %own[%z] : {OUT} }} }}
      {format_loop("%i", "%c60", "thread_x", count)}
      %bounds = acc.bounds extent(%c3 : index)
      acc.reduction_accumulate_array %own bounds(%bounds) <add> par_dims({format_par_dims("block_x, thread_x")}) : {OUT}
      acc.reduction_combine_region %own into %out : {OUT} {{
        scf.for %e = %c0 to %c3 step %c1 {{
          %a = memref.load %own[%e] : {OUT}
          %b = memref.load %out[%e] : {OUT}
          %s = arith.addi %a, %b : i32
          memref.store %s, %out[%e] : {OUT}
        }}
        acc.yield
      }}"""
    totals = lower_and_launch(format_program(body, (4, 1, 40), OUT, owners), np.zeros(64, np.int32), 4, 40)
    assert totals[:3] == [4 * sum(range(first, 60, 3)) for first in range(3)]


def test_divergent_reduction_is_rejected():
    part = f"acc.reduction_accumulate %zero to %own <add> par_dims({format_par_dims('thread_x')}) : i32 -> {SCALAR}"
    source = format_program(format_loop("%t", "%c5", "thread_x", part), (1, 1, 64), owners="thread_x")
    assert "control flow that may diverge among its threads" in get_opt_error(source, "--acc-cg-to-gpu")


def test_a_predicate_region_runs_each_write_on_the_threads_that_own_the_memory():
    body = f"""%one = arith.constant 1 : i32
      acc.predicate_region {{
        memref.store %one, %own[] : {SCALAR}
        %old = memref.atomic_rmw addi %one, %out[%c0] : (i32, {OUT}) -> i32
      }}"""
    body += format_loop(
        "%t", "%lanes", "thread_x", f"%v = memref.load %own[] : {SCALAR}\nmemref.store %v, %out[%c1] : {OUT}"
    )
    assert lower_and_launch(format_program(body, (3, 1, 64), owners="thread_x"), np.zeros(64, np.int32), 3, 64)[:2] == [
        3,
        1,
    ]


def test_a_stored_gang_result_starts_from_the_identity_in_an_earlier_launch():
    part = f"acc.reduction_accumulate %zero to %own <max> par_dims({format_par_dims('block_x')}) : i32 -> {SCALAR}"
    store = f"%v = memref.load %own[] : {SCALAR}\nacc.predicate_region {{ memref.store %v, %sum[] : {SCALAR} }}"
    lowered = run_opt(
        format_program(format_loop("%g", "%gangs", "block_x", part) + store, (4, 1, 1)), "--acc-cg-to-gpu"
    )
    _, first, second = lowered.split("gpu.launch")
    assert f"arith.constant {-(2**31)} : i32" in first
    assert "arith.maxsi" in second.partition("acc.atomic.update %arg1")[2]


@pytest.mark.parametrize(
    ("owners", "options", "memory"),
    [
        ("thread_x", "", "Local memory or registers"),
        ("thread_x", "max-thread-private-stack=256", "GPU global memory"),
        ("block_x", "", "GPU shared memory"),
        ("block_x", "max-workgroup-shared-memory=255", "GPU global memory"),
    ],
)
def test_remark_reports_memory_space_of_private_variable(owners, options, memory):
    pipeline = f"--pass-pipeline=builtin.module(acc-cg-to-gpu{{{options}}})"
    result = try_opt(format_program("", (2, 1, 32), OUT, owners), pipeline, "--remarks-filter=acc.*")
    assert f"{memory} used for own" in result.stderr
