"""A program that misbehaves fails its own run, cleanly."""

import os
import platform
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from accforge.device.build.toolchain import get_runner_path
from accforge.device.execution.results import Limits, RunError
from support.native import capture_run_error, decode_outputs, run_host, run_kernel

SHORT_TIME_LIMIT = Limits(seconds=0.4)
SMALL_MEMORY_LIMITS = Limits(memory_bytes=64 << 20, stdout_bytes=1000, output_bytes=1000)
# Makes a system call with no outside symbol, so that only the filter can stop it.
SYSTEM_CALL = """
    long system_call(long number, const void *first, long second = 0, long third = 0) {
      asm volatile("syscall" : "+a"(number) : "D"(first), "S"(second), "d"(third) : "rcx", "r11", "memory");
      return number;
    }
"""
READ, OPEN, FCNTL, MKDIR = 0, 2, 72, 83
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="the test program is x86-64 assembly")


def test_infinite_host_loop_times_out():
    failure = capture_run_error(run_host, "\nfor (volatile int i = 0;; i = i + 1) {}", limits=SHORT_TIME_LIMIT)
    assert failure == ("limit", "host.f90:2:1: the run exceeded its time limit of 0.4 s")


@pytest.mark.parametrize("device", ["emulator", "remote-emulator"])
def test_infinite_kernel_loop_times_out(device):
    source = "KERNEL k(int *out) {\nwhile (!AT(out)) {} }"
    failure = capture_run_error(run_kernel, source, 1, limits=SHORT_TIME_LIMIT, device=device)
    assert failure == ("limit", "kernel.cu:2:1: the run exceeded its time limit of 0.4 s")


@pytest.mark.parametrize(
    "store", ["*(volatile int *)0x1234560 = 1;", "((volatile int *)accforge_input(0))[4] = 1;"], ids=["wild", "overrun"]
)
def test_invalid_store_is_located_and_keeps_stdout(store):
    with pytest.raises(RunError, match=r"^host.f90:2:1: invalid memory access") as exc_info:
        run_host(f'printf("so far");\n{store}', inputs=[bytes(16)])
    assert (exc_info.value.kind, exc_info.value.stdout) == ("runtime", "so far")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("accforge_host_allocate(1LL << 45, HERE);", "host.f90:1:7: out of host memory"),
        ("for (;;) memset(accforge_host_allocate(1 << 20, HERE), 1, 1 << 20);", "host.f90:1:7: out of host memory"),
        ('accforge_allocate(1LL << 45, "big", HERE);', "host.f90:1:7: out of device memory"),
        ("LAUNCH(k, 1, 1);", "kernel.cu:1:1: out of device memory"),
        ("static volatile char big[1 << 30]; big[0] = 1;", "the program's globals do not fit"),
        ('for (;;) printf("more");', "printed more than its limit of 1000 bytes"),
        ("static char big[1 << 20]; for (;;) SHOW(big);", "results exceed their limit of 1000 bytes"),
    ],
)
def test_limits_on_memory_and_output(body, message):
    kind, text = capture_run_error(run_host, body, "KERNEL k() { malloc(1LL << 45); }", limits=SMALL_MEMORY_LIMITS)
    assert kind == "limit"
    assert message in text


@pytest.mark.parametrize(("name", "call"), [("system", 'system("touch %s")'), ("fopen", 'fopen("%s", "w")')])
@pytest.mark.parametrize("file", ["host.f90", "kernel.cu"])
def test_external_symbols_are_rejected_at_call_site(name, call, file, tmp_path):
    declaration = f'extern "C" int {name}(const char *, ...);'
    statement = call % (tmp_path / "made") + ";"
    if file == "host.f90":
        failure = capture_run_error(run_host, f"\n{statement}", declarations=declaration)
    else:
        failure = capture_run_error(run_kernel, f"{declaration} KERNEL k(int *) {{\n{statement} }}", 1)
    assert failure == ("unsupported", f"{file}:2:1: a run cannot use the external symbol '{name}'")
    assert not (tmp_path / "made").exists()


