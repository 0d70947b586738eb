"""The two versions of each kernel: programs/NAME.f90 and programs/NAME.cu."""

from pathlib import Path

from xdsl.dialects.builtin import ModuleOp

from accforge.fortran.lowering import lower_file
from accforge.ir.diagnostics import CompileError
from accforge.passes.driver import transform
from accforge.passes.driver_options import DriverOptions

PROGRAMS = Path(__file__).with_name("programs")
KERNELS = ("triad", "dot", "stencil2d", "stencil3d", "transpose", "matvec", "csr", "histogram", "nbody")


def read_hand_written_source(name: str) -> str:
    return (PROGRAMS / f"{name}.cu").read_text()


def load_hlfir(name: str) -> str:
    """The archive for a GPU machine includes the HLFIR, because such a machine seldom has flang."""
    packed = PROGRAMS / f"{name}.f90.mlir"
    return packed.read_text() if packed.exists() else lower_file(PROGRAMS / f"{name}.f90").hlfir.decode()


def lower_generated_kernel(name: str) -> ModuleOp:
    outcome = transform(load_hlfir(name), f"{name}.f90.mlir", "acc-to-gpu", DriverOptions())
    if outcome.failure:
        raise CompileError(outcome.failure, *(item for item in outcome.diagnostics if item.severity == "error"))
    [module] = outcome.modules
    return module
