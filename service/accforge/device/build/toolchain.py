"""Build native code with the machine's C++ compiler: the runtime once, and an image for each generated source."""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from accforge.codegen.escaping import GENERATED_FILE
from accforge.codegen.manifest import CudaModule
from accforge.device.build.cache import get_or_build
from accforge.device.build.symbols import is_allowed_symbol
from accforge.device.execution.results import Limits, create_run_error
from accforge.ir.locations import Position

NATIVE_DIRECTORY = Path(__file__).parents[1] / "native"
# The compiler puts this before a relative file name, in place of its working directory.
_BUILD_DIRECTORY = "/accforge-build"
# The source directories that the runner and the runtime library share.
_SHARED_COMPONENTS = ("common", "emulator", "include", "runtime")
_COMPILER_MEMORY_BYTES = 4 << 30

_IMAGE_FLAGS = (
    *("-std=c++17", "-O1", "-w", "-pipe", "-fPIC", "-fvisibility=hidden"),
    *("-fno-strict-aliasing", "-ffp-contract=off", "-fno-math-errno"),
    *("-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics", "-fasynchronous-unwind-tables"),
    # With DWARF 5, addr2line 2.40 names the wrong file for the first lines of a unit.
    *("-gdwarf-4", "-g1"),
    # A large frame must not step over the guard page of its stack.
    *("-fstack-clash-protection", "-fno-stack-protector"),
)
# Used where the compiler has them.
_OPTIONAL_FLAGS = (
    "-ftrivial-auto-var-init=pattern",  # exposes reads of uninitialized locals
    "-fno-extern-tls-init",  # `extern __shared__` has no initializer to look for
    "-fno-diagnostics-show-caret",  # an error must not quote a file that a `#line` names
)
_LINK_FLAGS = ("-shared", "-nostdlib", "-Wl,-z,noexecstack", f"-Wl,-T,{NATIVE_DIRECTORY / 'common' / 'image.ld'}")
# Globals are reached through slots that stay writable, so that the runtime can point them at the host's variables.
_HOST_DEVICE_FLAGS = ("-O2", "-fvisibility=default", "-fvisibility-inlines-hidden", "-Wl,-z,norelro")
_OUT_OF_RESOURCES = re.compile(r"out of memory|memory exhausted|limit exceeded|Killed|relocation truncated|too large")


@cache
def _get_compiler_command() -> tuple[str, ...]:
    program, *flags = shlex.split(os.environ.get("CXX") or "c++")
    for tool in (program, "nm", "addr2line"):
        if shutil.which(tool) is None:
            raise create_run_error(
                "unsupported", f"running a program needs a C++ compiler and binutils; '{tool}' is not on PATH"
            )
    return (program, *flags)


