"""The launch dimensions of loop nests, and that results do not depend on them."""

import numpy as np

from accforge.device.execute import execute
from accforge.executor.run.arguments import check_arguments, find_entry
from accforge.executor.run.runner import lower_entry
from accforge.executor.run.values import to_buffer
from accforge.jobs.request import JobRequest
from accforge.passes.driver import transform
from support.run import run_program
from support.tools import lower_fortran

N, M = 37, 45
A = np.random.default_rng(1).integers(-99, 99, (N, M))
ROWS, COLUMNS = np.indices((N, M)) + 1


def format_row_major_nest(before, statement, bounds="1, m"):
    return f"!$acc parallel loop\ndo i = 1, n\n{before}\n!$acc loop\ndo j = {bounds}\n{statement}\nend do\nend do\n"


def run_constructs(*constructs):
    """Each construct has a plane of `a` to itself. Returns the planes and the launches."""
    body = "".join(text.replace("@", str(plane)) for plane, text in enumerate(constructs, 1))
    source = f"subroutine f(n, m, a)\ninteger :: n, m, a(n, m, {len(constructs)}), i, j, k, t\n{body}end subroutine\n"
    result = run_program(lower_fortran(source), "_QPf", [N, M, np.stack([A] * len(constructs), axis=2)], seed=3)
    return np.moveaxis(result.args[2], 2, 0).tolist(), [
        (*launch.grid[:1], *launch.block[:2]) for launch in result.launches
    ]


def test_a_nest_in_the_wrong_order_is_collapsed_only_where_that_is_safe():
    multi_gang, one_gang = (-(-N * M // 128), 128, 1), (1, 128, 1)
    cases = [
        (format_row_major_nest("t = 3*i", "a(i, j, @) = t + j"), 3 * ROWS + COLUMNS, multi_gang),
        (format_row_major_nest("", "a(i, j, @) = j", "m, 1, -1"), COLUMNS, multi_gang),
        (format_row_major_nest("", "a(i, j, @) = 0", "m, 2"), A, one_gang),
        (format_row_major_nest("", "a(i, j, @) = 0", "1, i"), np.where(COLUMNS <= ROWS, 0, A), one_gang),
        (
            format_row_major_nest("t = a(i, 1, @)", "a(i, j, @) = t + 1"),
            np.broadcast_to(A[:, :1] + 1, A.shape),
            one_gang,
        ),
        (format_row_major_nest("", "a(i, j, @) = a(i, j, @) + a(i, j - 1, @)", "2, m"), A.cumsum(axis=1), one_gang),
    ]
    constructs, planes, launches = zip(*cases, strict=True)
    assert run_constructs(*constructs) == ([plane.tolist() for plane in planes], list(launches))


def test_launch_sizes_follow_the_trip_counts():
    def format_nest(clauses, rows, statement):
        return f"!$acc parallel loop {clauses}\ndo j = 1, {rows}\ndo i = 1, 128\n{statement}\nend do\nend do\n"

    last = "if (i == 1 .and. j == 4100) a(1, 1, @) = 1000"
    total = f"t = 0\n{format_nest('collapse(2) reduction(+:t)', 2050, 't = t + 1')}a(1, 1, @) = t\n"
    deep = "!$acc loop\ndo k = 1, 20\n!$acc atomic\na(1, 1, @) = a(1, 1, @) + 1\nend do\n"
    cube = f"a(1, 1, @) = 0\n!$acc parallel loop\ndo j = 1, 64\n!$acc loop\ndo i = 1, 70\n{deep}end do\nend do\n"
    planes, launches = run_constructs(format_nest("collapse(2)", 4100, last), total, cube)
    assert [plane[0][0] for plane in planes] == [1000, 2050 * 128, 64 * 70 * 20]
    assert launches == [(4096, 128, 1), (2048, 128, 1), (4096 // 64, 32, 1)]


def test_scalars_and_descriptors_are_correct_with_device_argument_cache():
    source = """
subroutine f(n, x, s)
  integer :: n, x(n), s, i, round, weights(2)
  integer, allocatable :: w(:)
  do round = 1, 4
    allocate(w(round/3:n)); w = round; weights = [1, round/2]; s = 5
    !$acc kernels
    do i = 1, n
      x(i) = x(i) + round/2*w(i) + size(w)
    end do
    !$acc end kernels
    !$acc parallel loop firstprivate(weights) reduction(+:s)
    do i = 1, n
      s = s + weights(2)*x(i)
    end do
    deallocate(w)
  end do
end subroutine
"""
    module = transform(lower_fortran(source), "f.mlir", "acc-to-gpu").modules[0]
    entry = find_entry([module], "_QPf")
    arguments = check_arguments(entry, [3, [0, 0, 0], 0], JobRequest(source=source))
    host, kernels = lower_entry(entry, arguments)
    inputs = [to_buffer(argument.array, argument.buffer_layout) for argument in arguments]
    outputs = execute(host, kernels, inputs, device="remote-emulator").outputs
    assert "accforge_argument_read_only" in host
    assert [np.frombuffer(data, np.int32).tolist() for data in outputs[3::2]] == [[13 + 14] * 3, [5 + 2 * 81]]
