"""Lambda lifting: copy an internal procedure, with a parameter for each variable of its host that it uses."""

from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.dialects import acc, func
from xdsl.dialects.acc import DeviceType
from xdsl.dialects.builtin import (
    ArrayAttr,
    DenseArrayBase,
    DictionaryAttr,
    FunctionType,
    StringAttr,
    SymbolRefAttr,
    i1,
    i32,
)
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from accforge.analysis.callees import CalleeResolver
from accforge.analysis.gpu_dims import has_one_thread
from accforge.analysis.implicit_attributes import SHARED_OPERANDS
from accforge.analysis.liveness import ScalarLiveness
from accforge.analysis.memory_access import MemoryAccessAnalysis
from accforge.analysis.routines import get_bind_target, lookup_function_routines
from accforge.analysis.storage import Storage, find_storage
from accforge.ir.builder import Builder
from accforge.ir.diagnostics import create_unsupported_error
from accforge.ir.dialects.acc.attributes import ROUTINE_INFO
from accforge.ir.dialects.acc.op_groups import ComputeConstruct
from accforge.ir.dialects.fir import types as t
from accforge.ir.dialects.fir.array_ops import Embox, IsPresent, Rebox, Shape
from accforge.ir.dialects.fir.control_ops import If, Result
from accforge.ir.dialects.fir.memory_ops import Alloca, Declaration
from accforge.ir.dialects.fir.symbol_ops import Call
from accforge.ir.dialects.fir.value_ops import ZeroBits
from accforge.ir.dialects.fir.variables import emit_convert
from accforge.ir.interfaces.types import get_variable_model
from accforge.ir.symbols import SymbolTable, SymbolTableCollection
from accforge.ir.walk import find_ops, walk_ops
from accforge.passes.fortran.host_association import (
    HOST_SYMBOL,
    find_captures,
    find_visible_declaration,
    get_host_tuple,
    iter_dependent_ops,
)
from accforge.passes.linking.symbols import get_fortran_name, get_variant_name
from accforge.passes.utils.region_utils import erase_op


@dataclass(frozen=True)
class _LiftedProcedure:
    function: func.FuncOp
    # How many of the original's arguments it keeps, which is all but the tuple.
    argument_count: int
    # By the unique name of each host variable.
    parameters: dict[str, SSAValue]


def lift_internal_procedures(module: Operation, device_type: DeviceType) -> None:
    lifter = _Lifter(SymbolTable(module), device_type)
    for construct in find_ops(module, ComputeConstruct):
        if calls := lifter.rewrite_calls(construct, {}):
            _mark_shared_scalars(construct, calls, device_type)
            # flang has checked the variables that the construct names, but the callee's need an implicit clause.
            if construct.properties.get("defaultAttr") == acc.ClauseDefaultValueAttr(acc.ClauseDefaultValue.NONE):
                del construct.properties["defaultAttr"]


class _Lifter:
    def __init__(self, symbols: SymbolTable, device_type: DeviceType) -> None:
        self._symbols = symbols
        self._tables = SymbolTableCollection()
        self._device_type = device_type
        self._lifted: dict[func.FuncOp, _LiftedProcedure] = {}

    def rewrite_calls(self, code: Operation, parameters: dict[str, SSAValue]) -> dict[Call, int]:
        """Return each rewritten call, with the index of its first host variable."""
        rewritten = {}
        for call, callee in list(self._iter_internal_calls(code)):
            lifted = self._lifted.get(callee) or self._lift_procedure(callee)
            added = [_build_argument(call, name, item.type, parameters) for name, item in lifted.parameters.items()]
            call.set_operands([*call.operands[: lifted.argument_count], *added])
            call.properties["callee"] = SymbolRefAttr(lifted.function.sym_name)
            call.properties.pop("arg_attrs", None)
            rewritten[call] = lifted.argument_count
        return rewritten

    def _iter_internal_calls(self, code: Operation) -> Iterator[tuple[Call, func.FuncOp]]:
        for call in find_ops(code, Call):
            callee = None if call.callee is None else self._symbols.lookup(call.callee)
            if not isinstance(callee, func.FuncOp) or HOST_SYMBOL not in callee.attributes:
                continue
            if not any(
                get_bind_target(routine, self._device_type)
                for routine in lookup_function_routines(callee, self._tables)
            ):
                yield call, callee

    def _find_used_variables(self, original: func.FuncOp) -> dict[str, Attribute]:
        """The parameter type of each host variable that the procedure uses, also through its siblings."""
        functions, used = [original], dict[str, Attribute]()
        for function in functions:
            used |= {
                name: item.value.type for name, item in find_captures(function, self._symbols).items() if item.is_used
            }
            callees = dict.fromkeys(callee for _, callee in self._iter_internal_calls(function))
            functions += [callee for callee in callees if callee not in functions]
        return used

    def _lift_procedure(self, original: func.FuncOp) -> _LiftedProcedure:
        used, function = self._find_used_variables(original), original.clone()
        captures, host_tuple = find_captures(function, self._symbols), get_host_tuple(function)
        entry = function.body.blocks[0]
        argument_count = len(entry.args) - (host_tuple is not None)
        parameters: dict[str, SSAValue] = {name: entry.insert_arg(item, len(entry.args)) for name, item in used.items()}
        lifted = self._lifted[original] = _LiftedProcedure(function, argument_count, parameters)
        del function.attributes[HOST_SYMBOL]
        function.sym_name = StringAttr(get_variant_name(original, "lifted"))
        self._symbols.insert(function, after=original)
        # The original needs no device version, which would make its static variables device globals.
        for routine in lookup_function_routines(original, self._tables):
            routine.func_name = SymbolRefAttr(function.sym_name)
        original.attributes.pop(ROUTINE_INFO, None)

        self.rewrite_calls(function, parameters)
        direct_captures = [name for name in parameters if name in captures]
        for name in direct_captures:
            captures[name].value.replace_all_uses_with(parameters[name])
        if host_tuple is not None:
            _erase_unused_dependents(function, host_tuple)
            if host_tuple.first_use is not None:
                message = f"not yet implemented: '{get_fortran_name(original)}' uses a dummy procedure of its host"
                raise create_unsupported_error(original, f"{message}, or passes an internal procedure, in device code")
            entry.erase_arg(host_tuple)
        function.function_type = FunctionType.from_lists(entry.arg_types, function.function_type.outputs.data)
        for name in direct_captures:
            _use_local_copy_of_temporary(function, captures[name].declaration, self._device_type)
        if function.arg_attrs is not None:
            added = [DictionaryAttr({})] * len(parameters)
            function.arg_attrs = ArrayAttr([*function.arg_attrs.data[:argument_count], *added])
        return lifted


