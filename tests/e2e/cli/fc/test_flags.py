"""The command-line behaviour of `accforge-fc`: flags, messages, exit codes and outputs."""

import io
import re
import subprocess
import sys

import pytest

from accforge import __version__
from support.fc import ACCFORGE_FC, build_executable, get_program_output, run_executable, run_fc
from support.fortran import run_command
from support.tools import find_llvm_tool

PLAIN = "program plain\n  use iso_fortran_env\n  print '(i0)', int64\nend program\n"
SCALE = """\
subroutine scale(n, x)
  integer :: n, i
  real :: x(n)
  !$acc parallel loop copy(x)
  do i = 1, n
    x(i) = 2 * x(i)
  end do
end subroutine
"""
MAIN = "real :: x(3) = [1, 2, 3]\ncall scale(3, x)\nprint '(3f4.1)', x\nend\n"
REFUSED = SCALE.replace("x(i) = 2 * x(i)", "read *, x(i)")
LAUNCH = b"accforge_launch"


@pytest.fixture(autouse=True)
def own_settings(monkeypatch):
    for name in ("SERVER", "API_KEY", "GPU_ARCH", "FLANG"):
        monkeypatch.delenv(f"ACCFORGE_{name}", raising=False)


def write_files(directory, files):
    for name, text in files.items():
        (directory / name).parent.mkdir(exist_ok=True)
        (directory / name).write_bytes(text.encode())


def test_file_without_directives_is_delegated_to_flang(tmp_path):
    write_files(tmp_path, {"plain.f90": PLAIN})
    run_command([find_llvm_tool("flang"), "-O2", "plain.f90", "-o", "flangs"], tmp_path)
    command = [sys.executable, "-X", "importtime", ACCFORGE_FC, "-O2", "plain.f90"]
    imports = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stderr
    assert "accforge.cli.fc.plan" in imports
    assert not re.search("xdsl|pydantic|typer|httpx", imports)
    assert (tmp_path / "a.out").read_bytes() == (tmp_path / "flangs").read_bytes()


def test_flangs_flags_reach_a_program_of_several_sources(tmp_path):
    fixed = """\
      module sizes
      integer, parameter :: n = COUNT
      end
      subroutine fill(x)
      use sizes
      real x(n)
c$acc parallel loop
c$acc+ copyout(x)
      do 10 i = 1, n
         x(i) = 1.0 / (3 * i)
   10 continue
      end
"""
    main = "use sizes\nreal x(n)\ncall fill(x)\n#include <show.inc>\nend\n"
    files = {"fill.src": fixed, "main.F90": main, "inc/show.inc": "print '(i0, f18.15)', _OPENACC, x(n)\n"}
    write_files(tmp_path, files | {"flags": "-cpp -D COUNT=3 '-Iinc'\n@more", "more": "-fdefault-real-8 -J mods -O2"})
    (tmp_path / "mods").mkdir()
    assert run_fc(tmp_path, "@flags", "-ffixed-form", "-c", "-x", "f95", "fill.src") == 0
    program = build_executable(tmp_path, "@flags", "main.F90", "fill.o", "-lm")
    result = run_executable(program, "emulator", ACCFORGE_NOTIFY="1")
    assert result.stdout == "202211 0.111111111111111\n"
    assert re.search(r"accforge: launch .*fill\.src:7", result.stderr)
    assert (tmp_path / "mods" / "sizes.mod").exists()


def test_library_provides_device_code_and_architecture(tmp_path):
    write_files(tmp_path, {"scale.f90": SCALE, "main.f90": MAIN})
    assert run_fc(tmp_path, "-c", "--gpu-arch", "sm_80", "-fPIC", "-march=native", "-fopenmp", "scale.f90") == 0
    run_command(["ar", "rc", "libscale.a", "scale.o"], tmp_path)
    program = build_executable(tmp_path, "main.f90", "-L", ".", "-lscale")
    assert get_program_output(program, "emulator") == " 2.0 4.0 6.0\n"
    assert set(re.findall(rb"\.target (sm_\d+)", program.read_bytes())) == {b"sm_80"}


