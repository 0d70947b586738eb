"""Give each routine a second function, for the device (OpenACC 3.3, section 2.15.1).

acc.routine @r func(@f) vector          func.func @f(%a) { body }
func.func @f(%a) { body }         =>    acc.routine @r func(@f_0) vector
                                        func.func @f_0(%a) attributes {acc.specialized_routine = ...} {
                                          %w = acc.par_width {par_dim = #acc.par_dim<thread_x>}
                                          acc.compute_region launch(%w) ins(%a) { body }
                                        }
"""

from dataclasses import dataclass

from xdsl.dialects import acc, func
from xdsl.dialects.acc import DeviceType, ParLevel
from xdsl.dialects.builtin import SymbolRefAttr
from xdsl.ir import Block, Operation, Region

from accforge.analysis.callees import LEVEL_DIMS
from accforge.analysis.device_code import find_unused_global_addresses, has_body
from accforge.analysis.routines import DEVICE_TYPE_HELP, find_routine_ops, get_bind_target, get_leaf_name
from accforge.ir.builder import Builder
from accforge.ir.diagnostics import create_input_error
from accforge.ir.dialects.acc import ComputeRegionOp, ParWidthOp
from accforge.ir.dialects.acc.attributes import ROUTINE_INFO, SPECIALIZED_ROUTINE
from accforge.ir.dialects.acc.routines import get_routine_level
from accforge.ir.symbols import SymbolTable
from accforge.passes.manager.base import Pass, PassReport, define_option
from accforge.passes.utils.functions import copy_body
from accforge.passes.utils.region_utils import erase_op, inline_region, move_ops


@dataclass(frozen=True)
class AccRoutineLowering(Pass):
    """Specialize the function of each `acc.routine` for the device."""

    name = "acc-routine-lowering"

    device_type: DeviceType = define_option(DeviceType.NONE, DEVICE_TYPE_HELP)

    def run(self, op: Operation, report: PassReport) -> None:
        table = SymbolTable(op)
        for routine in find_routine_ops(op):
            if get_bind_target(routine, self.device_type) is not None:
                continue
            host_function = table.lookup(get_leaf_name(routine.func_name))
            if not isinstance(host_function, func.FuncOp):
                raise create_input_error(routine, "acc routine function not found in symbol table")
            if has_body(host_function) and SPECIALIZED_ROUTINE not in host_function.attributes:
                device_function = _specialize_function(
                    host_function, routine, get_routine_level(routine, self.device_type)
                )
                routine.func_name = SymbolRefAttr(table.insert(device_function))
                move_ops([routine], Builder.before(device_function))


def _specialize_function(host_function: func.FuncOp, routine: acc.RoutineOp, level: ParLevel) -> func.FuncOp:
    device_function = host_function.clone_without_regions()
    device_function.attributes.pop(ROUTINE_INFO, None)
    device_function.attributes[SPECIALIZED_ROUTINE] = acc.SpecializedRoutineAttr(
        routine.sym_name.data, level, host_function.sym_name
    )
    entry = Block(arg_types=host_function.function_type.inputs)
    device_function.body.add_block(entry)
    builder = Builder.at_end(entry, host_function.location)
    width = builder.emit_value(ParWidthOp(LEVEL_DIMS[level]))
    region = builder.insert(
        ComputeRegionOp([width], entry.args, "acc.routine", None, host_function.function_type.outputs.data)
    )
    builder.insert(func.ReturnOp(*region.results))
    body_builder = Builder.at_end(region.body, host_function.location)
    body_builder.insert(
        acc.YieldOp(
            *inline_region(_clone_device_body(host_function), host_function, region.body.args[1:], body_builder)
        )
    )
    return device_function


def _clone_device_body(host_function: func.FuncOp) -> Region:
    body = copy_body(host_function, acc.YieldOp)
    for op in find_unused_global_addresses(body):
        erase_op(op)
    return body
