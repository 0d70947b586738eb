"""Copy the globals of `declare` directives into the `gpu.module` (OpenACC 3.3, section 2.13).

memref.global @g ... {acc.declare = ...}    =>    memref.global @g ... {acc.declare = ...}
                                                  gpu.module @acc_gpu_module {
                                                    memref.global @g ... {acc.declare = ...}
                                                  }
"""

from dataclasses import dataclass

from xdsl.dialects import acc
from xdsl.ir import Operation

from accforge.ir.diagnostics import create_unsupported_error
from accforge.ir.dialects.acc.attributes import DECLARE
from accforge.ir.interfaces.symbols import as_global
from accforge.ir.symbols import SymbolTable, get_symbol_name
from accforge.passes.manager.base import Pass, PassReport, define_option
from accforge.passes.utils.gpu_module import get_or_create_gpu_module, import_symbols

# The properties that make a global a definition.
_DEFINITION_PROPERTIES = ("initial_value", "initVal", "linkName", "linkage")


@dataclass(frozen=True)
class AccDeclareGpuModuleInsertion(Pass):
    """Copy the globals that have `acc.declare` into the GPU module."""

    name = "acc-declare-gpu-module-insertion"

    cuda_unified: bool = define_option(
        False, "For CUDA unified memory: only declare the variables that the host shares."
    )

    def run(self, op: Operation, report: PassReport) -> None:
        declared = {
            name: member
            for member in op.regions[0].ops
            if DECLARE in member.attributes and (name := get_symbol_name(member))
        }
        if not declared:
            return
        host_table = SymbolTable(op)
        device_table = get_or_create_gpu_module(host_table)
        import_symbols(
            [self._copy_global(name, original, device_table) for name, original in declared.items()],
            host_table,
            device_table,
        )

    def _copy_global(self, name: str, original: Operation, device_table: SymbolTable) -> Operation:
        is_shared = self.cuda_unified and _is_host_resident(original)
        expected = _clone_as_declaration(original) if is_shared else original.clone()
        existing = device_table.lookup(name)
        if existing is None:
            device_table.insert(expected)
            return expected
        if not (_is_same_global(existing, expected) or _is_same_global(existing, original)):
            raise create_unsupported_error(
                original, f"not yet implemented: duplicate global symbol '{name}' in gpu module"
            )
        existing.attributes.setdefault(DECLARE, original.attributes[DECLARE])
        if is_shared:
            _drop_definition(existing)
        return existing


def _is_host_resident(variable: Operation) -> bool:
    declare, global_info = variable.attributes[DECLARE], as_global(variable)
    if isinstance(declare, acc.DeclareAttr) and declare.data_clause.data is acc.DataClause.ACC_DECLARE_DEVICE_RESIDENT:
        return False
    return global_info is None or not global_info.is_constant


def _drop_definition(variable: Operation) -> None:
    for name in _DEFINITION_PROPERTIES:
        variable.properties.pop(name, None)
    for region in variable.regions:
        for block in list(region.blocks):
            region.detach_block(block)


def _clone_as_declaration(variable: Operation) -> Operation:
    declaration = variable.clone()
    _drop_definition(declaration)
    return declaration


def _is_same_global(lhs: Operation, rhs: Operation) -> bool:
    if lhs.name != rhs.name or lhs.properties != rhs.properties:
        return False
    return all(a.is_structurally_equivalent(b) for a, b in zip(lhs.regions, rhs.regions, strict=True))
