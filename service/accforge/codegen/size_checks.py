"""Size limits for the objects in generated code."""

from accforge.codegen.emitter import Emitter
from accforge.common.size_limits import format_size
from accforge.ir.diagnostics import CompileError, create_diagnostic

# No process can address more.
_MAX_OBJECT_BYTES = 1 << 47
# Initial values are printed word by word, and a compiler needs about a second for each MiB of them.
_MAX_INITIAL_BYTES = 32 << 20


def create_limit_error(out: Emitter, message: str) -> CompileError:
    return CompileError("limit", create_diagnostic(out.current_op, "error", message))


def check_object_size(out: Emitter, size: int) -> None:
    if size > _MAX_OBJECT_BYTES:
        raise create_limit_error(
            out, f"an object of at least 2^{size.bit_length() - 1} bytes exceeds the 128 TiB address space"
        )


def check_initializer_size(out: Emitter, size: int) -> None:
    if size > _MAX_INITIAL_BYTES:
        raise create_limit_error(
            out, f"an initial value other than zero may take at most {format_size(_MAX_INITIAL_BYTES)}"
        )
