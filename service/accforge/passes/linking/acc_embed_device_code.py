"""Leave host code that flang can compile, with the device code as a string in a section of its own.

    gpu.module @acc_gpu_module { ... }    =>    llvm.mlir.global weak constant @accforge_unit_1f3a("...")
                                                  {section = "accforge_device_code"}

It runs after `acc-to-runtime-calls`. The file's start function gets a public name that no other file has, and its
finish function is erased, because device memory is released at exit. A reference to each routine of another file
makes the linker take that file from a library.
"""

import hashlib
from dataclasses import dataclass

from xdsl.dialects import func
from xdsl.dialects.builtin import IntAttr, StringAttr, UnitAttr, i8
from xdsl.ir import Operation, Region

from accforge.ir.diagnostics import create_input_error, create_unsupported_error
from accforge.ir.dialects import gpu
from accforge.ir.dialects.acc.attributes import ROUTINE_INFO
from accforge.ir.dialects.llvm import symbols as llvm
from accforge.ir.dialects.llvm.types import ArrayType, LinkageAttr
from accforge.ir.printer import PrintOptions, PrintResult
from accforge.ir.symbols import SymbolTable, get_symbol_name
from accforge.ir.walk import walk_ops
from accforge.passes.fortran.external_calls import create_function_reference
from accforge.passes.fortran.host_regions import wrap_scf_regions
from accforge.passes.fortran.host_scalars import convert_scalar_memrefs
from accforge.passes.host.runtime.calls import MODULE_FINISH_SYMBOL, MODULE_START_SYMBOL, RUNTIME_PREFIX
from accforge.passes.linking.embedded_code import SECTION_NAME, EmbeddedUnit
from accforge.passes.linking.symbols import HOST_VARIANT_OF, IMPORTED, is_defined
from accforge.passes.manager.base import Pass, PassReport

_STANDALONE_PRINT_OPTIONS = PrintOptions(debuginfo=True, local_scope=True)
_INTERNAL_ATTRIBUTE_PREFIXES = ("acc.", "gpu.", IMPORTED, HOST_VARIANT_OF)


@dataclass(frozen=True)
class AccEmbedDeviceCode(Pass):
    """Replace the GPU module by a string that the link step reads, and remove all traces of `acc` and `gpu`."""

    name = "acc-embed-device-code"

    def run(self, op: Operation, report: PassReport) -> None:
        table = SymbolTable(op)
        code = _extract_device_code(table)
        if (finish_function := table.lookup(MODULE_FINISH_SYMBOL)) is not None:
            table.remove(finish_function)
        fingerprint = _compute_fingerprint(op, code)
        for function in [member for member in op.regions[0].ops if IMPORTED in member.attributes]:
            table.insert(create_function_reference(function))
        for nested in walk_ops(op):
            if nested.name.startswith(("acc.", "gpu.")):
                raise create_input_error(
                    nested, f"'{nested.name}' is still in host code: run 'acc-to-runtime-calls' first"
                )
            for key in [key for key in nested.attributes if key.startswith(_INTERNAL_ATTRIBUTE_PREFIXES)]:
                del nested.attributes[key]
        convert_scalar_memrefs(op)
        wrap_scf_regions(op)
        unit = EmbeddedUnit(_export_start_function(table, fingerprint), code)
        if unit.init_function or unit.code:
            table.insert(_build_unit_global(unit, fingerprint, op))


def _extract_device_code(table: SymbolTable) -> str:
    modules = [op for op in table.op.regions[0].ops if isinstance(op, gpu.ModuleOp)]
    if not modules:
        return ""
    if len(modules) > 1:
        raise create_unsupported_error(modules[1], f"a file can embed only one 'gpu.module', got {len(modules)}")
    for symbol in modules[0].body.ops:
        symbol.attributes.pop(ROUTINE_INFO, None)
    code = PrintResult(modules[0], _STANDALONE_PRINT_OPTIONS).text
    table.remove(modules[0])
    return code


def _compute_fingerprint(module: Operation, code: str) -> str:
    """Hash the defined symbols and `code`, which has the paths and lines. They differ among a program's files."""
    names = [get_symbol_name(op) for op in module.regions[0].ops if is_defined(op)]
    return hashlib.sha256(repr((names, code)).encode()).hexdigest()[:16]


def _export_start_function(table: SymbolTable, fingerprint: str) -> str:
    if not isinstance(start_function := table.lookup(MODULE_START_SYMBOL), func.FuncOp):
        return ""
    start_function.sym_name = StringAttr(f"{MODULE_START_SYMBOL}_{fingerprint}")
    start_function.properties.pop("sym_visibility", None)
    return start_function.sym_name.data


def _build_unit_global(unit: EmbeddedUnit, fingerprint: str, module: Operation) -> Operation:
    properties = {
        "sym_name": StringAttr(f"{RUNTIME_PREFIX}unit_{fingerprint}"),
        "global_type": ArrayType(IntAttr(len(unit.record.encode())), i8),
        "linkage": LinkageAttr("weak"),
        "constant": UnitAttr(),
        "value": StringAttr(unit.record),
    }
    record = llvm.GlobalOp.build(properties=properties, regions=[Region()])
    record.properties["section"], record.location = StringAttr(SECTION_NAME), module.location
    return record
