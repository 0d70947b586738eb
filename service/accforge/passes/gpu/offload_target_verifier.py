"""Check that offload regions use only what the device can reach (OpenACC 3.3, sections 2.6, 2.13 and 2.15).

    %a = memref.alloca() : memref<f32>
    acc.parallel {                        =>    error: ... 1 illegal live-in value(s)
      memref.load %a[]
    }

The IR does not change.
"""

from dataclasses import dataclass

from xdsl.dialects import acc
from xdsl.dialects.acc import DeviceType
from xdsl.dialects.builtin import SymbolRefAttr
from xdsl.ir import Operation, SSAValue, Use

from accforge.analysis.device_code import (
    find_offload_regions,
    has_body,
    is_data_free_use,
    is_device_address,
    is_device_symbol,
    iter_symbol_uses,
)
from accforge.analysis.entities import get_source_name, iter_base_entities
from accforge.analysis.live_in import collect_live_in_uses
from accforge.analysis.routines import DEVICE_TYPE_HELP, get_leaf_name, is_bind_target
from accforge.ir.diagnostics import CompileError, Diagnostic, create_diagnostic, create_unsupported_error
from accforge.ir.dialects.acc.op_groups import ComputeConstruct
from accforge.ir.interfaces.symbols import is_function
from accforge.ir.interfaces.types import get_type_bytes, get_variable_model
from accforge.ir.symbols import SymbolTableCollection
from accforge.passes.manager.base import PassReport, define_option
from accforge.passes.manager.symbol_pass import SymbolPass


@dataclass(frozen=True)
class OffloadTargetVerifier(SymbolPass):
    """Verify that the values and symbols that offload regions use are legal on the device."""

    name = "offload-target-verifier"
    anchor = "func.func"

    device_type: DeviceType = define_option(DeviceType.NONE, DEVICE_TYPE_HELP)
    soft_check: bool = define_option(False, "Warn instead of failing, and remark on each region that passes.")

    def run_with_symbols(self, op: Operation, tables: SymbolTableCollection, report: PassReport) -> None:
        errors: list[Diagnostic] = []
        for construct in find_offload_regions(op):
            if self.device_type in (DeviceType.HOST, DeviceType.MULTICORE) and isinstance(construct, ComputeConstruct):
                raise create_unsupported_error(
                    construct, "not yet implemented: host/multicore verification for ACC compute constructs"
                )
            violations = _collect_violations(construct, tables)
            for violation, notes in violations:
                if self.soft_check:
                    report.emit_diagnostic(construct, "warning", f"offload target verifier: {violation}", *notes)
                else:
                    message = f"not yet implemented: offload target verifier failed due to {violation}"
                    errors.append(create_diagnostic(construct, "error", message, *notes))
            if self.soft_check and not violations:
                report.emit_diagnostic(construct, "remark", "offload target verifier: passed validity check")
        if errors:
            raise CompileError("unsupported", *errors)


def _collect_violations(construct: Operation, tables: SymbolTableCollection) -> list[tuple[str, list[Diagnostic]]]:
    body = construct.regions[0]
    violations: list[tuple[str, list[Diagnostic]]] = []
    if values := [value for value, uses in collect_live_in_uses(body).items() if not _is_legal_value(value, uses)]:
        violations.append(
            (f"{len(values)} illegal live-in value(s)", [_create_value_note(value, construct) for value in values])
        )
    if names := [
        get_leaf_name(name) for user, name in iter_symbol_uses(body) if not _is_legal_symbol(user, name, tables)
    ]:
        violations.append((f"illegal symbol(s): {', '.join(dict.fromkeys(names))}", []))
    return violations


def _is_legal_value(value: SSAValue, uses: list[Use[SSAValue]]) -> bool:
    is_address = get_variable_model(value.type) is not None or value.type.name == "llvm.ptr"
    if not is_address and get_type_bytes(value.type) is not None:
        return True
    if all(map(is_data_free_use, uses)) or is_device_address(value):
        return True
    defining_ops = (entity.owner for entity in iter_base_entities(value) if isinstance(entity.owner, Operation))
    return any(op.dialect_name() == "acc" and not isinstance(op, acc.DataBoundsOp | acc.LoopOp) for op in defining_ops)


def _is_legal_symbol(user: Operation, reference: SymbolRefAttr, tables: SymbolTableCollection) -> bool:
    definition = tables.lookup(user, reference)
    if is_device_symbol(definition):
        return True
    is_external = definition is not None and is_function(definition) and not has_body(definition)
    return is_external and definition is not None and is_bind_target(definition, tables)


def _create_value_note(value: SSAValue, construct: Operation) -> Diagnostic:
    owner = value.owner if isinstance(value.owner, Operation) else value.owner.parent_op()
    name = get_source_name(value)
    description = (
        f"'{name}'" if name else f"the result of '{value.owner.name}'" if owner is value.owner else "an argument"
    )
    return create_diagnostic(owner or construct, "note", f"value: {description}, of type '{value.type}'")
