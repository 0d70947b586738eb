"""The front end's own parts: reading statements, writing them back, the guard, and its diagnostics."""

import re
from dataclasses import replace

import pytest

from accforge.fortran.errors import FrontEndError
from accforge.fortran.flang import Invocation
from accforge.fortran.locations import find_located_lines, strip_locations
from accforge.fortran.lowering import lower_file
from accforge.fortran.statements import format_source, prescan
from accforge.passes.driver import transform
from support.fc import run_fc
from support.tools import find_llvm_tool

MASKED_LOOP = "!$acc parallel loop\ndo concurrent (i = 1:4, a(i) > 0)\na(i) = 0\nend do"
FREE_FORM = f"""\
#define TWICE(x) x = x + 1; x = x + 1
subroutine s(a, text)
  real :: a(4), do10i, if(2)
  character(300) :: text
  text = 'a\\n; "b" &' // "it""s ! &
    &continued {"é&" * 50}" ; do10i = 1.5
  TWICE(a(1))
  !@acc a(3) = {" + ".join(["a(2)"] * 20)}
#undef TWICE
  if(1) = 2; 20 if (a(1) > 0) &
    ! A comment between continuation lines.
    a(2) = {" + ".join(["a(1)"] * 40)}
  !$acc parallel loop &
  !$acc& copy(a) {" ".join(f"copyin(if({n}:{n}))" for n in [1] * 8)}
  outer: do i = 1, 4; a(i) = 0; end do outer
end
"""
FIXED_FORM = """\
      SUB ROUTINE S(A)
      REAL A(4)
*$ACC SERIAL
      DO 1 0 E1 = 1, 2                                                  SEQ00010
 1 0  A(1) = A(1)
     $ + 1
*$ACC END SERIAL
\tWRITE (*, 20) 'A B
     1C'
   20 FORMAT (6HDON'T;, A)
      END
"""


def lower_text(tmp_path, code, name="input.f90"):
    (path := tmp_path / name).write_text(f"subroutine s(a)\ninteger :: a(4), i, j\n{code}\nend\n")
    return lower_file(path, flang=find_llvm_tool("flang"))


@pytest.mark.parametrize(("name", "source"), [("free.F90", FREE_FORM), ("fixed.f", FIXED_FORM)], ids=["free", "fixed"])
def test_statements_written_back_give_the_same_ir(tmp_path, name, source):
    (path := tmp_path / name).write_text(source)
    original = Invocation(find_llvm_tool("flang"), ("-fopenacc",), path, path.read_bytes())
    rewritten = replace(original, prescanned_source=format_source(prescan(original), original))
    expected, actual = (item.run("-emit-hlfir", "-mmlir", "--mlir-print-debuginfo") for item in (original, rewritten))
    assert b" acc." in expected.stdout, expected.stderr
    assert strip_locations(actual.stdout) == strip_locations(expected.stdout), actual.stderr
    assert find_located_lines(actual.stdout)[str(path)] <= find_located_lines(expected.stdout)[str(path)]


@pytest.mark.parametrize("name", ["with blank é.f90", "back\\slash.f90", 'quo"te.f90', "bob's.f90"])
def test_a_repaired_file_may_have_any_name(tmp_path, name):
    assert b"fir.if" in lower_text(tmp_path, MASKED_LOOP, name).hlfir


def test_the_working_directory_may_be_a_symbolic_link(tmp_path, monkeypatch):
    (tmp_path / "real").mkdir()
    (link := tmp_path / "link").symlink_to("real")
    (link / "body.inc").write_text("a = 1\n")
    (link / "input.f90").write_text("real a(4)\n!$acc serial\ninclude 'body.inc'\n!$acc end serial\nend\n")
    monkeypatch.chdir(link)
    monkeypatch.setenv("PWD", str(link))
    assert run_fc(link, "-c", "input.f90") == 0


