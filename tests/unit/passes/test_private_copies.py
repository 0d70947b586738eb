"""Private copies, reductions and atomics keep their meaning through each lowering, and on the host."""

import subprocess

import pytest

from support.host_run import HOST_FALLBACK, run_and_read_numbers
from support.opt import run_opt
from support.tools import find_llvm_tool, lower_fortran

RECIPES = """
acc.private.recipe @own : memref<i64> init {
^bb0(%original: memref<i64>):
  %copy = memref.alloc() : memref<i64>
  acc.yield %copy : memref<i64>
} destroy {
^bb0(%original: memref<i64>, %copy: memref<i64>):
  memref.dealloc %copy : memref<i64>
  acc.terminator
}
acc.firstprivate.recipe @first : memref<i64> init {
^bb0(%original: memref<i64>):
  %copy = memref.alloca() : memref<i64>
  acc.yield %copy : memref<i64>
} copy {
^bb0(%original: memref<i64>, %copy: memref<i64>):
  %value = memref.load %original[] : memref<i64>
  memref.store %value, %copy[] : memref<i64>
  acc.terminator
}
acc.reduction.recipe @sum : memref<i64> reduction_operator <add> init {
^bb0(%original: memref<i64>):
  %zero = arith.constant 0 : i64
  %copy = memref.alloca() : memref<i64>
  memref.store %zero, %copy[] : memref<i64>
  acc.yield %copy : memref<i64>
} combiner {
^bb0(%into: memref<i64>, %from: memref<i64>):
  %value = memref.load %from[] : memref<i64>
  func.call @add(%into, %value) : (memref<i64>, i64) -> ()
  acc.yield %into : memref<i64>
}
func.func @add(%to: memref<i64>, %amount: i64) {
  %old = memref.load %to[] : memref<i64>
  %new = arith.addi %old, %amount : i64
  memref.store %new, %to[] : memref<i64>
  return
}
"""
PIPELINES = [
    pytest.param((), id="host"),
    pytest.param(("acc-if-clause-lowering",), id="split"),
    pytest.param(("acc-loop-tiling", "acc-recipe-materialization"), id="recipes"),
    pytest.param(
        (
            "acc-if-clause-lowering",
            "acc-legalize-serial",
            "acc-loop-tiling{grouped=true}",
            "acc-recipe-materialization",
            "acc-compute-lowering",
            "acc-specialize-for-device",
        ),
        id="device",
    ),
]


def run_and_read_variables(body, passes):
    """Runs `body` with the variables a = 10, b = 20 and c = 30."""
    setup = "\n".join(
        f"""%{name} = memref.alloca() : memref<i64>
        %{name}0 = arith.constant {start} : i64
        memref.store %{name}0, %{name}[] : memref<i64>"""
        for name, start in zip("abc", (10, 20, 30), strict=True)
    )
    report = "\n".join(
        f"%{name}1 = memref.load %{name}[] : memref<i64>\nfunc.call @print(%{name}1) : (i64) -> ()" for name in "abc"
    )
    constants = "\n".join(f"%n{number} = arith.constant {number} : i64" for number in (0, 1, 3, 7))
    flags = "%true = arith.constant true\n%false = arith.constant false"
    return run_and_read_numbers(
        f"{RECIPES}func.func @main() {{{setup}\n{constants}\n{flags}\n{body}\n{report}\nreturn}}", *passes
    )


@pytest.mark.parametrize("passes", PIPELINES)
@pytest.mark.parametrize("construct", ["acc.parallel if(%false)", "acc.serial if(%true) self(%true)"])
def test_construct_preserves_originals_of_private_copies(construct, passes):
    body = f"""
    %p = acc.private varPtr(%a : memref<i64>) recipe(@own) -> memref<i64>
    %f = acc.firstprivate varPtr(%b : memref<i64>) recipe(@first) -> memref<i64>
    %r = acc.reduction varPtr(%c : memref<i64>) recipe(@sum) -> memref<i64>
    {construct} private(%p : memref<i64>) firstprivate(%f : memref<i64>) reduction(%r : memref<i64>) {{
      memref.store %n7, %p[] : memref<i64>
      cf.br ^later
    ^later:
      %seven = memref.load %a[] : memref<i64>
      func.call @add(%f, %seven) : (memref<i64>, i64) -> ()
      %total = memref.load %f[] : memref<i64>
      memref.store %total, %r[] : memref<i64>
      acc.yield
    }}"""
    assert run_and_read_variables(body, passes) == [10, 20, 57]


