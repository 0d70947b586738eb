"""Routines and `declare` variables of one file serve the kernels of another."""

import re
import subprocess

import pytest

from accforge.passes.driver import transform
from accforge.passes.linking.embedded_code import parse_embedded_units
from support.fc import DEVICES, build_executable, get_program_output, run_fc
from support.tools import lower_fortran

TABLES = """
module tables
  implicit none
  real :: scale = 2, on_device = 1, linked(3) = 0, in_block
  real, allocatable :: table(:)
  real, parameter :: weights(3) = [1, 2, 3]
  common /block/ in_block
  !$acc declare copyin(scale) create(table, on_device, /block/) link(linked)
contains
  real function looked_up(i)
    !$acc routine seq
    integer, value :: i
    integer :: own(2)
    own = [100, 200]
    looked_up = scale * table(i) + own(i)
  end function
  subroutine add_one(row, n)
    !$acc routine vector
    integer :: n, i
    real :: row(n)
    !$acc loop vector
    do i = 1, n
      row(i) = row(i) + 1
    end do
  end subroutine
  real function negated(x)
    !$acc routine seq
    real :: x
    negated = -x
  end function
  real function bound(x)
    !$acc routine seq bind(negated)
    real :: x
    bound = x
  end function
  subroutine fill()
    !$acc serial
    on_device = 40
    in_block = 50
    !$acc end serial
  end subroutine
end module
"""
# Only device code calls this one.
ONLY_ON_DEVICE = """
real function first_of(values, i)
  !$acc routine seq nohost
  use tables
  real :: values(*)
  integer :: i, own(2)
  own = [1000, 2000]
  first_of = values(1) + own(i) + weights(i) * scale + linked(i)
end function
"""
UNUSED = """
subroutine unused(x)
  !$acc serial
  call nowhere(x)
  !$acc end serial
end
"""
ALLOCATES = """
subroutine resize(n)
  use tables
  if (allocated(table)) deallocate(table)
  allocate(table(n))
end
"""
MAIN = """
program main
  use tables
  implicit none
  real :: found(2, 4), rows(4, 3)
  real, external :: first_of
  !$acc routine(first_of) seq
  integer :: i
  call resize(1)
  call resize(2)
  table = [5, 6]
  linked = 0.5
  rows = 7
  !$acc update device(table)
  call fill()
  !$acc parallel loop gang
  do i = 1, 3
    call add_one(rows(:, i), 4)
  end do
  !$acc parallel loop copyin(linked)
  do i = 1, 2
    found(i, 1) = looked_up(i)
    found(i, 2) = first_of(rows, i)
    found(i, 3) = on_device + in_block + weights(i)
    found(i, 4) = bound(real(i))
  end do
  print '(*(f0.1, :, 1x))', found, sum(rows)
end program
"""
CALLER = "program main\nreal :: x\nx = 1\n!$acc serial copy(x)\ncall helper(x)\n!$acc end serial\nend\n"


def write_sources(directory, **sources):
    for name, text in sources.items():
        (directory / f"{name}.f90").write_text(text)
    return [f"{name}.f90" for name in sources]


def test_a_static_library_gives_routines_and_variables(tmp_path):
    members = write_sources(tmp_path, tables=TABLES, only=ONLY_ON_DEVICE, unused=UNUSED, allocates=ALLOCATES)
    assert run_fc(tmp_path, "-c", "-O2", *members) == 0
    objects = [name.replace(".f90", ".o") for name in members]
    subprocess.run(["ar", "rcs", "libtables.a", *objects], cwd=tmp_path, check=True)
    program = build_executable(tmp_path, *write_sources(tmp_path, main=MAIN), "-L.", "-ltables", "-Wl,--gc-sections")
    for device in DEVICES:
        assert get_program_output(program, device) == "110.0 212.0 1010.5 2012.5 91.0 92.0 -1.0 -2.0 96.0\n"


@pytest.fixture(scope="module")
def caller(tmp_path_factory):
    directory = tmp_path_factory.mktemp("caller")
    assert run_fc(directory, "-c", "-fPIC", *write_sources(directory, caller=CALLER)) == 0
    return directory / "caller.o"


@pytest.mark.parametrize(
    ("helper", "complaint"),
    [
        ("subroutine helper(x)\nend", "caller.f90:5:1: error: no file of the program has device code for 'helper'"),
        ("subroutine helper(x, y)\n!$acc routine seq\nend", "does not match the arguments and result of 'helper'"),
        (
            "subroutine helper(x)\n!$acc routine vector\nend",
            "'helper' is a vector routine, but this file declares it as",
        ),
        (
            "module m\nreal :: gain\nend\nsubroutine helper(x)\nuse m\n!$acc routine seq\nx = gain\nend",
            "'gain' needs a `declare` directive, because a kernel of another file uses it through 'helper'",
        ),
    ],
    ids=["missing", "arguments", "level", "undeclared"],
)
def test_link_rejects_invalid_device_references(caller, helper, complaint, tmp_path, capfd):
    assert run_fc(tmp_path, caller, *write_sources(tmp_path, helper=helper), "-o", "program") != 0
    assert complaint in capfd.readouterr().err
    assert not (tmp_path / "program").exists()


def test_a_shared_library_with_device_code_is_refused(caller, tmp_path, capfd):
    assert run_fc(tmp_path, "-shared", caller, "-o", "libcaller.so") != 0
    assert "a shared library cannot hold OpenACC device code" in capfd.readouterr().err


def test_unsupported_device_code_is_reported_when_its_file_is_compiled(tmp_path, capfd):
    sources = write_sources(
        tmp_path, noisy="subroutine s(x)\n!$acc serial\ncall random_number(x)\n!$acc end serial\nend\n"
    )
    assert run_fc(tmp_path, "-c", *sources) != 0
    assert "noisy.f90:3:1: error: " in capfd.readouterr().err


def test_host_ir_is_deterministic_and_free_of_directives():
    first, second = (transform(lower_fortran(TABLES), "tables.mlir", "acc-to-host").output for _ in range(2))
    assert first == second
    *host, record = [line for line in first.splitlines() if re.search(r"[ {#](acc|gpu)\.", line)]
    assert not host
    assert "accforge_device_code" in record


def test_a_record_of_another_version_is_refused():
    with pytest.raises(ValueError, match="another version of accforge"):
        parse_embedded_units(b"// accforge device code 0\n\0")