def test_flangs_errors_in_a_repaired_file_keep_their_location(tmp_path):
    with pytest.raises(FrontEndError) as error:
        lower_text(tmp_path, f"{MASKED_LOOP}\na = 1 + &\n2\n  a(1, 1) = 0")
    assert f"{tmp_path}/input.f90:9:3: error: ".encode() in error.value.flang_stderr
    assert b"accforge-" not in error.value.flang_stderr


@pytest.mark.parametrize(
    "code",
    [
        "!$acc serial\ngoto 1\na = 1\n1 a = 2\n!$acc end serial",
        "!$acc parallel loop\ndo i = 1, 4\nif (i > 2) then\ncycle\nelse\ncycle\nend if\na(i) = 1\nend do",
        "!$acc serial\ndo\na = 2\nend do\na = 1\n!$acc end serial",
        "!$acc serial\nwhere (a > 0) a = 1\nforall (i = 1:4) a(i) = 2\nstop\nwhere (a > 0) a = 1\n!$acc end serial",
        "return\n!$acc kernels\na = 1\n!$acc end kernels",
        "!$acc serial\n!$acc atomic capture\ni = a(1)\na(1) = 2\n!$acc end atomic\n!$acc end serial",
        "!$acc parallel loop collapse(2)\ndo i = 1, 4\ndo j = 1, 4\nif (i > j) continue\nend do\nend do",
    ],
    ids=["goto", "cycle", "endless_loop", "stop", "return", "atomic", "empty_nest"],
)
def test_unreachable_code_omitted_by_flang_is_not_an_error(tmp_path, code):
    hlfir = lower_text(tmp_path, code).hlfir.decode()
    assert transform(hlfir, "input.mlir", "acc-check-loop-nests").output


def test_a_limited_collapse_gets_a_warning(tmp_path):
    nest = "!$acc parallel loop collapse({}2)\ndo i = 1, 4\ndo j = 1, 4\na(i) = j\nend do\na(i) = 0\nend do"
    expected = "input.f90:3: warning: collapse(2) applies to 1 of 2 loops: the statement on line 8 is outside"
    assert expected in lower_text(tmp_path, nest.format("")).warnings.decode()
    assert lower_text(tmp_path, nest.format("force:")).warnings == b""


def test_an_array_named_tile_is_not_a_clause(tmp_path):
    nest = "do i = 1, 4\ndo j = 1, 4\ntile(i, j) = j\nend do\na(i) = 0\nend do"
    lowered = lower_text(tmp_path, f"integer :: tile(4, 4)\n!$acc parallel loop copy(tile(1:4, 1:2))\n{nest}")
    assert (lowered.warnings, b'name = "tile(1:4,1:2)"' in lowered.hlfir) == (b"", True)


def test_default_none_distinguishes_constant_from_same_named_variable(tmp_path):
    construct = "!$acc serial default(none) copy(a)\na = n\n!$acc end serial"
    with_constant = f"integer, parameter :: n = 2\n{construct}\nend\nsubroutine t(a, n)\ninteger :: a(4), n"
    assert b"acc.serial" in lower_text(tmp_path, with_constant).hlfir
    with pytest.raises(FrontEndError) as error:
        lower_text(tmp_path, f"{with_constant}\n{construct}")
    assert re.findall(rb":(\d+):\d+: error: The DEFAULT", error.value.flang_stderr) == [b"11"]


def test_a_component_in_a_modules_declare_is_an_error(tmp_path):
    module = "module m\ntype t\ninteger :: c(4)\nend type\ntype(t) :: x\n!$acc declare create(x%c)"
    with pytest.raises(FrontEndError, match="cannot name the component 'x%c'") as error:
        lower_text(tmp_path, f"end\n{module}")
    assert error.value.location == f"{tmp_path}/input.f90:9"


def test_a_section_in_a_procedures_declare_is_kept(tmp_path):
    procedure = "module m\ncontains\nsubroutine p(b)\nreal :: b(6)\n!$acc declare copy(b(2:4))\nend subroutine"
    assert b'name = "b(2:4)"' in lower_text(tmp_path, f"end\n{procedure}").hlfir
