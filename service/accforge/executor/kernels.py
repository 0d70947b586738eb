"""From a module's `gpu.func` kernels to their artifacts."""

import json
from collections import defaultdict
from dataclasses import asdict

from xdsl.dialects.builtin import ModuleOp

from accforge.codegen.cuda import emit_program
from accforge.codegen.manifest import LaunchConstraints
from accforge.device.compilers.selection import create_compiler
from accforge.executor.stages import KernelProgram
from accforge.ir.builder import get_constant_int
from accforge.ir.dialects import gpu
from accforge.ir.walk import find_ops
from accforge.jobs.models import Kernel, LaunchShape
from accforge.jobs.request import JobRequest
from accforge.jobs.result import JobResult

# The grid, then the block.
_Sizes = tuple[int | None, ...]


def emit_kernels(module: ModuleOp) -> KernelProgram | None:
    """None for a module without kernels."""
    program = emit_program(module)
    if not program.kernels:
        return None
    shapes = _collect_launch_shapes(module)
    return KernelProgram(
        source=program.source,
        kernels=[asdict(kernel) for kernel in program.kernels],
        globals=[asdict(item) for item in program.globals],
        launches=[
            _infer_launch_shape(shapes[kernel.module, kernel.name], kernel.launch).model_dump()
            for kernel in program.kernels
        ],
    )


def compile_kernels(program: KernelProgram, request: JobRequest, result: JobResult) -> None:
    """All kernels share one cubin for each target: they may share globals, and each compiler call has a fixed cost."""
    compiler = create_compiler(request.options.compiler)
    cuda = result.add_blob(program.source)
    for target, binary in zip(
        request.targets, compiler.compile_for_targets(program.source, request.targets), strict=True
    ):
        ptx, cubin = result.add_blob(binary.ptx), result.add_blob(binary.cubin)
        for kernel, launch in zip(program.kernels, program.launches, strict=True):
            build = {"target": target, "compiler": compiler.name, **asdict(binary.resources[kernel["symbol"]])}
            manifest = result.add_blob(json.dumps(kernel | build | {"globals": program.globals}, indent=2) + "\n")
            artifacts = {"cuda": cuda, "ptx": ptx, "cubin": cubin, "manifest": manifest}
            kernel_fields = {"name": kernel["name"], "source_lang": kernel["source_lang"], "launch": launch}
            result.kernels.append(Kernel.model_validate(kernel_fields | build | {"artifacts": artifacts}))


def _collect_launch_shapes(module: ModuleOp) -> defaultdict[tuple[str, str], list[_Sizes]]:
    shapes = defaultdict(list)
    for op in find_ops(module, gpu.LaunchFuncOp):
        shapes[op.module_name, op.kernel_name].append(tuple(map(get_constant_int, (*op.grid_size, *op.block_size))))
    return shapes


def _infer_launch_shape(launches: list[_Sizes], constraints: LaunchConstraints) -> LaunchShape:
    """The sizes that the kernel demands, and those that all its launches agree on."""
    required = (*(constraints.grid_size or (None,) * 3), *(constraints.block_size or (None,) * 3))
    candidates = [{size} if size else {launch[axis] for launch in launches} for axis, size in enumerate(required)]
    sizes = [axis_sizes.pop() if len(axis_sizes) == 1 else None for axis_sizes in candidates]
    return LaunchShape.model_validate({"grid": sizes[:3], "block": sizes[3:]})
