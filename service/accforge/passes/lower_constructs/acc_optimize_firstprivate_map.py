"""Pass the initial value of a `firstprivate` scalar to its kernel by value (OpenACC 3.3, section 2.5.14).

    %first = acc.firstprivate_map varPtr(%n)        %value = fir.load %n
    acc.parallel {                                  acc.parallel {
      %value = fir.load %first                =>      fir.store %value to %private
      fir.store %value to %private                  }
    }

That saves an allocation and a copy for each launch. Run it after `acc-recipe-materialization`. An optional argument
stays mapped, unless the construct runs only where it is present.
"""

from dataclasses import dataclass

from xdsl.dialects import acc, memref
from xdsl.dialects.builtin import i1
from xdsl.ir import Operation, SSAValue

from accforge.analysis.device_code import is_device_address, is_offload_region
from accforge.analysis.entities import get_root_entity, strip_complete_views
from accforge.ir.builder import Builder
from accforge.ir.dialects.acc.op_groups import DataEntryOp
from accforge.ir.interfaces import memory
from accforge.ir.interfaces.regions import get_then_condition
from accforge.ir.interfaces.types import VariableModel, get_variable_model
from accforge.ir.walk import find_ops
from accforge.passes.manager.base import Pass, PassReport
from accforge.passes.utils.region_utils import erase_op, move_ops, replace_op


@dataclass(frozen=True)
class OptimizeFirstprivateMap(Pass):
    """Load a firstprivate scalar on the host, so that it needs no device memory."""

    name = "acc-optimize-firstprivate-map"
    anchor = "func.func"

    def run(self, op: Operation, report: PassReport) -> None:
        for mapping in find_ops(op, acc.FirstprivateMapOp):
            if (construct := _find_enclosing_offload_region(mapping)) is not None:
                if isinstance(mapping.var.owner, DataEntryOp) or _is_defined_in(construct, mapping.var):
                    replace_op(mapping, [mapping.var])
                    continue
                if any(_is_defined_in(construct, operand) for operand in mapping.operands):
                    continue
                move_ops([mapping], Builder.before(construct))
            _load_on_host(mapping)
            if mapping.acc_var.first_use is None:
                erase_op(mapping)


def _find_enclosing_offload_region(op: Operation) -> Operation | None:
    parent = op.parent_op()
    while parent is not None and not is_offload_region(parent):
        parent = parent.parent_op()
    return parent


def _is_defined_in(construct: Operation, value: SSAValue) -> bool:
    return construct.is_ancestor(value.owner)


def _load_on_host(mapping: acc.FirstprivateMapOp) -> None:
    variable, model = mapping.var, get_variable_model(mapping.var.type)
    if model is None or not model.is_scalar_reference(variable.type) or mapping.acc_var.type != variable.type:
        return
    if is_device_address(variable) or isinstance(get_root_entity(variable).owner, DataEntryOp):
        return
    users = [use.operation for use in mapping.acc_var.uses]
    presence_tests = [user for user in users if memory.get_presence_test_variable(user) is not None]
    reads = [user for user in users if _is_read_only_use(user, mapping.acc_var)]
    if len(presence_tests) + len(reads) < len(users):
        return
    if (presence_tests or model.may_be_absent(variable)) and not _is_guarded_by_presence_test(mapping):
        return
    for presence_test in presence_tests:
        replace_op(presence_test, [Builder.before(presence_test).emit_constant(1, i1)])
    for read in reads:
        _hoist_read(read, mapping, model)


def _is_read_only_use(op: Operation, address: SSAValue) -> bool:
    if isinstance(op, memref.CopyOp):
        return op.destination is not address
    access = memory.get_element_access(op)
    return access is not None and not access.is_store


def _hoist_read(read: Operation, mapping: acc.FirstprivateMapOp, model: VariableModel) -> None:
    host_builder = Builder(Builder.before(mapping).block, mapping, read.location)
    if isinstance(read, memref.CopyOp):
        model.emit_store(Builder.before(read), model.emit_load(host_builder, mapping.var), read.destination)
        erase_op(read)
    else:
        read.set_operands([mapping.var])
        move_ops([read], host_builder)


def _is_guarded_by_presence_test(mapping: acc.FirstprivateMapOp) -> bool:
    entity, region = strip_complete_views(mapping.var), mapping.parent_region()
    while region is not None and (parent := region.parent) is not None:
        if (condition := get_then_condition(parent)) is not None and region is parent.regions[0]:
            tested = (
                memory.get_presence_test_variable(condition.owner) if isinstance(condition.owner, Operation) else None
            )
            if tested is not None and strip_complete_views(tested) is entity:
                return True
        region = parent.parent_region()
    return False
