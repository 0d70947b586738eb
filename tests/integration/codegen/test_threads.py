"""Shuffles, reductions, shared memory and atomics, run by many threads in a random order."""

import numpy as np
import pytest

from support.kernels import format_constants, run_kernel


@pytest.mark.parametrize(("type_", "dtype", "width"), [("i8", "i1", 32), ("f64", "f8", 20)])
def test_shuffles(type_, dtype, width):
    lanes = np.arange(width)
    sources = {"xor": lanes ^ 5, "up": lanes - 5, "down": lanes + 5, "idx": lanes * 0 + 5}
    steps = "\n".join(
        f"""%{mode}, %{mode}_ok = gpu.shuffle {mode} %x, %five, %width : {type_}
            memref.store %{mode}, %out[%c{row}, %i] : memref<4x?x{type_}>
            memref.store %{mode}_ok, %valid[%c{row}, %i] : memref<4x?xi1>"""
        for row, mode in enumerate(sources)
    )
    values, out, valid = (lanes * -3).astype(dtype), np.zeros((4, width), dtype), np.zeros((4, width), bool)
    run_kernel(
        f"""gpu.func @test(%in: memref<?x{type_}>, %out: memref<4x?x{type_}>, %valid: memref<4x?xi1>, %width: i32)
              kernel {{
              {format_constants(4)}
              %five = arith.constant 5 : i32
              %i = gpu.lane_id
              %x = memref.load %in[%i] : memref<?x{type_}>
              {steps}
              gpu.return
            }}""",
        *(values, out, valid, width),
        block=width,
    )
    source_lanes = np.array(list(sources.values()))
    np.testing.assert_array_equal(valid, (source_lanes >= 0) & (source_lanes < width))
    np.testing.assert_array_equal(out, values[np.where(valid, source_lanes, lanes)])