def test_mixed_architectures_require_gpu_arch_flag(tmp_path, capfd, monkeypatch):
    write_files(tmp_path, {"a.f90": SCALE, "b.f90": SCALE.replace("scale", "other")})
    assert run_fc(tmp_path, "-c", "--gpu-arch=sm_80", "a.f90") == 0
    monkeypatch.setenv("ACCFORGE_GPU_ARCH", "sm_100")
    assert run_fc(tmp_path, "-c", "b.f90") == 0
    monkeypatch.delenv("ACCFORGE_GPU_ARCH")
    assert run_fc(tmp_path, "a.o", "b.o") == 1
    assert "compiled for sm_100 and sm_80; link with --gpu-arch" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("source", "header"),
    [
        ("include 'a.h'\n", SCALE),
        ('#include "a.h"\n' + SCALE.replace("!$acc parallel loop", "LOOP"), "#define LOOP !$acc parallel loop\n"),
    ],
    ids=["include", "macro"],
)
def test_a_directive_is_found_outside_the_source(tmp_path, source, header):
    write_files(tmp_path, {"a.f90": source, "a.h": header})
    assert run_fc(tmp_path, "-c", "-cpp", "a.f90") == 0
    assert LAUNCH in (tmp_path / "a.o").read_bytes()


@pytest.mark.parametrize(("name", "use"), [("a.f90", "     use m"), ("a.f", "      U S\n     1E M")])
def test_allocating_a_declared_variable_needs_no_directive(tmp_path, name, use):
    module = "module m\nreal, allocatable :: x(:)\n!$acc declare create(x)\nend\n"
    write_files(tmp_path, {"m.f90": module, name: f"{use}\n      allocate(x(3))\n      end\n"})
    assert run_fc(tmp_path, "-c", "m.f90", name) == 0
    assert re.search(r" U .*(accforge_|acc_declare)", run_command(["nm", "a.o"], tmp_path))


def test_the_source_may_be_standard_input(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(SCALE.encode())))
    assert run_fc(tmp_path, "-c", "-ffree-form", "-x", "f95", "-", "-o", "a.o") == 0
    assert LAUNCH in (tmp_path / "a.o").read_bytes()


def test_openacc_can_be_turned_off(tmp_path):
    write_files(tmp_path, {"a.F90": f"#ifdef _OPENACC\n#error on\n#endif\n{SCALE}"})
    assert run_fc(tmp_path, "-fopenacc", "-fno-openacc", "-c", "a.F90") == 0
    assert LAUNCH not in (tmp_path / "a.o").read_bytes()
    assert run_fc(tmp_path, "-noacc", "-acc", "-c", "a.F90") == 1


def test_stage_flags_stop_at_same_phase_as_flang(tmp_path, capfd):
    write_files(tmp_path, {"a.F90": SCALE.replace("2 *", "_OPENACC *")})
    assert run_fc(tmp_path, "-E", "a.F90") == 0
    assert re.search(r"(?s)!\$acc +parallel loop.*202211", capfd.readouterr().out)
    assert run_fc(tmp_path, "-fsyntax-only", "a.F90") == 0
    assert [path.name for path in tmp_path.iterdir()] == ["a.F90"]
    assert run_fc(tmp_path, "-S", "a.F90") == 0
    assert re.search(rb"\t(call|bl)\w*\t" + LAUNCH, (tmp_path / "a.s").read_bytes())


def test_host_code_is_optimized_and_has_the_sources_debug_information(tmp_path):
    write_files(tmp_path, {"a.f90": SCALE + "integer function six()\n  six = sum([(i, i = 1, 3)])\nend\n"})
    assert run_fc(tmp_path, "-S", "-emit-llvm", "-O2", "-g", "a.f90") == 0
    text = (tmp_path / "a.ll").read_text()
    assert "ret i32 6" in text
    assert set(re.findall(r'DIFile\(filename: "(.*)", directory: "(.*)"', text)) == {("a.f90", str(tmp_path))}


