"""Compile with PyCUDA, which runs the toolkit's nvcc."""

import shutil
import tempfile
import warnings
from pathlib import Path

from accforge.device.compilers.base import COMMON_OPTIONS, Compiler, create_compile_error
from accforge.ir.diagnostics import CompileError, Diagnostic

# Otherwise internal symbol names contain a hash of PyCUDA's temporary directory, even with --frandom-seed.
_DETERMINISTIC_NAMES_OPTION = "-Xcudafe=--orig_src_path_name=/kernels.cu"


class PycudaCompiler(Compiler):
    name = "pycuda"

    def _run_compiler(self, source: str, target: str) -> tuple[str, bytes, str]:
        try:
            from pycuda import compiler, driver
        except ImportError as error:
            raise _create_unavailable_error(
                f"PyCUDA cannot be imported ({error}); scripts/install-pycuda installs it"
            ) from error
        if shutil.which("nvcc") is None:
            raise _create_unavailable_error("nvcc is not on PATH")

        # PyCUDA returns only the cubin. The PTX is one of nvcc's intermediate files, and the log comes as a warning.
        with tempfile.TemporaryDirectory() as keep_directory, warnings.catch_warnings(record=True) as caught_warnings:
            warnings.simplefilter("always")
            options = [*COMMON_OPTIONS, _DETERMINISTIC_NAMES_OPTION, "--keep", f"--keep-dir={keep_directory}"]
            try:
                cubin = compiler.compile(source, options=options, arch=target, no_extern_c=True, cache_dir=False)
            except driver.CompileError as error:
                raise create_compile_error(f"{error.stdout or ''}{error.stderr or ''}") from error
            [ptx] = Path(keep_directory).glob("*.ptx")
            return (
                ptx.read_text(errors="replace"),
                cubin,
                "\n".join(str(warning.message) for warning in caught_warnings),
            )


def _create_unavailable_error(reason: str) -> CompileError:
    message = f"the compiler 'pycuda' is not available here: {reason}. The compiler 'nvrtc' needs no set-up"
    return CompileError("unsupported", Diagnostic("error", message))
