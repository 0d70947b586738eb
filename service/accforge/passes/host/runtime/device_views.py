"""Translate a host variable to its device view: the same type and subscripts, at a device address."""

from collections.abc import Callable
from dataclasses import replace

from xdsl.dialects import acc, scf
from xdsl.dialects.builtin import i1
from xdsl.ir import Block, Region, SSAValue

from accforge.analysis.entities import get_source_name
from accforge.ir.builder import Builder
from accforge.ir.dialects.acc.clauses import get_if_condition
from accforge.ir.dialects.acc.op_groups import DataExitOp
from accforge.passes.host.runtime.calls import MapFlags, RuntimeCallBuilder
from accforge.passes.host.runtime.origins import find_source_clause, get_section, is_on_device
from accforge.passes.host.runtime.sections import Section, emit_section_description
from accforge.passes.utils.predication import emit_compare


def _build_conditional_value(
    builder: Builder, condition: SSAValue | None, build_value: Callable[[Builder], SSAValue], fallback: SSAValue
) -> SSAValue:
    if condition is None:
        return build_value(builder)
    inner = Builder.at_end(Block(), builder.location)
    inner.insert(scf.YieldOp(build_value(inner)))
    regions = Region(inner.block), Region(Block([scf.YieldOp(fallback)]))
    return builder.emit_value(scf.IfOp(condition, [fallback.type], *regions))


def _emit_device_lookup(runtime: RuntimeCallBuilder, builder: Builder, section: Section, flags: MapFlags) -> SSAValue:
    address_and_size = emit_section_description(runtime, builder, section, needs_size=False)
    address = runtime.emit_address_call(builder, "device_address", flags, *address_and_size, section.name)
    return section.model.rebase_variable(builder, section.variable, address)


def _emit_private_copy(
    runtime: RuntimeCallBuilder, builder: Builder, section: Section, queue: SSAValue | int
) -> SSAValue:
    address = runtime.emit_address_call(
        builder, "private_copy", *emit_section_description(runtime, builder, section), queue, section.name
    )
    return section.model.rebase_variable(builder, section.variable, address)


def _translate_through_pointer(
    builder: Builder, section: Section, translate_section: Callable[[Section], SSAValue]
) -> SSAValue:
    """Translate `section`.

    For a pointer, return a new pointer variable on the host that points to the translated target.
    """
    if not section.refers_to_target:
        return translate_section(section)
    return section.model.create_pointer_variable(
        builder, translate_section(section.load_target(builder)), section.variable.type
    )


def lower_device_address(runtime: RuntimeCallBuilder, op: acc.UseDeviceOp | acc.GetDevicePtrOp) -> None:
    """Give host code the device's address (OpenACC 3.3, section 2.8)."""
    constructs = [use.operation for use in op.acc_var.uses if isinstance(use.operation, acc.HostDataOp)]
    uses = [use for use in op.acc_var.uses if not _is_bookkeeping_use(use.operation)]
    if not (uses or constructs) or is_on_device(op.var):
        return
    construct, section = constructs[0] if constructs else None, get_section(op)
    builder = replace(Builder.before(construct or op), location=op.location)
    may_be_absent = construct is None or "ifPresent" in construct.properties
    flags = MapFlags.IF_PRESENT if may_be_absent else MapFlags.NONE

    def look_up_address(inner: Builder) -> SSAValue:
        return _translate_through_pointer(inner, section, lambda data: _emit_device_lookup(runtime, inner, data, flags))

    condition = None if construct is None else get_if_condition(construct)
    if condition is not None and condition.type != i1:
        condition = emit_compare(builder, condition, "ne", 0)
    view = _build_conditional_value(
        builder,
        condition,
        lambda inner: _build_conditional_value(
            inner, section.model.emit_presence_test(inner, op.var), look_up_address, op.var
        ),
        op.var,
    )
    for use in uses:
        if construct is None or construct.is_ancestor(use.operation):
            use.operation.operands[use.index] = view


def _is_bookkeeping_use(user: object) -> bool:
    return isinstance(user, DataExitOp | acc.HostDataOp | acc.ExitDataOp | acc.UpdateOp | acc.DeclareExitOp)


def translate_to_device(
    runtime: RuntimeCallBuilder,
    builder: Builder,
    value: SSAValue,
    queue: SSAValue | int,
    flags: MapFlags = MapFlags.NONE,
) -> SSAValue:
    """Return the argument for the variable `value` of the next kernel launched on `queue`."""
    assert builder.anchor is not None
    clause = find_source_clause(value)
    section = Section(builder.anchor, value, get_source_name(value))
    if clause is not None:
        clause_section = get_section(clause)
        section = clause_section if clause is value.owner else replace(section, name=clause_section.name)
        builder = replace(builder, location=clause.location)
    is_device_address = is_on_device(value)
    if is_device_address and not section.refers_to_target:
        return value

    if isinstance(clause, acc.NoCreateOp | acc.AttachOp):
        flags |= MapFlags.IF_PRESENT
    if isinstance(clause, acc.NoCreateOp) and clause is value.owner:
        flags |= MapFlags.NO_CREATE

    def translate_variable(inner: Builder) -> SSAValue:
        def translate_section(data: Section) -> SSAValue:
            if is_device_address:
                return data.variable
            if isinstance(clause, acc.FirstprivateMapOp):
                return _emit_private_copy(runtime, inner, data, queue)
            return _emit_device_lookup(runtime, inner, data, flags)

        translated = _translate_through_pointer(inner, section, translate_section)
        if not section.refers_to_target:
            return translated
        # A descriptor is copied for each launch, because the same data has another one in each procedure.
        return _emit_private_copy(runtime, inner, Section(section.op, translated, section.name), queue)

    return _build_conditional_value(
        builder, section.model.emit_presence_test(builder, section.variable), translate_variable, section.variable
    )
