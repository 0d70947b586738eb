"""Which variables of a compute construct may need an implicit data clause, and in which order."""

from collections import Counter

from xdsl.dialects import acc
from xdsl.ir import SSAValue, Use

from accforge.analysis.entities import (
    get_enclosing_entities,
    get_equivalent_results,
    get_root_entity,
    get_view_source,
    strip_complete_views,
)
from accforge.analysis.implicit_attributes import AttributeRules
from accforge.ir.dialects.acc.op_groups import ComputeConstruct, DataEntryOp
from accforge.ir.interfaces.types import get_variable_model
from accforge.ir.walk import find_ops

VariableUses = dict[SSAValue, list[Use[SSAValue]]]


def find_unmapped_reductions(construct: ComputeConstruct) -> list[acc.ReductionOp]:
    """Return the reductions of `construct` and its loops that precede it and still refer to the host variable.

    A reduction implies a `copy` (section 2.5.15).
    """
    loops = find_ops(construct.region, acc.LoopOp)
    clauses = dict.fromkeys(value.owner for op in (construct, *loops) for value in op.reduction_operands)
    return [
        clause
        for clause in clauses
        if isinstance(clause, acc.ReductionOp)
        and not construct.is_ancestor(clause)
        and not isinstance(get_root_entity(clause.var).owner, DataEntryOp)
        and all(construct.is_ancestor(use.operation) for use in clause.acc_var.uses)
    ]


def find_unmapped_variables(values: VariableUses) -> VariableUses:
    """Return the memory `values` that no data clause defines.

    Equivalent results of a declaration are merged under the first: only that one has a Fortran array's lower bounds.
    """
    unmapped: VariableUses = {}
    for value, uses in values.items():
        if get_variable_model(value.type) is not None and not isinstance(value.owner, DataEntryOp):
            unmapped.setdefault(
                next((equivalent for equivalent in get_equivalent_results(value) if equivalent in values), value), []
            ).extend(uses)
    return unmapped


def _strip_views(value: SSAValue) -> SSAValue:
    while (source := get_view_source(value)) is not None and get_variable_model(source.type) is get_variable_model(
        value.type
    ):
        value = source
    return value


def sort_parents_first(variables: VariableUses, rules: AttributeRules) -> VariableUses:
    """Keep the order of first use, except that a part follows its parent.

    Views of the same memory may overlap, so where there are several, that memory is mapped too.
    """
    views = (value for value in variables if get_enclosing_entities(value) and not rules.is_covered(value))
    shared_sources = [source for source, count in Counter(map(_strip_views, views)).items() if count > 1]
    value_by_entity = {strip_complete_views(value): value for value in (*shared_sources, *reversed(variables))}
    parents = {
        value: [
            value_by_entity[entity] for entity in reversed(get_enclosing_entities(value)) if entity in value_by_entity
        ]
        for value in variables
    }
    return {value: variables.get(value, []) for variable in variables for value in (*parents[variable], variable)}
