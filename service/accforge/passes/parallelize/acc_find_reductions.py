"""Give a `reduction` clause to a loop that only accumulates into a scalar (OpenACC 3.3, section 2.9.11).

    acc.loop control(%i) = ... {                 %part = acc.reduction varPtr(%s) recipe(@implicit_add)
      %old = memref.load %s[]                    acc.loop reduction(%part) control(%i) = ... {
      %new = arith.addf %old, %x          =>       %old = memref.load %part[]
      memref.store %new, %s[]                      ...
    }                                            }

An `auto` loop gets it only if nothing else keeps the loop sequential. An independent loop that updates a scalar in
any other way, or whose result is lost with a private copy, gets a warning.
"""

from dataclasses import dataclass

from xdsl.dialects import acc
from xdsl.dialects.acc import DeviceType, LoopParMode
from xdsl.dialects.builtin import SymbolRefAttr
from xdsl.ir import Block, Operation, Region, SSAValue, TypeAttribute

from accforge.analysis.callees import CalleeResolver
from accforge.analysis.dependence import LAST_VALUE, format_variable, iter_conflicts
from accforge.analysis.entities import get_source_name
from accforge.analysis.gpu_dims import has_one_thread
from accforge.analysis.liveness import ScalarLiveness
from accforge.analysis.loop_tree import find_device_scopes, find_nested_loops, is_independent
from accforge.analysis.loop_values import LoopValueAnalysis
from accforge.analysis.memory_access import MemoryAccess, MemoryAccessAnalysis
from accforge.analysis.overlap import is_testable_on_host
from accforge.analysis.reduction_matching import Accumulation, match_accumulation
from accforge.analysis.scalars import find_accessed_scalar, group_by_storage, is_aliased, is_local
from accforge.ir.builder import Builder
from accforge.ir.dialects.acc.data import create_data_entry
from accforge.ir.dialects.acc.loops import get_loop_mode
from accforge.ir.dialects.acc.op_groups import AtomicOp, OffloadRegion
from accforge.ir.dialects.acc.segments import extend_segment
from accforge.ir.interfaces.types import VariableModel
from accforge.ir.symbols import SymbolTable, SymbolTableCollection
from accforge.passes.manager.base import Pass, PassReport, define_option
from accforge.passes.utils.redirect_uses import redirect_uses_to_copy
from accforge.passes.utils.reduction_identity import build_identity


@dataclass(frozen=True)
class _ReductionCandidate:
    access: MemoryAccess
    variable: SSAValue
    model: VariableModel
    reduction: Accumulation | SymbolRefAttr


@dataclass(frozen=True)
class FindReductions(Pass):
    """Turn the updates of a scalar in a parallel or auto loop into a reduction."""

    name = "acc-find-reductions"

    device_type: DeviceType = define_option(DeviceType.NONE, "The device type whose clauses apply.")

    def run(self, op: Operation, report: PassReport) -> None:
        access_analysis, recipes = MemoryAccessAnalysis(CalleeResolver(self.device_type)), _RecipeCache()
        for scope in find_device_scopes(op):
            if has_one_thread(scope, self.device_type):
                continue
            for loop in find_nested_loops(scope):
                if loop.step and get_loop_mode(loop, self.device_type) is not LoopParMode.SEQ:
                    for candidate in self._find_candidates(loop, scope, access_analysis, report):
                        _add_reduction_clause(loop, candidate, recipes.get_or_create(loop, candidate), report)

    def _find_candidates(
        self, loop: acc.LoopOp, scope: OffloadRegion, access_analysis: MemoryAccessAnalysis, report: PassReport
    ) -> list[_ReductionCandidate]:
        loop_values, is_explicitly_independent = (
            LoopValueAnalysis(loop, access_analysis),
            is_independent(loop, self.device_type),
        )
        groups, candidates = group_by_storage(loop_values.accesses), list[_ReductionCandidate]()
        for storage, group in groups.items():
            writes = [access for access in group if access.is_write and _is_ordinary_access(access.op)]
            scalar, liveness = (
                find_accessed_scalar(group, loop) if writes else None,
                ScalarLiveness(storage, access_analysis),
            )
            if scalar is None or not liveness.is_read_on_entry(loop.region):
                continue
            reduction = match_accumulation(group)
            is_result_discarded = is_local(storage, scope, access_analysis) and not liveness.is_read_after(loop, scope)
            if reduction is not None and not (
                is_result_discarded if is_explicitly_independent else is_aliased(storage, groups, access_analysis)
            ):
                candidates.append(_ReductionCandidate(writes[0], *scalar, reduction))
            elif is_explicitly_independent and not _may_be_safe_call(writes[0], access_analysis.callees):
                consequence = (
                    "its result is lost with the private copies" if is_result_discarded else "its iterations race"
                )
                message = (
                    f"this parallel loop updates {format_variable(writes[0])} without a reduction clause: {consequence}"
                )
                report.emit_diagnostic(loop, "warning", message)
        if is_explicitly_independent or not candidates:
            return candidates
        reduced_storage = {candidate.access.storage for candidate in candidates}
        remaining_conflicts = iter_conflicts(loop_values, lambda storage: storage not in reduced_storage)
        return candidates if all(is_testable_on_host(conflict, scope) for conflict in remaining_conflicts) else []


