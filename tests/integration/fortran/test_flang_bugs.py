"""The bugs of flang 22 that `fortran/workarounds/` repairs. A test that fails here means that its workaround can go."""

import subprocess

import pytest

from accforge.fortran.dropped_statements import check_dropped_statements
from accforge.fortran.errors import FrontEndError
from accforge.fortran.flang import Invocation
from accforge.fortran.statements import prescan
from accforge.passes.driver import transform
from support.tools import find_llvm_tool, lower_fortran

HINT_IN_NEST = "!$acc parallel loop {}\ndo j = 1, 4\n!dir$ ivdep\ndo i = 1, 4\na(i, j) = 12345\nend do\nend do"
TRAILING_STATEMENT = "!$acc parallel loop {}\ndo j = 1, 4\ndo i = 1, 4\na(i, j) = 1\nend do\na(1, j) = 12345\nend do"
TRIANGULAR_TILE = "!$acc parallel loop tile(2, 2)\ndo j = 1, 4\ndo i = 1, j\na(i, j) = 1\nend do\nend do"
CONCURRENT = "!$acc parallel loop\ndo concurrent (i = 1:4, j = 1:4)\n{}\nend do"
DROPPED_STATEMENTS = {
    "hint_in_collapse": (HINT_IN_NEST.format("collapse(2)"), 7),
    "statement_after_collapse": (TRAILING_STATEMENT.format("collapse(2)"), 8),
    "statement_after_tile": (TRAILING_STATEMENT.format("tile(2, 2)"), 8),
}
REJECTED = {
    "constant_under_default_none": "parameter (n = 2)\n!$acc serial default(none) copy(a)\na = n\n!$acc end serial",
    "hint_in_tile": HINT_IN_NEST.format("tile(2, 2)"),
    "typed_index": "!$acc parallel loop\ndo concurrent (integer :: k = 1:4)\na(k, 1) = 0\nend do",
    "jump_in_concurrent": CONCURRENT.format("if (i > 1) then\nif (j > 1) cycle\nend if\na(i, j) = 0"),
    "directive_in_concurrent": CONCURRENT.format("!$acc loop\ndo k = 1, 4\na(i, j) = k\nend do"),
    "shadowing_associate": "!$acc serial\nassociate (i => a(1, 1))\ni = 1\nend associate\n!$acc end serial",
    "concurrent_in_data": "!$acc data copy(a)\ndo concurrent (j = 1:4)\n!$acc serial\na(1, j) = 0\n!$acc end serial\n"
    "end do\n!$acc end data",
    "jump_in_kernels": "!$acc kernels\ndo i = 1, 4\nif (a(i, 1) > 0) exit\nend do\n!$acc end kernels",
}


def wrap_in_subroutine(code):
    return f"subroutine s(a)\ninteger :: a(4, 4), i, j\n{code}\nend\n"


def lower_without_repairs(code):
    return lower_fortran(wrap_in_subroutine(code), "-emit-hlfir")


@pytest.mark.parametrize("name", DROPPED_STATEMENTS)
def test_flang_drops_a_statement_and_the_guard_finds_it(name, tmp_path):
    code, line = DROPPED_STATEMENTS[name]
    (path := tmp_path / "nest.f90").write_text(wrap_in_subroutine(code))
    invocation = Invocation(find_llvm_tool("flang"), ("-fopenacc",), path, path.read_bytes())
    hlfir = invocation.run("-emit-hlfir", "-mmlir", "--mlir-print-debuginfo").stdout
    assert b"acc.loop" in hlfir
    assert b"constant 12345" not in hlfir
    with pytest.raises(FrontEndError, match="flang generated no code for this statement") as error:
        check_dropped_statements(prescan(invocation), hlfir, lambda _: pytest.fail("the source has no jump"))
    assert error.value.location == f"{path}:{line}"
    assert "constant 12345" in lower_fortran(wrap_in_subroutine(code))


@pytest.mark.parametrize("name", REJECTED)
def test_flang_fails_on_valid_code(name, tmp_path):
    (tmp_path / "valid.f90").write_text(source := wrap_in_subroutine(REJECTED[name]))
    command = [find_llvm_tool("flang"), "-fc1", "-fopenacc", "-emit-hlfir", "valid.f90"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True, check=False).returncode != 0
    assert "acc." in lower_fortran(source)