def test_remarks_are_opt_in_and_limited_to_current_file(tmp_path, capfd):
    module = "module m\ncontains\nreal function two()\n!$acc routine\ntwo = 2\nend\nend\n"
    write_files(
        tmp_path, {"m.f90": module, "a.f90": SCALE.replace("integer", "use m; integer").replace("2 *", "two() *")}
    )
    assert run_fc(tmp_path, "-c", "m.f90") == 0
    assert capfd.readouterr() == ("", "")
    assert run_fc(tmp_path, "-c", "-Minfo=accel", "a.f90") == 0
    remarks = capfd.readouterr().err
    assert re.match(r"(?s)scale:\n +[45], .*gang", remarks)
    assert "m.mod" not in remarks


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (SCALE.replace("2 *", "2 * /"), r"a\.f90:6:\d+: error: "),
        (REFUSED, r"(?s)a\.f90:6:\d+: error: .*read \*, x\(i\)"),
        ("include 'refused.inc'\n", r"refused\.inc:6:\d+: error: "),
        (SCALE.replace("x(n)\n", "x(n) ! x\r"), r"a\.f90:3: error: this line ends in a lone CR"),
        (SCALE.replace("end do", "end do\n!$omp barrier"), r"a\.f90:8: error: one file cannot use both OpenMP"),
    ],
    ids=["syntax", "unsupported", "included", "lone CR", "OpenMP"],
)
def test_an_error_names_its_line_and_leaves_no_old_output(tmp_path, capfd, source, message):
    write_files(tmp_path, {"a.f90": source, "refused.inc": REFUSED, "b.f90": "end\n", "a.o": "old"})
    assert run_fc(tmp_path, "-c", "-fopenmp", "a.f90", "b.f90") == 1
    assert re.search(message, capfd.readouterr().err)
    assert [path.name for path in tmp_path.glob("*.o")] == ["b.o"]


@pytest.mark.parametrize(("source", "message"), [("call missing\nend\n", "missing_"), ("x = = 1\nend\n", "a.f90:1:")])
def test_a_failed_build_leaves_no_old_program(tmp_path, capfd, source, message):
    write_files(tmp_path, {"a.f90": source, "program": "old"})
    assert run_fc(tmp_path, "a.f90", "-o", "program") == 1
    assert message in capfd.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["a.f90"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "no input files"),
        (["missing.f90"], "no such file or directory: 'missing.f90'"),
        (["--bogus", "a.f90"], "unknown argument: '--bogus'"),
        (["--gpu-arch=sm_1", "a.f90"], "--gpu-arch: unknown target 'sm_1'"),
        (["a.f90", "-o"], "argument to '-o' is missing"),
        (["-Minfo=vect", "a.f90"], "-Minfo=vect: only -Minfo=accel is known"),
        (["a.f90", "-o", "./a.f90"], "the output ./a.f90 is also an input"),
        (["-static", "a.f90"], "an OpenACC program cannot be linked with -static"),
        (["@loop"], "the response file loop includes itself"),
    ],
)
def test_usage_error_prints_one_line(tmp_path, capfd, arguments, message):
    write_files(tmp_path, {"a.f90": SCALE, "loop": "@loop"})
    assert run_fc(tmp_path, *arguments) == 1
    [line] = capfd.readouterr().err.splitlines()
    assert line.startswith(f"accforge-fc: error: {message}")
    assert (tmp_path / "a.f90").read_text() == SCALE


def test_version_flags_and_missing_flang(tmp_path, capfd, monkeypatch):
    assert run_fc(tmp_path, "--version") == run_fc(tmp_path, "-dumpversion") == 0
    assert re.fullmatch(rf"(?s)accforge-fc {__version__}\n.*flang version 22.*\n22[\d.]+\n", capfd.readouterr().out)
    monkeypatch.setenv("ACCFORGE_FLANG", "no-such-flang")
    assert run_fc(tmp_path, "-c", "a.f90") == 1
    assert "no-such-flang is not installed" in capfd.readouterr().err


def test_a_server_gets_the_api_key(tmp_path, capfd, monkeypatch, guarded_sqlite):
    write_files(tmp_path, {"a.f90": SCALE})
    monkeypatch.setenv("ACCFORGE_SERVER", guarded_sqlite.url)
    assert run_fc(tmp_path, "-c", "a.f90") == 1
    assert re.match("accforge-fc: error: .*ACCFORGE_API_KEY", capfd.readouterr().err)
    client = guarded_sqlite.create_client()
    monkeypatch.setenv("ACCFORGE_API_KEY", client.secret)
    assert run_fc(tmp_path, "-c", "a.f90") == 0
    assert len(client.list_job_ids(filename="a.f90.mlir")) == 1
    remote = (tmp_path / "a.o").read_bytes()
    monkeypatch.delenv("ACCFORGE_SERVER")
    assert run_fc(tmp_path, "-c", "a.f90") == 0
    assert (tmp_path / "a.o").read_bytes() == remote