@pytest.mark.parametrize("passes", PIPELINES)
def test_a_tiled_loop_copies_for_each_iteration_and_reduces_over_all(passes):
    body = """
    acc.parallel {
      %f = acc.firstprivate varPtr(%b : memref<i64>) recipe(@first) -> memref<i64>
      %r = acc.reduction varPtr(%c : memref<i64>) recipe(@sum) -> memref<i64>
      acc.loop gang vector tile({%n3 : i64}) firstprivate(%f : memref<i64>) reduction(%r : memref<i64>)
          control(%i : i64) = (%n0 : i64) to (%n7 : i64) step (%n1 : i64) {
        func.call @add(%f, %i) : (memref<i64>, i64) -> ()
        %mine = memref.load %f[] : memref<i64>
        func.call @add(%c, %mine) : (memref<i64>, i64) -> ()
        acc.yield
      } attributes {independent = [#acc.device_type<none>]}
      acc.yield
    }"""
    assert run_and_read_variables(body, passes) == [10, 20, 30 + sum(20 + i for i in range(7))]


def test_atomics_keep_their_order_on_the_host():
    body = """
    acc.atomic.capture {
      acc.atomic.read %b = %a : memref<i64>, memref<i64>, i64
      acc.atomic.write %a = %n7 : memref<i64>, i64
    }
    acc.atomic.capture {
      acc.atomic.update %a : memref<i64> {
      ^bb0(%old: i64):
        %new = arith.muli %old, %n3 : i64
        acc.yield %new : i64
      }
      acc.atomic.read %c = %a : memref<i64>, memref<i64>, i64
    }"""
    assert run_and_read_variables(body, ()) == [21, 10, 21]


FORTRAN = """
subroutine sections(a, w, m, n, s)
  real :: a(n, n), w(:), s, fixed(6)
  fixed = [0, 0, 0, 0, 0, 1]
  !$acc parallel loop gang vector tile(4, 8) reduction(+:s) firstprivate(w(m:n), fixed(5:6)) if(n > 9)
  do j = 1, n
    do i = n, 1, -2
      !$acc atomic update
      a(1, 1) = a(1, 1) + fixed(6)
      s = s + w(m) + w(m + 1) * i
      w(n) = -1
      fixed(5) = 1000
    end do
  end do
  s = s + fixed(5)
end

program main
  interface
    subroutine sections(a, w, m, n, s)
      real :: a(n, n), w(:), s
    end
  end interface
  real :: a(5, 5) = 0, w(5) = [1, 2, 3, 4, 5], s = 100
  call sections(a, w, 2, 5, s)
  print *, nint(a(1, 1)), nint(s), nint(w(5))
end
"""


@pytest.mark.parametrize("passes", PIPELINES[::3])
def test_a_fortran_section_is_copied_element_by_element(passes, tmp_path):
    pipeline = ",".join((*passes, HOST_FALLBACK, "acc-recipe-materialization"))
    (tmp_path / "host.mlir").write_text(run_opt(lower_fortran(FORTRAN), f"--pass-pipeline={pipeline}"))
    flang = find_llvm_tool("flang")
    for command in ([flang, "-fc1", "-emit-obj", "host.mlir", "-o", "host.o"], [flang, "host.o", "-o", "host"]):
        subprocess.run(command, cwd=tmp_path, check=True)
    printed = subprocess.run([tmp_path / "host"], capture_output=True, text=True, check=True).stdout
    assert printed.split() == ["15", str(100 + 5 * sum(2 + 3 * i for i in (5, 3, 1))), "5"]


def test_allocatable_bounds_do_not_apply_to_descriptor():
    source = """
subroutine sections(heap, plain, n)
  real, allocatable :: heap(:)
  real :: plain(9)
  !$acc serial firstprivate(heap(2:3), plain(n:3))
  heap(2) = plain(2)
  !$acc end serial
end
"""
    output = run_opt(lower_fortran(source), "--acc-recipe-materialization")
    maps = [line for line in output.splitlines() if "acc.firstprivate_map" in line]
    assert ["bounds(" in line for line in maps] == [False, True]
