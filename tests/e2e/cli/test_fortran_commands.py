"""Each command that takes Fortran applies the repairs of the one front end."""

import json

import pytest
from typer.testing import CliRunner

from accforge.cli.main import app
from support.fc import build_executable, get_program_output
from support.front_end_samples import ARGUMENT, EXPECTED_RESULT, SAMPLE_DIRECTORY, SAMPLES, assert_is_repaired
from support.tools import find_llvm_tool


@pytest.fixture(autouse=True)
def _environment(monkeypatch, tmp_path):
    monkeypatch.setenv("ACCFORGE_FLANG", find_llvm_tool("flang"))
    monkeypatch.delenv("ACCFORGE_SERVER", raising=False)
    monkeypatch.chdir(tmp_path)


def run_accforge(*arguments, exit_code=0):
    result = CliRunner().invoke(app, [str(argument) for argument in arguments])
    assert result.exit_code == exit_code, result.stderr
    return result


@pytest.mark.parametrize("sample", SAMPLES)
def test_run_gives_the_right_values(sample):
    options = ["--entry", "_QPrepaired", "--arg", json.dumps(ARGUMENT), "--device", "emulator", "--json"]
    result = json.loads(run_accforge("run", SAMPLE_DIRECTORY / sample, *options).stdout)
    assert result["args"][0] == EXPECTED_RESULT


@pytest.mark.parametrize("sample", SAMPLES)
def test_compile_gives_repaired_kernels(sample):
    assert_is_repaired(run_accforge("compile", SAMPLE_DIRECTORY / sample).stdout)


@pytest.mark.parametrize("sample", SAMPLES)
def test_accforge_fc_gives_the_right_values(sample, tmp_path):
    (tmp_path / "main.f90").write_text(f"integer :: a(4) = {ARGUMENT}\ncall repaired(a)\nprint *, a\nend\n")
    program = build_executable(tmp_path, "main.f90", SAMPLE_DIRECTORY / sample)
    assert [int(word) for word in get_program_output(program, "emulator").split()] == EXPECTED_RESULT


def test_lower_writes_module_files_only_with_output_directory(tmp_path):
    (tmp_path / "sizes.f90").write_text("module sizes\ninteger, parameter :: n = 123\nend\n")
    (tmp_path / "user.f90").write_text("subroutine user(k)\nuse sizes\nk = n\nend\n")
    run_accforge("lower", "sizes.f90")
    assert "flang could not compile" in run_accforge("lower", "user.f90", exit_code=1).stderr
    (tmp_path / "modules").mkdir()
    run_accforge("lower", "sizes.f90", "-J", "modules")
    run_accforge("lower", "user.f90", "-J", "modules", "--no-locations", "-o", "user.mlir")
    assert "constant 123 : i32\n" in (tmp_path / "user.mlir").read_text()


def test_an_error_in_an_included_file_of_a_repaired_source_quotes_its_line(tmp_path):
    (tmp_path / "body.inc").write_text("! A comment.\n    read *, a(i)\n")
    loop = "!$acc parallel loop\ndo concurrent (i = 1:4, &\n a(i) > 0)\ninclude 'body.inc'\nend do"
    (tmp_path / "fill.f90").write_text(f"subroutine fill(a)\nreal a(4)\n{loop}\nend\n")
    stderr = run_accforge("compile", "fill.f90", "--emit=cuda", exit_code=1).stderr
    assert f"{tmp_path}/body.inc:2:5: error: " in stderr
    assert "\n    read *, a(i)\n" in stderr
