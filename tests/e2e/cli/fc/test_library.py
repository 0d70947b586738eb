"""The `openacc` module, openacc_lib.h and the directives that select devices, in one self-checking program."""

import re
from pathlib import Path

import pytest

from accforge.fortran.lowering import lower_file
from accforge.fortran.openacc_interfaces import generate_header
from support.fc import DEVICE_PARAMETERS, build_executable, get_program_output, run_executable, run_fc
from support.run import run_expecting_failure, run_program
from support.tools import find_llvm_tool

SOURCE_DIRECTORY = Path(__file__).with_name("library")
SOURCES = [SOURCE_DIRECTORY / name for name in ("checks.f90", "data.f90", "devices.f90", "fixed_form.f", "main.f90")]
MISUSES = {
    "absent": "'a' is not present on the device",
    "partly_present": "'b' is only partly present on the device",
    "assumed_size": "acc_copyin: an assumed-size array needs a length",
    "negative_length": "acc_copyin: the length -4 is negative",
    "strided_length": "acc_copyin: an array that comes with a length must be contiguous",
    "queue": "acc_wait: -7 is not a valid async argument",
    "device_type": "acc_set_device_type: 77 is not a device type",
    "device_number": "there is no emulator device 5",
    "null_address": "acc_memcpy_to_device: the device address",
    "host_address": "acc_memcpy_to_device: the device address",
    "past_the_end": "out-of-bounds access: 8 bytes",
    "not_mapped": "this address was not mapped by acc_map_data",
    "still_mapped": "acc_free: this memory is still mapped to host data",
    "null_data": "acc_copyin: the host data is not allocated or associated",
    "null_unmap": "acc_unmap_data: the host data is not allocated or associated",
    "negative_count": "acc_wait_any: count -1 is negative",
    "negative_wait_device": "there is no emulator device -1",
    "negative_init_device": "acc_init_device: dev_num -1 is negative",
    "negative_shutdown_device": "there is no emulator device -1",
    "freed_by_shutdown": "this pointer is not a live device allocation",
}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build_executable(tmp_path_factory.mktemp("library"), *SOURCES)


@pytest.mark.parametrize("device", DEVICE_PARAMETERS)
def test_routines_conform_to_specification(program, device):
    assert re.fullmatch(r"\d\d+ passed\n", get_program_output(program, device, stdin="\n"))


def test_waits_complete_maximally_deferred_work(program):
    assert re.fullmatch(r"\d\d+ passed\n", get_program_output(program, "emulator", stdin="\n", ACCFORGE_SEED="1"))


def test_the_program_calls_every_routine():
    declared = set(re.findall(r"(?:subroutine|function|interface) (acc_\w+?)(?:_bytes)?\b", generate_header()))
    called = set(re.findall(r"(acc_\w+)\(", "".join(path.read_text() for path in SOURCES)))
    assert len(declared) > 60
    assert declared - called == set()


@pytest.mark.parametrize("misuse", MISUSES)
def test_misuse_is_an_error_at_its_line(program, misuse):
    lines = (SOURCE_DIRECTORY / "main.f90").read_text().splitlines()
    line = next(number for number, text in enumerate(lines, 1) if f"'{misuse}'" in text)
    result = run_executable(program, "emulator", stdin=misuse)
    assert result.returncode != 0
    assert f"main.f90:{line}:" in result.stderr
    assert MISUSES[misuse] in result.stderr


def test_misuse_in_a_file_with_no_directive_names_the_routine(program):
    result = run_executable(program, "emulator", stdin="no_directives")
    assert result.returncode != 0
    assert re.search("acc_update_self.* is not present", result.stderr)


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("call acc_attach(a)", "4:1: error: the argument of 'acc_attach' must be a whole pointer or allocatable"),
        ("call acc_detach(p(2:3))", "4:1: error: the argument of 'acc_detach' must be a whole pointer or allocatable"),
        ("!$acc serial\ncall acc_wait_all()\n!$acc end serial", "5:1: error: device code cannot call 'acc_wait_all'"),
    ],
)
def test_misuse_is_detected_at_compile_time(tmp_path, capfd, statement, message):
    (tmp_path / "bad.f90").write_text(f"use openacc\nreal :: a(4)\nreal, pointer :: p(:)\n{statement}\nend\n")
    assert run_fc(tmp_path, "-c", "bad.f90") != 0
    assert f"bad.f90:{message}" in capfd.readouterr().err


def lower_statements(directory, statements):
    """Return the HLFIR that `accforge compile` and `accforge run` produce for a subroutine that uses the module."""
    source = directory / "body.f90"
    source.write_text(f"subroutine body(on)\nuse openacc\nlogical :: on(2)\n{statements}\nend\n")
    return lower_file(source, flang=find_llvm_tool("flang")).hlfir.decode()


def test_acc_on_device_distinguishes_host_and_device(tmp_path):
    query = "acc_on_device(acc_device_not_host)"
    text = lower_statements(tmp_path, f"on(1) = {query}\n!$acc serial\non(2) = {query}\n!$acc end serial")
    assert list(run_program(text, "_QPbody", [[True, False]]).args[0]) == [False, True]


def test_a_run_refuses_the_other_routines(tmp_path):
    kind, error = run_expecting_failure(lower_statements(tmp_path, "call acc_wait_all()"), "_QPbody", [[True, False]])
    assert (kind, error.line) == ("unsupported", 4)
    assert "cannot call 'acc_wait_all'" in error.message
