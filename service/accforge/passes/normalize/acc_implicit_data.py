"""Give a data clause to each variable that a compute construct uses without one (OpenACC 3.3, section 2.6.2).

    acc.parallel {                          %n1 = acc.firstprivate varPtr(%n : memref<i32>) ...
      ... %n[] ... %a[%i] ...         =>    %a1 = acc.copyin varPtr(%a : memref<8xf32>) ...
    }                                       acc.parallel dataOperands(%a1) firstprivate(%n1) {
                                              ... %n1[] ... %a1[%i] ...
                                            }
                                            acc.copyout accPtr(%a1) to varPtr(%a)

Where a variable and a part of it both have a clause, the variable enters first and exits last.
"""

from collections import defaultdict
from dataclasses import dataclass

from xdsl.dialects import acc
from xdsl.dialects.acc import DataClause
from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Operation, SSAValue, Use

from accforge.analysis.entities import get_source_name
from accforge.analysis.implicit_attributes import AttributeRules, DataAttribute, ImplicitClause
from accforge.analysis.implicit_variables import (
    VariableUses,
    find_unmapped_reductions,
    find_unmapped_variables,
    sort_parents_first,
)
from accforge.analysis.live_in import collect_live_in_uses
from accforge.analysis.visible_clauses import (
    collect_enclosing_entry_ops,
    find_active_declare_clauses,
    find_visible_default,
)
from accforge.ir.builder import Builder
from accforge.ir.dialects.acc.attributes import FROM_DEFAULT
from accforge.ir.dialects.acc.data import create_data_entry, create_data_exit
from accforge.ir.dialects.acc.device_types import ASYNC, set_device_types
from accforge.ir.dialects.acc.op_groups import ComputeConstruct, DataEntryOp, DataExitOp
from accforge.ir.dialects.acc.segments import extend_segment
from accforge.ir.dominance import DominanceInfo
from accforge.ir.interfaces.types import get_variable_model
from accforge.ir.symbols import SymbolTable, SymbolTableCollection
from accforge.ir.walk import walk_ops
from accforge.passes.fortran.mapped_components import detach_common_block_members, hoist_components
from accforge.passes.manager.base import Pass, PassReport, define_option
from accforge.passes.normalize.clause_order import order_clauses
from accforge.passes.utils.clause_values import use_private_copies
from accforge.passes.utils.firstprivate_recipes import FirstprivateRecipes
from accforge.passes.utils.region_utils import move_ops

_CLAUSE_OPS_BY_ACTION: dict[DataAttribute, tuple[type[DataEntryOp], DataClause, type[DataExitOp] | None]] = {
    DataAttribute.COPY: (acc.CopyinOp, DataClause.ACC_COPY, acc.CopyoutOp),
    DataAttribute.COPYIN: (acc.CopyinOp, DataClause.ACC_COPYIN, acc.DeleteOp),
    DataAttribute.REDUCTION_COPY: (acc.CopyinOp, DataClause.ACC_REDUCTION, acc.CopyoutOp),
    DataAttribute.PRESENT: (acc.PresentOp, DataClause.ACC_PRESENT, acc.DeleteOp),
    DataAttribute.DEFAULT_PRESENT: (acc.PresentOp, DataClause.ACC_PRESENT, acc.DeleteOp),
    DataAttribute.NO_CREATE: (acc.NoCreateOp, DataClause.ACC_NO_CREATE, acc.DeleteOp),
    DataAttribute.DEVICEPTR: (acc.DevicePtrOp, DataClause.ACC_DEVICEPTR, None),
    DataAttribute.FIRSTPRIVATE: (acc.FirstprivateOp, DataClause.ACC_FIRSTPRIVATE, None),
}


