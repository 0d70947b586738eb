import pytest

from accforge.ir.diagnostics import CompileError, Diagnostic
from accforge.ir.locations import Position
from accforge.ir.reader import read_module
from accforge.ir.render import render


def test_an_error_and_its_note_show_their_lines():
    source = "%a = ub.poison : i1\n\t%a = ub.poison : i1\r\n"
    with pytest.raises(CompileError) as exc_info:
        read_module(source, "in.mlir")
    assert render(exc_info.value.diagnostics[0], {"in.mlir": source}).splitlines() == [
        "in.mlir:2:2: error: redefinition of SSA value '%a'",
        "        %a = ub.poison : i1",
        "        ^",
        "in.mlir:1:1: note: previously defined here",
        "%a = ub.poison : i1",
        "^",
    ]


def test_no_excerpt_without_the_source_or_a_position():
    assert render(Diagnostic("remark", "hello", Position("a.f90", 3, 4)), {}) == "a.f90:3:4: remark: hello\n"
    assert render(Diagnostic("error", "lost"), {}) == "<unknown>:0: error: lost\n"