@on_x86
@pytest.mark.parametrize("place", ["main", "host initializer", "device initializer"])
def test_seccomp_filter_blocks_system_call_unless_disabled(place, tmp_path):
    call = f'system_call({MKDIR}, "{tmp_path / "made"}", 0700)'
    initializer = f"{SYSTEM_CALL} long early = {call};"
    program = {
        "main": {"body": f"{call};", "declarations": SYSTEM_CALL},
        "host initializer": {"body": "", "declarations": initializer},
        "device initializer": {"body": "", "kernels": initializer, "device": "remote-emulator"},
    }[place]
    assert capture_run_error(run_host, **program)[1].endswith(f"the program made the forbidden system call {MKDIR}")
    assert not (tmp_path / "made").exists()
    run_host(**program, limits=Limits(confined=False))
    assert (tmp_path / "made").exists()


def test_code_that_the_loader_would_run_is_refused():
    declarations = """extern "C" void *pick() { return (void *)pick; }
        extern "C" void chosen() __attribute__((ifunc("pick")));"""
    kind, text = capture_run_error(run_host, "chosen();", declarations=declarations)
    assert kind == "unsupported"
    assert "would run before it is confined" in text


@on_x86
def test_no_descriptor_or_environment_is_inherited(tmp_path):
    with (tmp_path / "secret").open("w") as secret:
        os.set_inheritable(secret.fileno(), True)
        body = f"""int open = 0;
            for (long descriptor = 0; descriptor < 1024; ++descriptor)
              open += system_call({FCNTL}, (void *)descriptor, 1) >= 0;
            char environment[8];
            int bytes = system_call({READ}, (void *)system_call({OPEN}, "/proc/self/environ"), (long)environment, 8);
            SHOW(open); SHOW(bytes);"""
        execution = run_host(body, declarations=SYSTEM_CALL, limits=Limits(confined=False))
    assert decode_outputs(execution) == [[3], [0]]  # standard output, standard error and the report


def test_a_compiler_error_does_not_quote_the_file_that_a_location_names(tmp_path):
    (tmp_path / "private").write_text("an error in a secret place\n")
    kind, text = capture_run_error(run_host, f'#line 1 "{tmp_path / "private"}"\nundeclared();')
    assert kind == "internal"
    assert "undeclared" in text
    assert "secret" not in text


def test_concurrent_runs_are_isolated():
    def run_doubling(number):
        return decode_outputs(run_host("int n = 2 * *(char *)accforge_input(0); SHOW(n);", inputs=[bytes([number])]))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run_doubling, range(4))) == [[[0]], [[2]], [[4]], [[6]]]


# Runs a command in which prctl(PR_SET_SECCOMP) fails, as it does on a kernel without seccomp.
WITHOUT_SECCOMP = """
import ctypes, os, struct, sys
load, equals, give = 0x20, 0x15, 0x06
rules = [(load, 0, 0, 0), (equals, 0, 3, 157), (load, 0, 0, 16), (equals, 0, 1, 22), (give, 0, 0, 0x50016)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in [*rules, (give, 0, 0, 0x7FFF0000)]))
prctl = ctypes.CDLL(None).prctl
assert prctl(38, 1, 0, 0, 0) == prctl(22, 2, struct.pack("HP", 6, ctypes.addressof(code))) == 0
os.execv(sys.argv[1], sys.argv[1:])
"""


@on_x86
def test_a_run_is_refused_where_it_cannot_be_confined(monkeypatch, tmp_path):
    wrapper = tmp_path / "runner"
    wrapper.write_text(
        f"#!{sys.executable}\nimport sys; sys.argv.insert(1, {str(get_runner_path())!r}){WITHOUT_SECCOMP}"
    )
    wrapper.chmod(0o700)
    monkeypatch.setattr("accforge.device.build.toolchain.get_runner_path", lambda: wrapper)
    kind, text = capture_run_error(run_host, 'printf("ran");')
    assert kind == "unsupported"
    assert "runs are refused" in text
    assert run_host('printf("ran");', limits=Limits(confined=False)).stdout == "ran"
