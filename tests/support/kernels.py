"""Hand-written device code: emit it, compile it with NVRTC, and run it on the emulator."""

from accforge.codegen.cuda import emit_program
from accforge.device.compilers.selection import create_compiler
from accforge.ir.reader import read_module
from accforge.ir.verifier import verify
from support.emulator import launch_kernel


def format_constants(count):
    """Defines the indices `%c0`, `%c1` and so on."""
    return "".join(f"%c{number} = arith.constant {number} : index\n" for number in range(count))


def emit_text(source, filename="test.mlir"):
    program = read_module(source, filename, allow_unregistered=True)
    verify(program)
    return emit_program(program)


def emit_kernels(contents, filename="test.mlir"):
    """`contents` is what goes inside a `gpu.module`, starting on line 1."""
    return emit_text(f"gpu.module @kernels {{ {contents} }}", filename)


def run_kernel(contents, *arguments, **options):
    """Run the only kernel with its threads in a random order. The same source must compile for a GPU."""
    module = emit_kernels(contents)
    create_compiler("nvrtc").compile(module.source, "sm_75")
    return launch_kernel(module, None, arguments, seed=1, **options)
