"""Narrowed counters, simplified subscripts, stride specialization and scalar promotion preserve values."""

from functools import cache

import numpy as np
import pytest

from support.emulator import launch_kernel
from support.kernels import emit_kernels, format_constants, run_kernel
from support.run import run_program
from support.tools import lower_fortran

INT32_MAX = 2**31 - 1


@cache
def emit_counting_kernel():
    return emit_kernels(f"""
      gpu.func @count(%out: memref<2xindex>, %first: i32, %times: i32, %n: i32, %by: i32) kernel {{
        {format_constants(5)}
        %a = arith.index_castui %first : i32 to index
        %b = arith.index_castui %by : i32 to index
        %scale = arith.index_castui %times : i32 to index
        %small = arith.minsi %scale, %c4 : index
        %start = arith.muli %a, %small : index
        %step = arith.muli %b, %small : index
        %last = arith.index_cast %n : i32 to index
        %stop = arith.subi %last, %c1 : index
        %r:2 = scf.for %i = %start to %stop step %step iter_args(%trips = %c0, %sum = %c0) -> (index, index) {{
          %more = arith.addi %trips, %c1 : index
          %next = arith.addi %sum, %i : index
          scf.yield %more, %next : index, index
        }}
        memref.store %r#0, %out[%c0] : memref<2xindex>
        memref.store %r#1, %out[%c1] : memref<2xindex>
        gpu.return
      }}""")


@pytest.mark.parametrize(
    ("first", "times", "n", "by"),
    [
        (INT32_MAX - 9, 1, INT32_MAX, INT32_MAX),
        (2**30, 4, 9, 1),
        (1, 4, INT32_MAX, 2**30),
        (0, 1, -INT32_MAX - 1, 2**30),
        (0, 1, 0, 2**30),
    ],
    ids=["last step passes 2^31", "start is 2^32", "step is 2^32", "end is below -2^31", "end is negative"],
)
def test_a_narrow_counter_at_its_limits(first, times, n, by):
    assert "for (u32 " in emit_counting_kernel().source
    out, values = np.zeros(2, np.int64), range(first * times, n - 1, by * times)
    launch_kernel(emit_counting_kernel(), None, [out, first, times, n, by])
    assert out.tolist() == [len(values), sum(values)]


def test_wrapping_subscripts_and_scalars_that_are_read_before_their_store():
    out = np.zeros(4, np.int32)
    run_kernel(
        f"""gpu.func @k(%a: !fir.ref<!fir.array<4xi32>>, %byte: i8, %wide: i64) kernel {{
          {format_constants(5)}
          %shape = fir.shape %c4 : (index) -> !fir.shape<1>
          %large = arith.constant -127 : i8
          %one = arith.addi %byte, %large : i8
          %first = fir.array_coor %a(%shape) %one : (!fir.ref<!fir.array<4xi32>>, !fir.shape<1>, i8) -> !fir.ref<i32>
          %two = fir.convert %wide : (i64) -> i32
          fir.store %two to %first : !fir.ref<i32>
          %second = fir.array_coor %a(%shape) %two : (!fir.ref<!fir.array<4xi32>>, !fir.shape<1>, i32) -> !fir.ref<i32>
          %previous = fir.alloca i32
          scf.for %j = %c0 to %c4 step %c1 {{
            %later = arith.cmpi sgt, %j, %c0 : index
            scf.if %later {{
              %seen = fir.load %previous : !fir.ref<i32>
              fir.store %seen to %second : !fir.ref<i32>
            }}
            %now = arith.index_cast %j : index to i32
            fir.store %now to %previous : !fir.ref<i32>
          }}
          gpu.return
        }}""",
        out,
        -128,
        2**32 + 2,
    )
    assert out.tolist() == [2, 2, 0, 0]


SECTIONS = """subroutine entry(x, y)
  real(8) :: x(12, 12), y(12, 12)
  !$acc data copyin(x) copy(y)
  call smooth(x(1:6, 1:6), y(1:6, 1:6))
  call smooth(x(1::2, 1:6), y(7:12, 1:6))
  call smooth(x(1:6, 12:7:-1), y(1:6, 7:12))
  call smooth(x(12:7:-1, 1::2), y(12:7:-1, 7:12))
  !$acc end data
contains
  subroutine smooth(a, b)
    real(8) :: a(0:, -2:), b(:, :)
    integer :: two
    two = 2
    !$acc parallel loop collapse(2)
    do j = 2, 5
      do i = 2, 5
        b(i, j) = a(i - two, j - 3) + 2 * a(i, two + (j - 4) - 1) + 4 * a(i - 1, j - 4) + 8 * a(i - 1, j - 2)
      end do
    end do
  end
end"""


def test_sections_with_unit_and_non_unit_strides():
    x, y = np.arange(144.0).reshape(12, 12) ** 2, np.zeros((12, 12))
    sources = x[:6, :6], x[::2, :6], x[:6, :5:-1], x[:5:-1, ::2]
    for a, b in zip(sources, (y[:6, :6], y[6:, :6], y[:6, 6:], y[:5:-1, 6:]), strict=True):
        b[1:5, 1:5] = a[:4, 1:5] + 2 * a[2:, 1:5] + 4 * a[1:5, :4] + 8 * a[1:5, 2:]
    outcome = run_program(lower_fortran(SECTIONS), "_QPentry", [x, np.zeros((12, 12))])
    np.testing.assert_array_equal(outcome.args[1], y)


def test_shuffles_of_a_whole_warp():
    modes = {"up": lambda n: n - 5, "down": lambda n: n + 5, "xor": lambda n: n ^ 5, "idx": lambda _: 5}
    shuffles = "".join(
        f"""%{mode}, %unused{row} = gpu.shuffle {mode} %lane, %five, %all : i64
            memref.store %{mode}, %out[%c{row}, %t] : memref<4x32xi64>\n"""
        for row, mode in enumerate(modes)
    )
    out = np.zeros((4, 32), np.int64)
    run_kernel(
        f"""gpu.func @k(%out: memref<4x32xi64>) kernel {{
          {format_constants(4)}
          %t = gpu.thread_id x
          %lane = arith.index_cast %t : index to i64
          %five = arith.constant 5 : i32
          %all = arith.constant 32 : i32
          {shuffles}
          gpu.return
        }}""",
        out,
        block=32,
    )
    assert out.tolist() == [[source(n) if 0 <= source(n) < 32 else n for n in range(32)] for source in modes.values()]