def _run_tool(command: Sequence[str | Path], directory: Path | None = None, stdin: str = "") -> str:
    result = subprocess.run(
        command,
        cwd=directory,
        env={**os.environ, "LC_ALL": "C", "PWD": str(directory or Path.cwd())},
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    if result.returncode == 0:
        return result.stdout
    if result.returncode < 0 or _OUT_OF_RESOURCES.search(result.stderr):
        raise create_run_error("limit", "the program is too large to compile within the limits on time and memory")
    errors = [line for line in result.stderr.splitlines() if "error" in line] or [result.stderr]
    raise create_run_error("internal", "the C++ compiler failed: " + "\n".join(errors[:5]))


def _build_cached(name: str, components: Sequence[str], flags: Sequence[str]) -> Path:
    """Compile the `components` directories as one unit, to parse headers once and inline the access check."""
    sources = [path for component in components for path in sorted((NATIVE_DIRECTORY / component).glob("*.cpp"))]
    unit = "".join(f'#include "{path.relative_to(NATIVE_DIRECTORY)}"\n' for path in sources)
    command = (*_get_compiler_command(), "-std=c++17", "-O2", "-x", "c++", "-", *flags)
    headers = [
        path
        for component in sorted({*components, *_SHARED_COMPONENTS})
        for path in sorted((NATIVE_DIRECTORY / component).glob("*.h"))
    ]
    key = [repr((command, _get_compiler_identity())).encode(), *(path.read_bytes() for path in (*sources, *headers))]
    return get_or_build(name, key, lambda output_path: _run_tool([*command, "-o", output_path], NATIVE_DIRECTORY, unit))


@cache
def _get_compiler_identity() -> str:
    return _run_tool([*_get_compiler_command(), "--version"]) + os.uname().machine


@cache
def get_runner_path() -> Path:
    """The executable that holds the runtime and the emulator. The first call on a machine builds it."""
    return _build_cached("runner", (*_SHARED_COMPONENTS, "remote", "runner"), ("-rdynamic", "-ldl", "-lpthread"))


@cache
def get_runtime_library_path() -> Path:
    """The static library of the runtime, its three devices and the OpenACC routines, built by the first call."""
    members = {"runtime.o": _SHARED_COMPONENTS, "devices.o": ("program",), "routines.o": ("library",)}
    with ThreadPoolExecutor() as pool:
        objects = list(pool.map(lambda name: _build_cached(name, members[name], ("-fPIC", "-c")), members))
    return get_or_build(
        "libaccforge.a", (path.name for path in objects), lambda path: _run_tool(["ar", "rcsD", path, *objects])
    )


@cache
def get_standard_library_path() -> str:
    """The C++ library that the runtime was compiled for. A Fortran compiler may not know where it is."""
    return _run_tool([*_get_compiler_command(), "-print-file-name=libstdc++.so"]).strip()


def build_object(source: str, header: str, output_path: Path) -> None:
    """Compile `source` to the object file `output_path`. The compiler runs in that file's directory."""
    file_arguments = ("-include", NATIVE_DIRECTORY / "include" / header, "-c", "-x", "c++", "-", "-o", output_path.name)
    _run_tool([*_get_compiler_command(), "-std=c++17", "-fPIC", *file_arguments], output_path.parent, source)


@cache
def _get_supported_flags() -> tuple[str, ...]:
    def is_supported(flag: str) -> bool:
        probe = [*_get_compiler_command(), flag, "-E", "-x", "c++", os.devnull]
        return subprocess.run(probe, capture_output=True, check=False).returncode == 0

    return tuple(filter(is_supported, _OPTIONAL_FLAGS))


def build_host_image(source: str, image: Path, limits: Limits) -> None:
    _build_image(source, "accforge_host.h", image, limits)


def build_emulator_image(module: CudaModule, image: Path, limits: Limits | None) -> None:
    _build_image(_append_kernel_exports(module), "accforge_cuda.h", image, limits)


def build_host_device_image(module: CudaModule, image: Path) -> None:
    _build_image(_append_kernel_exports(module), "accforge_host_device.h", image, None, _HOST_DEVICE_FLAGS)


def _append_kernel_exports(module: CudaModule) -> str:
    exports = "".join(f"ACCFORGE_EXPORT_KERNEL({kernel.symbol})\n" for kernel in module.kernels)
    return f'{module.source}\n#line 1 "{GENERATED_FILE}"\n{exports}'


def _build_image(source: str, header: str, image: Path, limits: Limits | None, extra_flags: Sequence[str] = ()) -> None:
    directory, object_path = image.parent, image.with_suffix(".o")
    compiler = _get_compiler_command()
    if limits is not None:
        ulimit_script = f'ulimit -t {int(limits.seconds) + 10}; ulimit -v {_COMPILER_MEMORY_BYTES // 1024}; exec "$@"'
        compiler = ("/bin/sh", "-c", ulimit_script, "sh", *compiler)
    flags = (*_IMAGE_FLAGS, *_get_supported_flags(), f"-fdebug-prefix-map={directory}={_BUILD_DIRECTORY}", *extra_flags)
    file_arguments = (
        "-include",
        str(NATIVE_DIRECTORY / "include" / header),
        "-c",
        "-x",
        "c++",
        "-",
        "-o",
        str(object_path),
    )
    _run_tool([*compiler, *flags, *file_arguments], directory, f'#line 1 "{GENERATED_FILE}"\n{source}')
    _run_tool([*compiler, *_LINK_FLAGS, *extra_flags, object_path, "-lm", "-lc", "-lgcc", "-o", image], directory)
    _check_external_symbols(image, object_path)


def _check_external_symbols(image: Path, object_path: Path) -> None:
    undefined_symbols = (line.split()[-1].partition("@")[0] for line in _run_tool(["nm", "-Du", image]).splitlines())
    forbidden_symbol = min((symbol for symbol in undefined_symbols if not is_allowed_symbol(symbol)), default=None)
    if forbidden_symbol is not None:
        use = re.search(rf" {re.escape(forbidden_symbol)}\t(.+)", _run_tool(["nm", "-ul", object_path]))
        message = f"a run cannot use the external symbol '{forbidden_symbol}'"
        raise create_run_error("unsupported", message, _parse_source_position(use[1]) if use else None)


def resolve_source_positions(image: Path, offsets: Sequence[int]) -> list[Position]:
    """Return the user's source lines for `offsets` in `image` and for their inlined call sites, innermost first."""
    lines = _run_tool(["addr2line", "--inlines", "-e", image], stdin="".join(f"{offset:#x}\n" for offset in offsets))
    return list(filter(None, map(_parse_source_position, lines.splitlines())))


def is_user_file(file: str) -> bool:
    return file not in (GENERATED_FILE, "<stdin>", "??") and not file.startswith(str(NATIVE_DIRECTORY))


def _parse_source_position(text: str) -> Position | None:
    match = re.fullmatch(r"(.+):([1-9]\d*)(?: \(discriminator \d+\))?", text.removeprefix(f"{_BUILD_DIRECTORY}/"))
    return Position(match[1], int(match[2]), 1) if match and is_user_file(match[1]) else None