@pytest.mark.parametrize("block", [(64, 1, 1), (7, 5, 2)])
def test_reductions_and_shared_memory(block):
    count = int(np.prod(block))
    values, out = np.random.default_rng(2).integers(-99, 99, count).astype(np.int32), np.zeros((6, count), np.int32)
    shared = "#gpu.address_space<workgroup>"
    run_kernel(
        f"""gpu.func @test(%in: memref<?xi32>, %out: memref<6x?xi32>)
              workgroup(%fixed : memref<99xi32, {shared}>) kernel {{
              {format_constants(6)}
              %warp = gpu.subgroup_id : index
              %size = gpu.subgroup_size : index
              %lane = gpu.lane_id
              %first = arith.muli %warp, %size : index
              %i = arith.addi %first, %lane : index
              %x = memref.load %in[%i] : memref<?xi32>
              %0 = gpu.all_reduce add %x uniform {{}} : (i32) -> i32
              %1 = gpu.all_reduce %x {{
              ^bb0(%a: i32, %b: i32):
                %larger = arith.maxsi %a, %b : i32
                gpu.yield %larger : i32
              }} : (i32) -> i32
              %2 = gpu.subgroup_reduce minsi %x : (i32) -> i32
              %3 = gpu.subgroup_reduce xor %x cluster(size = 4, stride = 2) : (i32) -> i32
              %bytes = gpu.dynamic_shared_memory : memref<?xi8, {shared}>
              %dynamic = memref.view %bytes[%c0][] : memref<?xi8, {shared}> to memref<99xi32, {shared}>
              memref.store %x, %fixed[%i] : memref<99xi32, {shared}>
              memref.store %x, %dynamic[%i] : memref<99xi32, {shared}>
              gpu.barrier scope <subgroup>
              %4 = memref.load %fixed[%first] : memref<99xi32, {shared}>
              gpu.barrier
              %5 = memref.load %dynamic[%lane] : memref<99xi32, {shared}>
              {" ".join(f"memref.store %{i}, %out[%c{i}, %i] : memref<6x?xi32>" for i in range(6))}
              gpu.return
            }}""",
        *(values, out),
        block=block,
        shared_bytes=400,
    )
    for i in range(count):
        warp, cluster = values[i // 32 * 32 :][:32], values[i // 8 * 8 :][i % 2 : 8 : 2]
        expected = [values.sum(), values.max(), warp.min(), np.bitwise_xor.reduce(cluster), warp[0], values[i % 32]]
        assert out[:, i].tolist() == expected


CELLS = ("unit", "before", "after", "swapped")


def format_scalar_view(name, type_, index):
    """A rank-0 view of the element that lies `index` bytes into `%memory`."""
    return f"""%{name}_bytes = arith.constant {index} : index
               %{name} = memref.view %memory[%{name}_bytes][] : memref<?xi8> to memref<{type_}>"""


@pytest.mark.parametrize(
    ("type_", "dtype", "add"),
    [
        ("i8", "i1", "arith.addi"),
        ("i16", "i2", "arith.addi"),
        ("i32", "i4", "arith.addi"),
        ("f64", "f8", "arith.addf"),
        ("complex<f32>", "c8", "complex.add"),
        ("complex<f64>", "c16", "complex.add"),
    ],
)
def test_atomic_captures_see_each_step_once(type_, dtype, add):
    size, t = np.dtype(dtype).itemsize, type_
    memory, seen = np.zeros(5, dtype), np.zeros((3, 96), dtype)
    memory[0] = 1
    region = f"{{ ^bb0(%x: {t}):\n %y = {add} %x, %one : {t}\n acc.yield %y : {t} }}"

    def format_read(name):
        return f"acc.atomic.read %local = %{name} : memref<{t}>, memref<{t}>, {t}"

    captures = [
        f"{format_read('before')}\n acc.atomic.update %before : memref<{t}> {region}",
        f"acc.atomic.update %after : memref<{t}> {region}\n {format_read('after')}",
        f"{format_read('swapped')}\n acc.atomic.write %swapped = %1 : memref<{t}>, {t}",
    ]
    steps = "\n".join(
        f"""acc.atomic.capture {{ {capture} }}
            %{row} = memref.load %local[] : memref<{t}>
            memref.store %{row}, %seen[%c{row}, %i] : memref<3x?x{t}>"""
        for row, capture in enumerate(captures)
    )
    run_kernel(
        f"""gpu.func @test(%memory: memref<?xi8>, %seen: memref<3x?x{t}>) kernel {{
              {format_constants(3)}
              {" ".join(format_scalar_view(name, t, size * position) for position, name in enumerate(CELLS))}
              %i = gpu.global_id x
              %local = memref.alloca() : memref<{t}>
              {format_read("unit")}
              %one = memref.load %local[] : memref<{t}>
              {steps}
              gpu.return
            }}""",
        *(memory.view(np.int8), seen),
        grid=2,
        block=48,
    )
    assert memory[[0, 1, 2, 4]].tolist() == [1, 96, 96, 0]
    assert np.sort(seen[0]).tolist() == list(range(96))
    assert np.sort(seen[1]).tolist() == list(range(1, 97))
    assert np.sort(np.append(seen[2], memory[3])).tolist() == list(range(97))


def test_read_modify_write():
    values = np.random.default_rng(3).integers(-50, 50, 40).astype(np.int64) | 1
    kinds = {
        "addi": 3 + values.sum(),
        "muli": 3 * values.prod(),
        "andi": 3 & np.bitwise_and.reduce(values),
        "ori": 3 | np.bitwise_or.reduce(values),
        "maxs": values.max(),
        "mins": values.min(),
        "maxu": values[values < 0].max(),
        "minu": min(3, values[values > 0].min()),
    }
    steps = "\n".join(
        f"%{row} = memref.atomic_rmw {kind} %x, %out[%c{row}] : (i64, memref<?xi64>) -> i64"
        for row, kind in enumerate(kinds)
    )
    out = np.full(10, 3, np.int64)
    run_kernel(
        f"""gpu.func @test(%in: memref<?xi64>, %out: memref<?xi64>) kernel {{
              {format_constants(10)}
              %i = gpu.thread_id x
              %x = memref.load %in[%i] : memref<?xi64>
              {steps}
              %less = memref.generic_atomic_rmw %out[%c8] : memref<?xi64> {{
              ^bb0(%old: i64):
                %square = arith.muli %x, %x : i64
                %new = arith.subi %old, %square : i64
                memref.atomic_yield %new : i64
              }}
              %ten = arith.constant 10 : i64
              %flipped = memref.generic_atomic_rmw %out[%c9] : memref<?xi64> {{
              ^bb0(%old: i64):
                %new = arith.subi %ten, %old : i64
                memref.atomic_yield %new : i64
              }}
              gpu.return
            }}""",
        *(values, out),
        block=len(values),
    )
    assert out.tolist() == [*kinds.values(), 3 - (values**2).sum(), 3]


def test_atomics_on_private_memory():
    out = np.zeros(2, np.int32)
    run_kernel(
        f"""gpu.func @test(%out: memref<2xi32>, %x: i32) kernel {{
              {format_constants(2)}
              %own = memref.alloca() : memref<i32>
              %0 = memref.atomic_rmw assign %x, %own[] : (i32, memref<i32>) -> i32
              %1 = memref.atomic_rmw addi %x, %own[] : (i32, memref<i32>) -> i32
              %2 = memref.atomic_rmw muli %x, %own[] : (i32, memref<i32>) -> i32
              %3 = memref.load %own[] : memref<i32>
              memref.store %2, %out[%c0] : memref<2xi32>
              memref.store %3, %out[%c1] : memref<2xi32>
              gpu.return
            }}""",
        *(out, 5),
    )
    assert out.tolist() == [10, 50]