def _is_ordinary_access(op: Operation) -> bool:
    return not (isinstance(op, AtomicOp) or "atomic" in op.name or LAST_VALUE in op.attributes)


def _may_be_safe_call(write: MemoryAccess, callees: CalleeResolver) -> bool:
    """Whether `write` is a call whose effects are unknown, or may be atomic."""
    callee = callees.find_device_version(write.op)
    return callee is not None and (write.is_conservative or not all(map(_is_ordinary_access, callee.walk())))


def _add_reduction_clause(
    loop: acc.LoopOp, candidate: _ReductionCandidate, recipe: SymbolRefAttr, report: PassReport
) -> None:
    name = get_source_name(candidate.variable)
    clause = create_data_entry(acc.ReductionOp, candidate.variable, name=name, implicit=True, recipe=recipe)
    Builder.before(loop).insert(clause)
    redirect_uses_to_copy(loop, candidate.access.storage, clause.acc_var)
    extend_segment(loop, "reduction_operands", [clause.acc_var])
    kind = f" ({candidate.reduction.operator.kind})" if isinstance(candidate.reduction, Accumulation) else ""
    report.emit_remark(loop, f"implicit reduction{kind} of {format_variable(candidate.access)}")


class _RecipeCache:
    def __init__(self) -> None:
        self._tables = SymbolTableCollection()
        self._names: dict[tuple[SymbolTable, object, object], str] = {}

    def get_or_create(self, loop: acc.LoopOp, candidate: _ReductionCandidate) -> SymbolRefAttr:
        if isinstance(reduction := candidate.reduction, SymbolRefAttr):
            return reduction
        table = self._tables.get_nearest_table(loop)
        assert table is not None
        key = (table, reduction.operator, candidate.variable.type)
        if key not in self._names:
            recipe = _build_recipe(loop, candidate, reduction)
            self._names[key] = table.insert(recipe, before=table.op.regions[0].block.first_op)
        return SymbolRefAttr(self._names[key])


def _build_recipe(loop: acc.LoopOp, candidate: _ReductionCandidate, reduction: Accumulation) -> acc.ReductionRecipeOp:
    type_, model = candidate.variable.type, candidate.model

    def build_cast(builder: Builder, value: SSAValue, direction: int) -> SSAValue:
        op = reduction.casts and reduction.casts[direction]
        return builder.emit_value(op.clone({op.operands[0]: value})) if op else value

    init_builder = Builder.at_end(Block(arg_types=[type_]), loop.location)
    private = model.allocate_like(init_builder, init_builder.block.args[0])
    model.emit_store(
        init_builder,
        build_cast(init_builder, build_identity(init_builder, reduction.operator.identity, reduction.type), 1),
        private,
    )
    init_builder.insert(acc.YieldOp(private))

    combiner_builder = Builder.at_end(Block(arg_types=[type_, type_]), loop.location)
    lhs, rhs = (
        build_cast(combiner_builder, model.emit_load(combiner_builder, argument), 0)
        for argument in combiner_builder.block.args
    )
    model.emit_store(
        combiner_builder,
        build_cast(combiner_builder, combiner_builder.emit_value(reduction.operator.build(lhs, rhs)), 1),
        combiner_builder.block.args[0],
    )
    combiner_builder.insert(acc.YieldOp(combiner_builder.block.args[0]))

    assert isinstance(type_, TypeAttribute)
    recipe = acc.ReductionRecipeOp(
        sym_name=f"implicit_{reduction.operator.kind}_{reduction.type}",
        var_type=type_,
        reduction_operator=reduction.operator.kind,
        init_region=Region(init_builder.block),
        combiner_region=Region(combiner_builder.block),
    )
    recipe.location = loop.location
    return recipe