def test_flang_drops_the_mask_of_do_concurrent():
    loop = "do concurrent (i = 1:4, a(i, 1) > 12345)\na(i, 1) = 0\nend do"
    assert "constant 12345" in lower_without_repairs(loop)
    assert "constant 12345" not in lower_without_repairs(f"!$acc parallel loop\n{loop}")


def test_flang_lowers_a_concurrent_index_as_a_do_variable():
    construct = "!$acc kernels\n{}\na(i, 1) = 0\nend do\n!$acc end kernels"
    concurrent, counted = (construct.format(header) for header in ("do concurrent (i = 1:4)", "do i = 1, 4"))
    assert lower_without_repairs(concurrent) == lower_without_repairs(counted)


def test_flang_resolves_a_block_variable_to_the_outer_variable():
    code = "!$acc data copy(a)\nblock\nreal :: i\ni = 12345\nend block\n!$acc end data"
    assert "constant 12345 : i32" in lower_without_repairs(code)
    repaired = lower_fortran(wrap_in_subroutine(code))
    assert "constant 1.234500e+04 : f32" in repaired
    assert '"_QFsB1Ei"' in repaired


def test_flang_ignores_a_changed_subscript_of_a_clauses_component():
    code = "type t\ninteger :: v(2)\nend type\ntype(t) :: x(2)\n"
    code += "!$acc serial present(x(j)%v)\nj = 2\nx(j)%v = 1\n!$acc end serial"
    assert lower_without_repairs(code).count('{"v"}') == 1
    assert lower_fortran(wrap_in_subroutine(code)).count('{"v"}') == 2


def test_flang_drops_a_routine_directive_about_an_external_procedure():
    code = "external f\n!$acc routine(f) seq bind('g') device_type(host) bind('h')\ncall f(a)"
    assert "acc.routine" not in lower_without_repairs(code)
    assert 'func(@_QPf) bind("g", "h" [#acc.device_type<host>]) seq' in lower_fortran(wrap_in_subroutine(code))


def test_flang_ignores_a_section_in_a_modules_declare():
    source = "module m\ninteger :: table(6)\n!$acc declare create(table(2:4))\nend\n"
    assert "acc.declare" not in lower_fortran(source, "-emit-hlfir")
    assert "acc.declare" in lower_fortran(source)


def test_flang_drops_the_declare_of_a_variable_from_a_module_file(tmp_path):
    module = "module m\ninteger :: table(6)\n!$acc declare create(table)\nend\n"
    assert "acc.declare" in lower_fortran(module, "-emit-hlfir", "-module-dir", str(tmp_path))
    assert "acc.declare" not in lower_fortran("use m\ntable = 1\nend\n", "-emit-hlfir", "-I", str(tmp_path))


def test_flang_reads_past_a_lone_carriage_return():
    assert "constant 12345" not in lower_without_repairs("! A comment.\ra = 12345")


def test_flang_gives_a_section_in_a_recipe_the_type_of_its_array():
    code = "integer :: b(0:8)\n!$acc serial firstprivate(b(2:4))\na = b(2)\n!$acc end serial"
    sections = [line for line in lower_without_repairs(code).splitlines() if "hlfir.designate %arg" in line]
    assert sections
    assert all(line.endswith("-> !fir.box<!fir.array<9xi32>>") for line in sections)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (HINT_IN_NEST.format("collapse(2)"), "this loop nest has no body"),
        (TRIANGULAR_TILE, "the bounds of loop 2 of this nest depend on an outer loop"),
    ],
    ids=["collapse", "triangular"],
)
def test_a_miscompiled_nest_in_flangs_own_ir_is_an_error(code, message):
    hlfir = lower_fortran(wrap_in_subroutine(code), "-emit-hlfir", "-mmlir", "--mlir-print-debuginfo")
    outcome = transform(hlfir, "input.mlir", "acc-to-gpu")
    assert not outcome.output
    assert any(item.position.line == 3 and message in item.message for item in outcome.diagnostics)
