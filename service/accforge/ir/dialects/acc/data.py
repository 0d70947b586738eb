"""Query and create data clause ops."""

from collections.abc import Sequence
from typing import cast

from xdsl.dialects.acc import DataClause, DataClauseAttr, DataClauseModifier, DataClauseModifierAttr
from xdsl.dialects.builtin import BoolAttr, IntegerAttr, StringAttr, SymbolRefAttr
from xdsl.ir import Attribute, Operation, SSAValue

from accforge.ir.dialects.acc.op_groups import CopyBackOp, DataClauseOp, DataEntryOp, DataExitOp
from accforge.ir.dialects.acc.segments import SEGMENT_SIZES, create_i32_array, get_segment
from accforge.ir.interfaces.types import get_variable_model

_INHERITED_PROPERTIES = (
    "dataClause",
    "structured",
    "implicit",
    "modifiers",
    "name",
    "asyncOnly",
    "asyncOperandsDeviceType",
)


def _get_property_or_default(op: DataClauseOp, name: str) -> Attribute | None:
    value = op.properties.get(name)
    return value if value is not None else op.get_irdl_definition().properties[name].default_value


def _is_true(attribute: Attribute | None) -> bool:
    return isinstance(attribute, IntegerAttr) and attribute.value.data != 0


def get_data_clause(op: DataClauseOp) -> DataClause:
    """Return the source-level clause: `acc_copy` for both the entry and the exit op of a `copy`."""
    clause = _get_property_or_default(op, "dataClause")
    assert isinstance(clause, DataClauseAttr)
    return clause.data


def get_modifiers(op: DataClauseOp) -> frozenset[DataClauseModifier]:
    flags = _get_property_or_default(op, "modifiers")
    assert isinstance(flags, DataClauseModifierAttr)
    return frozenset(flags.data)


def format_modifiers(flags: frozenset[DataClauseModifier]) -> str:
    always = {DataClauseModifier.ALWAYSIN, DataClauseModifier.ALWAYSOUT}
    keywords, remaining = (["always"], flags - always) if always <= flags else ([], flags)
    return ",".join([*keywords, *(flag for flag in DataClauseModifier if flag in remaining)]) or "none"


def is_implicit(op: DataClauseOp) -> bool:
    return _is_true(_get_property_or_default(op, "implicit"))


def is_synthetic(op: DataClauseOp) -> bool:
    """Return whether the clause is compiler-internal, so that no remark should mention it."""
    return "synthetic" in op.properties


def is_structured(op: DataClauseOp) -> bool:
    return _is_true(_get_property_or_default(op, "structured"))


def get_var_name(op: DataClauseOp) -> str | None:
    return None if op.var_name is None else op.var_name.data


def get_data_operands(op: Operation) -> tuple[SSAValue, ...]:
    return get_segment(op, "data_clause_operands")


def is_pointer_like(type_: Attribute) -> bool:
    model = get_variable_model(type_)
    return model is not None and model.is_pointer_like(type_)


def get_default_var_type(type_: Attribute) -> Attribute:
    """Return the default `varType` of a variable of type `type_`."""
    model = get_variable_model(type_)
    return type_ if model is None else model.get_var_type(type_)


def create_data_entry[EntryT: DataEntryOp](
    op_class: type[EntryT],
    var: SSAValue,
    *,
    clause: DataClause | None = None,
    name: str | None = None,
    implicit: bool = False,
    structured: bool = True,
    bounds: Sequence[SSAValue] = (),
    recipe: SymbolRefAttr | None = None,
) -> EntryT:
    """Create a data entry op. Use this instead of xDSL's constructors, which infer `varType` for memrefs only."""
    properties: dict[str, Attribute | None] = {
        SEGMENT_SIZES: create_i32_array((1, 0, len(bounds), 0)),
        "varType": get_default_var_type(var.type),
        "dataClause": None if clause is None else DataClauseAttr(clause),
        "implicit": BoolAttr.from_bool(implicit),
        "structured": BoolAttr.from_bool(structured),
        "name": None if name is None else StringAttr(name),
        "recipe": recipe,
    }
    entry = op_class.create(
        operands=[var, *bounds],
        result_types=[var.type],
        properties={key: value for key, value in properties.items() if value is not None},
    )
    return cast(EntryT, entry)


def create_data_exit[ExitT: DataExitOp](op_class: type[ExitT], entry: DataEntryOp) -> ExitT:
    """Create the data exit op that matches `entry`, with its clause, name, bounds and async queue."""
    properties = {name: entry.properties[name] for name in _INHERITED_PROPERTIES if name in entry.properties}
    properties["dataClause"] = DataClauseAttr(get_data_clause(entry))
    variables: list[SSAValue] = [entry.acc_var]
    if issubclass(op_class, CopyBackOp):
        variables.append(entry.var)
        properties["varType"] = entry.var_type
    properties[SEGMENT_SIZES] = create_i32_array((*[1] * len(variables), len(entry.bounds), len(entry.async_operands)))
    operands = [*variables, *entry.bounds, *entry.async_operands]
    return cast(ExitT, op_class.create(operands=operands, properties=properties))
