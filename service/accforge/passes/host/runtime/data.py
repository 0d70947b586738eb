"""Decide where the calls of each data clause go, in what order, and under which directive's `if` and `async`."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from xdsl.dialects import acc
from xdsl.ir import Operation, SSAValue

from accforge.ir.builder import Builder
from accforge.ir.diagnostics import create_unsupported_error
from accforge.ir.dialects.acc import KernelEnvironmentOp
from accforge.ir.dialects.acc.clauses import get_if_condition
from accforge.ir.dialects.acc.data import get_data_operands, is_implicit, is_structured
from accforge.ir.dialects.acc.op_groups import DataConstruct, DataDirective, DataExitOp, MappingOp
from accforge.passes.host.runtime.calls import SYNC_QUEUE, MapFlags, RuntimeCallBuilder
from accforge.passes.host.runtime.clauses import ClauseCallEmitter, get_entry_flags, get_exit_flags
from accforge.passes.host.runtime.origins import get_entry_op, get_nesting_depth, get_section, get_variable_keys
from accforge.passes.host.runtime.queues import build_if_clause_guard, get_async_queue, has_wait, lower_wait_clause

Directive = DataConstruct | DataDirective | KernelEnvironmentOp
# These act on their operands each time they run. Constructs that share an operand share one action.
_EntryDirective = acc.EnterDataOp | acc.UpdateOp | acc.DeclareEnterOp
_ExitDirective = acc.ExitDataOp | acc.UpdateOp | acc.DeclareExitOp


def lower_data_clauses(runtime: RuntimeCallBuilder, ops: Sequence[Operation]) -> None:
    """Add the calls for the clauses and directives among `ops`, which are in program order, and erase nothing."""
    _DataLowering(runtime, ops).lower()


def _get_entry_ops(directive: Operation) -> list[MappingOp]:
    return [
        op for op in dict.fromkeys(value.owner for value in get_data_operands(directive)) if isinstance(op, MappingOp)
    ]


def _is_implicit_pointer(op: MappingOp | DataExitOp) -> bool:
    return is_implicit(op) and get_section(op).refers_to_target


def _find_grouped(entries: Iterable[MappingOp]) -> list[MappingOp]:
    """The explicit clauses of one directive on each variable that it names several times, at least once by section."""
    groups: dict[str | SSAValue, list[MappingOp]] = {}
    for entry in entries:
        for key in () if is_implicit(entry) else get_variable_keys(entry):
            groups.setdefault(key, []).append(entry)
    shared = (group for group in groups.values() if len(group) > 1 and any(entry.bounds for entry in group))
    return [entry for group in shared for entry in group]


def _get_entry_sort_key(op: MappingOp, is_grouped: bool) -> tuple[int, ...]:
    """A parent enters before its components. Of several clauses on one variable, the one that copies goes first.

    A pointer that is mapped implicitly comes after the other variables, of which its target may be a part.
    """
    flags = get_entry_flags(op)
    only_refers = flags is None or bool(flags & (MapFlags.PRESENT | MapFlags.NO_CREATE))
    rank = is_implicit(op) + _is_implicit_pointer(op)
    copies = bool(flags and flags & MapFlags.TO_DEVICE)
    return get_nesting_depth(op.var), rank, only_refers, bool(op.bounds) or is_grouped, not copies, bool(op.bounds)


def _get_exit_sort_key(op: DataExitOp | acc.GetDevicePtrOp) -> tuple[int, ...]:
    """A parent exits after its components, and a clause that copies back after one that does not."""
    section = get_section(op)
    rank = is_implicit(op) + _is_implicit_pointer(op)
    return -get_nesting_depth(section.variable), -rank, MapFlags.TO_HOST in get_exit_flags(op), not section.bounds


class _DataLowering:
    def __init__(self, runtime: RuntimeCallBuilder, ops: Sequence[Operation]) -> None:
        self._runtime = runtime
        self._ops = ops
        self._op_indices = {op: index for index, op in enumerate(ops)}
        users: dict[MappingOp, list[Operation]] = {}
        self._grouped: set[MappingOp] = set()
        for op in ops:
            entries = _get_entry_ops(op) if isinstance(op, Directive) else []
            for entry in entries:
                users.setdefault(entry, []).append(op)
            if len(entries) > 1 and not isinstance(op, acc.UpdateOp):
                self._grouped.update(_find_grouped(entries))
        self._owners = {entry: _find_owning_directive(entry, directives) for entry, directives in users.items()}
        # By operand, and by whether they are updates: the directives that wait for their exit op.
        self._pending_exits: dict[tuple[SSAValue, bool], list[Operation | None]] = {}

    def lower(self) -> None:
        for is_exit, group in groupby(self._ops, lambda op: isinstance(op, DataExitOp) and op.parent):
            if is_exit:
                self._lower_exits([op for op in group if isinstance(op, DataExitOp)])
                continue
            for op in group:
                if isinstance(op, Directive):
                    self._lower_directive(op)
                elif isinstance(op, MappingOp) and self._owners.get(op) is None:
                    self._create_emitter(Builder.before(op), op, None).emit_entry(op)

    def _lower_directive(self, op: Operation) -> None:
        entries = _get_entry_ops(op)
        for entry in entries if isinstance(op, _ExitDirective) else ():
            self._pending_exits.setdefault((entry.acc_var, isinstance(op, acc.UpdateOp)), []).append(op)
        entries_to_begin = [entry for entry in entries if self._should_emit_entry(op, entry)]
        entries_to_end = [entry for entry in entries if isinstance(op, _ExitDirective) and _lacks_exit_op(entry)]
        if not (entries_to_begin or entries_to_end or has_wait(op)):
            return
        builder = Builder.before(op)
        if entries_to_begin and not isinstance(op, _EntryDirective) and _is_unconditional_and_synchronous(op):
            builder = Builder.after(max(entries_to_begin, key=self._op_indices.__getitem__))
        builder = build_if_clause_guard(builder, op)
        lower_wait_clause(self._runtime, builder, op)
        for entry in sorted(entries_to_begin, key=lambda entry: _get_entry_sort_key(entry, entry in self._grouped)):
            self._create_emitter(builder, entry, op).emit_entry(entry)
        lookups = sorted(
            (entry for entry in entries_to_end if isinstance(entry, acc.GetDevicePtrOp)), key=_get_exit_sort_key
        )
        for lookup in lookups:
            if MapFlags.TO_HOST in get_exit_flags(lookup):
                self._create_emitter(builder, lookup, op).copy_out_before_exits(lookup)
        for lookup in lookups:
            self._create_emitter(builder, lookup, op).emit_exit(lookup)

    def _should_emit_entry(self, directive: Operation, entry: MappingOp) -> bool:
        if isinstance(directive, acc.UpdateOp):
            return isinstance(entry, acc.UpdateDeviceOp)
        return isinstance(directive, _EntryDirective) or self._owners[entry] is directive

    def _lower_exits(self, exit_ops: Sequence[DataExitOp]) -> None:
        exits: list[tuple[DataExitOp, Operation | None, Operation]] = []
        for op in sorted(exit_ops, key=_get_exit_sort_key):
            entry = get_entry_op(op)
            exit_directives = self._pending_exits.pop((op.acc_var, isinstance(op, acc.UpdateHostOp)), None)
            for directive in exit_directives or [entry and self._owners.get(entry)]:
                anchor = self._find_exit_anchor(op, directive) if exit_directives and directive else None
                exits.append((op, directive, anchor or exit_ops[-1]))
        for op, directive, anchor in exits:
            if (
                isinstance(op, acc.CopyoutOp)
                and isinstance(directive, acc.ExitDataOp)
                and get_entry_op(op) in self._grouped
            ):
                self._create_emitter(
                    build_if_clause_guard(Builder.before(anchor), directive), op, directive
                ).copy_out_before_exits(op)
        for op, directive, anchor in exits:
            self._create_emitter(build_if_clause_guard(Builder.before(anchor), directive), op, directive).emit_exit(op)

    def _find_exit_anchor(self, op: DataExitOp, directive: Operation) -> Operation | None:
        """The directive, if a branch or a loop holds it but not its exit op, as after `convert-openacc-to-scf`."""
        if directive.parent is op.parent:
            return None
        defining_ops = (value.owner for value in op.operands if isinstance(value.owner, Operation))
        if any(self._op_indices.get(owner, 0) > self._op_indices[directive] for owner in defining_ops):
            raise create_unsupported_error(
                op, "not yet implemented: a data clause that depends on code after its directive"
            )
        return directive

    def _create_emitter(
        self, builder: Builder, clause: MappingOp | DataExitOp, directive: Operation | None
    ) -> ClauseCallEmitter:
        flags = MapFlags.NONE
        if isinstance(directive, acc.EnterDataOp | acc.ExitDataOp) or (directive is None and not is_structured(clause)):
            flags |= MapFlags.DYNAMIC
        if directive is not None and "finalize" in directive.properties:
            flags |= MapFlags.FINALIZE
        if directive is not None and "ifPresent" in directive.properties:
            flags |= MapFlags.IF_PRESENT
        if (clause if isinstance(clause, MappingOp) else get_entry_op(clause)) in self._grouped:
            flags |= MapFlags.GROUPED
        queue = get_async_queue(directive)
        return ClauseCallEmitter(
            self._runtime, builder, get_async_queue(clause) if queue == SYNC_QUEUE else queue, flags
        )


def _find_owning_directive(entry: MappingOp, directives: Sequence[Operation]) -> Operation | None:
    """Return the directive whose clauses apply to `entry`. If None, its calls are emitted at its own position."""
    for directive in directives:
        if isinstance(directive, acc.EnterDataOp | acc.DeclareEnterOp):
            return directive
    first, *others = directives
    if isinstance(entry, acc.UpdateDeviceOp):
        return first
    decides_for_all = get_if_condition(first) is None or all(map(first.is_ancestor, others))
    return first if first.parent is entry.parent and decides_for_all and not isinstance(first, _ExitDirective) else None


def _is_unconditional_and_synchronous(directive: Operation) -> bool:
    return get_if_condition(directive) is None and not has_wait(directive) and get_async_queue(directive) == SYNC_QUEUE


def _lacks_exit_op(entry: MappingOp) -> bool:
    return not any(isinstance(use.operation, DataExitOp) for use in entry.acc_var.uses)
