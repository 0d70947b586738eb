"""Decide the data attribute of a variable that a compute construct uses (OpenACC 3.3, section 2.6.2)."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum

from xdsl.dialects import acc
from xdsl.dialects.builtin import DenseArrayBase
from xdsl.ir import Operation, OpResult, SSAValue, Use

from accforge.analysis.device_code import (
    find_rematerializable_root,
    is_data_free_use,
    is_device_address,
    is_device_symbol,
    is_known_constant,
    lookup_addressed_symbol,
)
from accforge.analysis.entities import get_enclosing_entities, get_root_entity, get_view_source, strip_complete_views
from accforge.analysis.visible_clauses import find_visible_default
from accforge.ir.dialects.acc.op_groups import ComputeConstruct, DataEntryOp, MappingOp
from accforge.ir.interfaces import memory
from accforge.ir.interfaces.symbols import as_global
from accforge.ir.interfaces.types import VariableTypeCategory, get_variable_model
from accforge.ir.symbols import SymbolTableCollection

# On a call: the indices of the scalar operands whose new value the host must see, so that they are `copy`.
SHARED_OPERANDS = "acc.shared_operands"


class DataAttribute(Enum):
    COPY = "copy"
    COPYIN = "copyin"
    REDUCTION_COPY = "copy for a reduction"
    PRESENT = "present"
    DEFAULT_PRESENT = "default present"
    NO_CREATE = "no_create"
    DEVICEPTR = "deviceptr"
    FIRSTPRIVATE = "firstprivate"


@dataclass(frozen=True)
class ImplicitClause:
    attribute: DataAttribute
    bounds: Sequence[SSAValue] = ()


# The implicit attribute of a variable that a visible clause of this class has already mapped.
_ATTRIBUTE_BY_VISIBLE_CLAUSE: dict[type[Operation], DataAttribute] = {
    acc.CopyinOp: DataAttribute.PRESENT,
    acc.CreateOp: DataAttribute.PRESENT,
    acc.PresentOp: DataAttribute.PRESENT,
    acc.DeclareDeviceResidentOp: DataAttribute.PRESENT,
    acc.NoCreateOp: DataAttribute.NO_CREATE,
    acc.DevicePtrOp: DataAttribute.DEVICEPTR,
}


class AttributeRules:
    """The implicit data attribute rules for one construct. They account for each clause passed to `add_clause`."""

    def __init__(
        self,
        construct: ComputeConstruct,
        visible_clauses: Iterable[DataEntryOp],
        tables: SymbolTableCollection,
        copy_reductions: bool,
    ) -> None:
        self._construct = construct
        self._tables = tables
        self._copy_reductions = copy_reductions
        self._clause_by_entity: dict[SSAValue, DataEntryOp] = {}
        self._device_roots: set[SSAValue] = set()
        for clause in visible_clauses:
            self.add_clause(clause)

    def add_clause(self, clause: DataEntryOp) -> None:
        if type(clause) in _ATTRIBUTE_BY_VISIBLE_CLAUSE:
            self._clause_by_entity.setdefault(strip_complete_views(clause.var), clause)
        if isinstance(clause, acc.DevicePtrOp):
            self._device_roots.add(get_root_entity(clause.var))

    def is_covered(self, variable: SSAValue) -> bool:
        return self._infer_from_visible_clause(variable) is not None

    def infer_clause(self, variable: SSAValue, uses: Sequence[Use[SSAValue]]) -> ImplicitClause | None:
        """Return None if `variable` needs no clause, or its type does not determine one."""
        if is_device_address(variable) or isinstance(get_root_entity(variable).owner, MappingOp):
            return ImplicitClause(DataAttribute.DEVICEPTR)
        if uses and all(map(is_data_free_use, uses)):
            return None
        if implicit_clause := self._infer_from_visible_clause(variable):
            return implicit_clause
        # The device has its own copy of a declared global, and takes that address itself.
        if is_device_symbol(definition := lookup_addressed_symbol(find_rematerializable_root(variable), self._tables)):
            global_info = definition and as_global(definition)
            return ImplicitClause(DataAttribute.DEVICEPTR) if global_info and global_info.on_device else None
        category = _get_category(variable)
        if category is VariableTypeCategory.UNKNOWN:
            return None
        action = (
            self._infer_scalar_attribute(variable, uses)
            if category is VariableTypeCategory.SCALAR
            else self._infer_aggregate_attribute(variable)
        )
        return ImplicitClause(action)

    def _infer_from_visible_clause(self, variable: SSAValue) -> ImplicitClause | None:
        if clause := self._clause_by_entity.get(strip_complete_views(variable)):
            return ImplicitClause(_ATTRIBUTE_BY_VISIBLE_CLAUSE[type(clause)], clause.bounds)
        if get_root_entity(variable) in self._device_roots:
            return ImplicitClause(DataAttribute.DEVICEPTR)
        for parent in get_enclosing_entities(variable):
            clause = self._clause_by_entity.get(parent)
            # A section of the parent need not hold this part.
            if clause is not None and not clause.bounds:
                return ImplicitClause(_ATTRIBUTE_BY_VISIBLE_CLAUSE[type(clause)])
        return None

    def _infer_scalar_attribute(self, variable: SSAValue, uses: Sequence[Use[SSAValue]]) -> DataAttribute:
        reductions = [use.operation for use in uses if isinstance(use.operation, acc.ReductionOp)]
        if any(op.acc_var in self._construct.reduction_operands for op in reductions):
            return DataAttribute.REDUCTION_COPY
        if self._copy_reductions and reductions and len(reductions) == len(uses):
            return DataAttribute.REDUCTION_COPY
        if any(map(_is_shared_operand, uses)):
            return DataAttribute.COPY
        if not isinstance(self._construct, acc.KernelsOp):
            return DataAttribute.FIRSTPRIVATE
        return DataAttribute.COPYIN if is_read_only(variable, uses) else DataAttribute.COPY

    def _infer_aggregate_attribute(self, variable: SSAValue) -> DataAttribute:
        definition = lookup_addressed_symbol(find_rematerializable_root(variable), self._tables)
        if find_visible_default(self._construct) is acc.ClauseDefaultValue.PRESENT and not is_known_constant(
            definition
        ):
            return DataAttribute.DEFAULT_PRESENT
        # A constant may lie in read-only memory, so nothing is copied back to it.
        global_info = None if definition is None else as_global(definition)
        return DataAttribute.COPYIN if global_info is not None and global_info.is_constant else DataAttribute.COPY


def _is_shared_operand(use: Use[SSAValue]) -> bool:
    indices = use.operation.attributes.get(SHARED_OPERANDS)
    return isinstance(indices, DenseArrayBase) and use.index in indices.get_values()


def _get_category(variable: SSAValue) -> VariableTypeCategory:
    """Return the type's category, except that a view of one array element counts as an array."""
    model = get_variable_model(variable.type)
    if model is None:
        return VariableTypeCategory.UNKNOWN
    category, source = model.get_type_category(variable), get_view_source(variable)
    if category is VariableTypeCategory.SCALAR and source is not None and get_variable_model(source.type) is model:
        same_elements = model.get_var_type(source.type) == model.get_var_type(variable.type)
        if same_elements and _get_category(source) is VariableTypeCategory.ARRAY:
            return VariableTypeCategory.ARRAY
    return category


def is_read_only(variable: SSAValue, uses: Iterable[Use[SSAValue]]) -> bool:
    """Whether `uses` provably do not modify `variable`."""
    worklist = [(variable, use.operation) for use in uses]
    while worklist:
        address, op = worklist.pop()
        if isinstance(op, acc.PrivateOp | acc.FirstprivateOp):
            continue
        effects, derived = memory.get_memory_effects(op), memory.get_address_derivation(op)
        if effects is None or address in (*effects.writes, *effects.frees):
            return False
        if derived is not None and derived.base is address:
            worklist += [(result, use.operation) for result in _get_memory_results(op) for use in result.uses]
        elif address not in effects.reads:
            return False
    return True


def _get_memory_results(op: Operation) -> list[OpResult]:
    """Return the memory results of `op`. If it has none, the address became an integer, so return all results."""
    return [result for result in op.results if get_variable_model(result.type) is not None] or list(op.results)
