"""flang reads past a lone CR, so a comment on the first line would hide the whole program."""

import pytest
import typer

from accforge.cli.commands.job_options import lower_fortran
from support.tools import find_llvm_tool

LINES = ["! Clears x.", "subroutine clear(x)", "real :: x(4)", "!$acc kernels", "x = 0", "!$acc end kernels", "end", ""]


def lower_text(tmp_path, text):
    (path := tmp_path / "clear.f90").write_bytes(text.encode())
    return lower_fortran(path, str(find_llvm_tool("flang")), []).hlfir


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_usual_line_ends(tmp_path, end):
    assert b"acc.kernels" in lower_text(tmp_path, end.join(LINES))


@pytest.mark.parametrize("line", [1, 4])
def test_a_lone_return_is_refused_at_its_line(tmp_path, capsys, line):
    with pytest.raises(typer.Exit):
        lower_text(tmp_path, "\n".join(LINES[:line]) + "\r" + "\r".join(LINES[line:]))
    assert f"clear.f90:{line}: error: this line ends in a lone CR" in capsys.readouterr().err
