"""Rules for `acc`."""

from collections.abc import Hashable

from xdsl.dialects import acc
from xdsl.ir import Operation, SSAValue

from accforge.ir.builder import Builder
from accforge.ir.dialects.acc import ComputeRegionOp, KernelEnvironmentOp
from accforge.ir.dialects.acc.clauses import get_wait_clause
from accforge.ir.dialects.acc.data import get_data_clause, get_data_operands
from accforge.ir.dialects.acc.device_types import WAIT
from accforge.ir.dialects.acc.op_groups import DataExitOp, MappingOp
from accforge.ir.dialects.acc.segments import set_segment
from accforge.passes.optimize.patterns.constants import get_signed_constant
from accforge.passes.optimize.patterns.rewriter import PatternRewriter, get_terminator, is_empty
from accforge.passes.optimize.patterns.rules import register_pattern
from accforge.passes.utils.region_utils import inline_region

StandaloneDirective = acc.EnterDataOp | acc.ExitDataOp | acc.UpdateOp


def _set_segment(op: Operation, name: str, values: list[SSAValue], rewriter: PatternRewriter) -> None:
    rewriter.notify_uses_removed(op.operands)
    set_segment(op, name, values)
    rewriter.notify_modified(op)


@register_pattern("acc.enter_data", "acc.exit_data", "acc.update", "acc.host_data")
def simplify_constant_if_clause(op: StandaloneDirective | acc.HostDataOp, rewriter: PatternRewriter) -> None:
    if op.if_cond is None or (condition := get_signed_constant(op.if_cond)) is None:
        return
    if condition:
        _set_segment(op, "if_cond", [], rewriter)
        return
    entries = [value.owner for value in dict.fromkeys(get_data_operands(op)) if isinstance(value.owner, MappingOp)]
    if isinstance(op, acc.HostDataOp):
        # Without the construct, its body sees the host's addresses (OpenACC 3.3, section 2.8.2).
        same_type = (entry for entry in entries if entry.var.type == entry.acc_var.type)
        rewriter.remap_operands(op.region.walk(), {entry.acc_var: entry.var for entry in same_type})
        inline_region(op.region, op, (), Builder.before(op))
    rewriter.erase(op)
    for entry in entries:
        users = dict.fromkeys(use.operation for use in entry.acc_var.uses)
        if all(isinstance(user, DataExitOp) for user in users):
            for clause_op in (*users, entry):
                rewriter.erase(clause_op)


@register_pattern("acc.atomic.update")
def simplify_trivial_atomic_update(op: acc.AtomicUpdateOp, rewriter: PatternRewriter) -> None:
    """A capture must keep one of its forms: in it, an update can only become a write, and only after the read."""
    body = op.region.block
    if not is_empty(body):
        return
    (new_value,), is_captured = get_terminator(body).operands, isinstance(op.parent_op(), acc.AtomicCaptureOp)
    if new_value is body.args[0]:
        if not is_captured:
            rewriter.erase(op)
    elif not is_captured or op.prev_op is not None:
        operands = [op.x, new_value, *op.operands[1:]]
        rewriter.replace_with_new_op(op, acc.AtomicWriteOp.create(operands=operands, attributes=dict(op.attributes)))


@register_pattern("acc.kernel_environment")
def simplify_empty_kernel_environment(op: KernelEnvironmentOp, rewriter: PatternRewriter) -> None:
    if any(block.first_op is not None for block in op.region.blocks):
        return
    if any(device_type is not acc.DeviceType.NONE for device_type in WAIT.get_all_types(op)):
        return
    if (wait := get_wait_clause(op)) is not None:
        rewriter.insert(acc.WaitOp(wait_operands=wait.queues, wait_devnum=wait.devnum), op)
    rewriter.erase(op)


def _get_mapping_key(value: SSAValue) -> Hashable:
    entry = value.owner
    if isinstance(entry, acc.CopyinOp | acc.CreateOp | acc.PresentOp):
        return entry.var, entry.var_ptr_ptr, tuple(entry.bounds), value.type
    return value


def _is_reduction(value: SSAValue) -> bool:
    return isinstance(value.owner, MappingOp) and get_data_clause(value.owner) is acc.DataClause.ACC_REDUCTION


@register_pattern("acc.kernel_environment")
def simplify_repeated_data_operands(op: KernelEnvironmentOp, rewriter: PatternRewriter) -> None:
    """Deduplicate operands that map the same data. A reduction's operand is preferred, otherwise the first."""
    groups: dict[Hashable, list[SSAValue]] = {}
    for value in op.data_clause_operands:
        groups.setdefault(_get_mapping_key(value), []).append(value)
    if len(groups) < len(op.data_clause_operands):
        groups_by_operand = {next(filter(_is_reduction, group), group[0]): group for group in groups.values()}
        rewriter.remap_operands(
            op.region.walk(),
            {value: representative for representative, group in groups_by_operand.items() for value in group},
        )
        _set_segment(op, "data_clause_operands", list(groups_by_operand), rewriter)


@register_pattern("acc.compute_region")
def simplify_needless_inputs(op: ComputeRegionOp, rewriter: PatternRewriter) -> None:
    """Pass each value in once, and only if the body uses it."""
    pairs = list(zip(op.input_args, op.body.args[len(op.launch_args) :], strict=True))
    first_arguments: dict[SSAValue, SSAValue] = {}
    for value, argument in pairs:
        if first_arguments.setdefault(value, argument) is not argument:
            rewriter.replace_uses([argument], [first_arguments[value]])
    used = [value for value, argument in pairs if argument.first_use is not None]
    if len(used) < len(pairs):
        for _, argument in reversed(pairs):
            if argument.first_use is None:
                op.body.erase_arg(argument)
        _set_segment(op, "input_args", used, rewriter)