@dataclass(frozen=True)
class AccImplicitData(Pass):
    """Generate implicit data clauses for the variables that compute constructs use."""

    name = "acc-implicit-data"

    enable_implicit_reduction_copy: bool = define_option(
        True, "Treat a scalar that only the reductions of loops use as `copy`, not as `firstprivate`."
    )
    ignore_default_none: bool = define_option(False, "Generate clauses under `default(none)` too.")
    enable_combined_loop_implicit_firstprivate: bool = define_option(
        True, "On a combined construct, put `firstprivate` on the loop if only the loop uses the scalar."
    )
    remarks: bool = define_option(
        True, "Remark on each clause. Turn it off where the `acc-emit-remarks` passes follow."
    )
    components: bool = define_option(
        False, "Give clauses to the allocatable and pointer components of such a variable too."
    )

    def run(self, op: Operation, report: PassReport) -> None:
        tables = SymbolTableCollection()
        recipes: dict[SymbolTable, FirstprivateRecipes] = {}
        for construct, visible_clauses in _collect_visible_clauses(op):
            if isinstance(construct, ComputeConstruct):
                table = tables.get_nearest_table(construct)
                assert table is not None
                rules = AttributeRules(construct, visible_clauses, tables, self.enable_implicit_reduction_copy)
                self._add_clauses(construct, rules, recipes.setdefault(table, FirstprivateRecipes(table)), report)
            order_clauses(construct)

    def _add_clauses(
        self, construct: ComputeConstruct, rules: AttributeRules, recipes: FirstprivateRecipes, report: PassReport
    ) -> None:
        use_private_copies(construct)
        if self.components:
            detach_common_block_members(construct)
            hoist_components(construct, rules)
        reductions = find_unmapped_reductions(construct)
        new_operands: dict[tuple[Operation, str], list[SSAValue]] = defaultdict(list)
        for variable, uses in sort_parents_first(self._collect_variables(construct, reductions, rules), rules).items():
            if (decision := rules.infer_clause(variable, uses)) is None:
                continue
            if decision.attribute is DataAttribute.FIRSTPRIVATE:
                clause = _add_firstprivate(construct, variable, recipes)
                new_operands[self._select_firstprivate_owner(construct, uses), "firstprivate_operands"].append(
                    clause.acc_var
                )
            else:
                clause = _add_mapping(construct, variable, decision, uses)
                new_operands[construct, "data_clause_operands"].append(clause.acc_var)
            rules.add_clause(clause)
            for use in uses:
                use.operation.operands[use.index] = clause.acc_var
            if self.remarks:
                subject = f"'{name}'" if (name := get_source_name(variable)) else f"a value of type '{variable.type}'"
                report.emit_remark(construct, f"implicit {decision.attribute.value} of {subject}")
        for (owner, segment), values in new_operands.items():
            extend_segment(owner, segment, values)
        move_ops(reductions, Builder.before(construct))

    def _collect_variables(
        self, construct: ComputeConstruct, reductions: list[acc.ReductionOp], rules: AttributeRules
    ) -> VariableUses:
        values = collect_live_in_uses(construct.region)
        if find_visible_default(construct) is acc.ClauseDefaultValue.NONE and not self.ignore_default_none:
            values = {value: uses for value, uses in values.items() if rules.is_covered(value)}
        for reduction in reductions:
            values.setdefault(reduction.var, []).append(reduction.operand_uses[0])
        return find_unmapped_variables(values)

    def _select_firstprivate_owner(self, construct: ComputeConstruct, uses: list[Use[SSAValue]]) -> Operation:
        if not (self.enable_combined_loop_implicit_firstprivate and construct.combined):
            return construct
        loop = next((op for op in construct.region.walk() if isinstance(op, acc.LoopOp) and op.combined), None)
        return loop if loop and all(loop.region.is_ancestor(use.operation) for use in uses) else construct


def _collect_visible_clauses(module: Operation) -> list[tuple[Operation, list[DataEntryOp]]]:
    """Pair each construct with its visible clauses before any rewrite, so that one dominance analysis stays valid."""
    dominance = DominanceInfo()
    declares: list[acc.DeclareEnterOp] = []
    constructs: list[tuple[Operation, list[DataEntryOp]]] = []
    for op in walk_ops(module):
        if "sym_name" in op.properties:
            declares = []
        elif isinstance(op, acc.DeclareEnterOp):
            declares.append(op)
        elif op.regions and isinstance(op, ComputeConstruct):
            constructs.append(
                (op, collect_enclosing_entry_ops(op) + find_active_declare_clauses(op, declares, dominance))
            )
        elif isinstance(op, acc.DataOp):
            constructs.append((op, []))
    return constructs


def _add_firstprivate(construct: ComputeConstruct, variable: SSAValue, recipes: FirstprivateRecipes) -> DataEntryOp:
    model = get_variable_model(variable.type)
    assert model is not None
    recipe = recipes.get_or_create_recipe(variable.type, model.get_recipe_model(variable), construct.location)
    clause = create_data_entry(
        acc.FirstprivateOp, variable, name=get_source_name(variable), implicit=True, recipe=recipe
    )
    return Builder.before(construct).insert(clause)


def _add_mapping(
    construct: ComputeConstruct, variable: SSAValue, decision: ImplicitClause, uses: list[Use[SSAValue]]
) -> DataEntryOp:
    entry_class, data_clause, exit_class = _CLAUSE_OPS_BY_ACTION[decision.attribute]
    builder, model = Builder.before(construct), get_variable_model(variable.type)
    assert model is not None
    bounds = decision.bounds or _get_reduction_bounds(construct, uses)
    if not bounds and exit_class is not None:
        bounds = model.emit_implicit_bounds(builder, variable)
    name = get_source_name(variable)
    entry = builder.insert(
        create_data_entry(entry_class, variable, clause=data_clause, name=name, implicit=True, bounds=bounds)
    )
    if decision.attribute is DataAttribute.DEFAULT_PRESENT:
        entry.attributes[FROM_DEFAULT] = UnitAttr()
    if exit_class is not None:
        # The copyout must be ordered after an asynchronous kernel that writes the data.
        ASYNC.set_groups(entry, ASYNC.get_groups(construct))
        set_device_types(entry, "asyncOnly", ASYNC.get_keyword_only_types(construct))
        exit_op = Builder.after(construct).insert(create_data_exit(exit_class, entry))
        if decision.attribute is DataAttribute.REDUCTION_COPY:
            exit_op.properties["dataClause"] = acc.DataClauseAttr(DataClause.ACC_COPY)
    return entry


def _get_reduction_bounds(construct: ComputeConstruct, uses: list[Use[SSAValue]]) -> tuple[SSAValue, ...]:
    """Return the bounds of the construct's reduction, if that is the variable's only use."""
    single_user = uses[0].operation if len(uses) == 1 else None
    return (
        tuple(single_user.bounds)
        if isinstance(single_user, acc.ReductionOp) and not construct.is_ancestor(single_user)
        else ()
    )
