"""Assignment of a derived type copies the data of its allocatable components."""

from collections.abc import Callable

from xdsl.ir import Operation, SSAValue

from accforge.ir.builder import Builder
from accforge.ir.dialects.fir import types as t
from accforge.ir.dialects.fir.coordinates import CoordinateOf
from accforge.ir.dialects.fir.memory_ops import Alloca, FreeMem, Load
from accforge.ir.dialects.fir.records import RecordType, has_allocatable_component
from accforge.ir.dialects.fir.variables import emit_base_address
from accforge.passes.fortran.hlfir.allocations import create_heap_box, emit_is_allocated
from accforge.passes.fortran.hlfir.expressions import load_scalar_value
from accforge.passes.fortran.hlfir.loops import Values, build_element_loops, build_if_else
from accforge.passes.fortran.hlfir.lowering import LoweringState, emit_store


def emit_deep_assignment(
    state: LoweringState, op: Operation, builder: Builder, value: SSAValue, address: SSAValue
) -> None:
    """The old components are freed last, because the value may share them."""
    old_value = builder.emit_value(Alloca.from_type(value.type))
    emit_store(builder, builder.emit_value(Load.from_address(address)), old_value)
    emit_store(builder, value, address)
    _AllocatableComponents(state, op).emit_copy(builder, address)
    if "temporary_lhs" not in op.properties:
        _AllocatableComponents(state, op).emit_free(builder, old_value)


class _AllocatableComponents:
    def __init__(self, state: LoweringState, op: Operation) -> None:
        self._state, self._op = state, op

    def emit_copy(self, builder: Builder, variable: SSAValue) -> None:
        def copy_component(inner: Builder, box_address: SSAValue, box: SSAValue) -> None:
            data = (
                self._state.get_view(self._op, box, inner) if t.get_extents(box.type) else load_scalar_value(inner, box)
            )
            new_box = create_heap_box(self._state, inner, data, box)
            emit_store(inner, new_box, box_address)
            self.emit_copy(inner, new_box)

        self._visit_allocated(builder, variable, copy_component)

    def emit_free(self, builder: Builder, variable: SSAValue) -> None:
        def free_component(inner: Builder, _: SSAValue, box: SSAValue) -> None:
            self.emit_free(inner, box)
            inner.insert(FreeMem.make(emit_base_address(inner, box)))

        self._visit_allocated(builder, variable, free_component)

    def _visit_allocated(
        self, builder: Builder, variable: SSAValue, visit: Callable[[Builder, SSAValue, SSAValue], None]
    ) -> None:
        """Visit the address and the value of each outermost descriptor that owns memory."""
        record = t.get_scalar_type(variable.type)
        if t.is_descriptor_reference(variable.type):
            box = builder.emit_value(Load.from_address(variable))
            if isinstance(box.type, t.ClassType) or (isinstance(record, RecordType) and not record.fields):
                raise self._state.create_unsupported_error(
                    self._op, "assignment of a polymorphic or recursive component"
                )
            self._state.require_fixed_size_elements(self._op, record)

            def visit_component(inner: Builder) -> Values:
                visit(inner, variable, box)
                return ()

            build_if_else(builder, emit_is_allocated(builder, box), (), visit_component, lambda _: ())
        elif not (isinstance(record, RecordType) and has_allocatable_component(record)):
            return
        elif t.get_extents(variable.type):
            view = self._state.get_view(self._op, variable, builder)
            build_element_loops(
                builder,
                view.extents,
                lambda element_builder, indices: self._visit_allocated(
                    element_builder, view.emit_address(element_builder, indices), visit
                ),
            )
        else:
            for name, field in record.fields.items():
                if has_allocatable_component(field):
                    component = builder.emit_value(
                        CoordinateOf.from_path(emit_base_address(builder, variable), [name], field)
                    )
                    self._visit_allocated(builder, component, visit)