def _erase_unused_dependents(function: func.FuncOp, value: SSAValue) -> None:
    dependents = set(iter_dependent_ops(value))
    for op in reversed(walk_ops(function)):
        is_unused = op.results and all(result.first_use is None for result in op.results)
        if op in dependents and is_unused and not isinstance(op, Call):
            erase_op(op)


def _use_local_copy_of_temporary(function: func.FuncOp, declaration: Declaration, device_type: DeviceType) -> None:
    """Threads must not share a scalar that the procedure assigns before it reads it, such as a `do` variable."""
    parameter, access_analysis = declaration.memref, MemoryAccessAnalysis(CalleeResolver(device_type))
    model = get_variable_model(parameter.type)
    if model is None or not model.is_scalar_reference(parameter.type) or {"target", "optional"} & {*declaration.flags}:
        return
    storage = Storage(parameter)
    is_read = any(
        access.storage == storage and not access.is_write for access in access_analysis.get_nested_accesses(function)
    )
    if is_read and ScalarLiveness(storage, access_analysis).is_overwritten_by(function.body):
        copy = Builder.before(declaration).emit_value(Alloca.from_type(model.get_var_type(parameter.type)))
        declaration.operands[0] = copy
        for return_op in find_ops(function, func.ReturnOp):
            builder = Builder.before(return_op)
            model.emit_store(builder, model.emit_load(builder, copy), parameter)


def _build_argument(call: Call, name: str, type_: Attribute, parameters: dict[str, SSAValue]) -> SSAValue:
    """The value that flang would store in the tuple, for the declaration that is visible at `call`."""
    builder, declaration = Builder.before(call), find_visible_declaration(call, name)
    if name in parameters and (declaration is None or isinstance(declaration.parent_op(), func.FuncOp)):
        return parameters[name]
    if declaration is None or not isinstance(type_, t.AddressType | t.DescriptorType):
        raise create_unsupported_error(
            call, f"not yet implemented: passing the host variable '{name}' of type '{type_}'"
        )
    if isinstance(type_, t.AddressType):
        return emit_convert(
            builder, next((item for item in declaration.results if item.type == type_), declaration.result), type_
        )
    if "optional" not in declaration.flags:
        return _build_descriptor(builder, declaration, type_)
    present, absent = (Builder.at_end(Block(), call.location) for _ in range(2))
    present.insert(Result.make([_build_descriptor(present, declaration, type_)]))
    null = absent.emit_value(ZeroBits.make(to=t.get_base_address_type(type_)))
    extents = [absent.emit_constant(0) for _ in t.get_extents(type_)]
    shape = absent.emit_value(Shape.from_values(extents)) if extents else None
    absent.insert(Result.make([absent.emit_value(Embox.make(null, shape, to=type_))]))
    is_present = builder.emit_value(IsPresent.make(declaration.results[-1], to=i1))
    return builder.emit_value(If.make(is_present, to=type_, regions=[Region(present.block), Region(absent.block)]))


def _build_descriptor(builder: Builder, declaration: Declaration, type_: Attribute) -> SSAValue:
    variable = declaration.results[-1]
    op_class = Rebox if isinstance(variable.type, t.DescriptorType) else Embox
    return builder.emit_value(op_class.make(variable, declaration.shape, to=type_))


def _mark_shared_scalars(construct: Operation, calls: dict[Call, int], device_type: DeviceType) -> None:
    """An implicit `firstprivate` would discard the flag, counter or result that a procedure leaves for its host."""
    access_analysis = MemoryAccessAnalysis(CalleeResolver(device_type))
    accesses = access_analysis.get_nested_accesses(construct)

    def is_shared(variable: SSAValue) -> bool:
        storage = find_storage(variable)
        variable_accesses = [access for access in accesses if access.storage == storage]
        writers = [access.op for access in variable_accesses if access.is_write]
        if not writers or not all(writer in calls for writer in writers):
            return False
        if has_one_thread(construct, device_type) or len(writers) == len(variable_accesses):
            return True
        return ScalarLiveness(storage, access_analysis).is_read_on_entry(construct.regions[0])

    for call, first in calls.items():
        indices = [index for index in range(first, len(call.operands)) if is_shared(call.operands[index])]
        if indices:
            call.attributes[SHARED_OPERANDS] = DenseArrayBase.from_list(i32, indices)
