"""The runtime calls of one data clause (OpenACC 3.3, sections 2.7 and 2.14.4)."""

from dataclasses import dataclass, replace

from xdsl.dialects import acc
from xdsl.dialects.acc import DataClause, DataClauseModifier
from xdsl.ir import SSAValue

from accforge.ir.builder import Builder
from accforge.ir.dialects.acc.attributes import FROM_DEFAULT
from accforge.ir.dialects.acc.data import get_data_clause, get_modifiers, is_implicit
from accforge.ir.dialects.acc.op_groups import DataExitOp, MappingOp
from accforge.ir.interfaces.storage import get_storage_model
from accforge.passes.host.runtime.calls import MapFlags, RuntimeCallBuilder
from accforge.passes.host.runtime.origins import get_entry_op, get_section, is_on_device
from accforge.passes.host.runtime.sections import Section, emit_section_description
from accforge.passes.utils.predication import build_guard

_ENTRY_FLAGS: dict[type[MappingOp], MapFlags] = {
    acc.CopyinOp: MapFlags.TO_DEVICE,
    acc.CreateOp: MapFlags.NONE,
    acc.DeclareDeviceResidentOp: MapFlags.NONE,
    acc.PresentOp: MapFlags.PRESENT,
    acc.NoCreateOp: MapFlags.NO_CREATE,
}


def _is_presumed_present(op: MappingOp | None) -> bool:
    """An implicit `present` under an enclosing clause acts as `copy`, because that clause's `if` may be false."""
    return isinstance(op, acc.PresentOp) and is_implicit(op) and FROM_DEFAULT not in op.attributes


def get_entry_flags(op: MappingOp) -> MapFlags | None:
    """None for a clause that maps nothing."""
    flags = MapFlags.TO_DEVICE if _is_presumed_present(op) else _ENTRY_FLAGS.get(type(op))
    if flags is None:
        return None
    zeroes = get_data_clause(op) in (DataClause.ACC_CREATE_ZERO, DataClause.ACC_COPYOUT_ZERO)
    if zeroes or DataClauseModifier.ZERO in get_modifiers(op):
        flags |= MapFlags.ZERO
    if DataClauseModifier.ALWAYSIN in get_modifiers(op):
        flags |= MapFlags.ALWAYS
    return flags | MapFlags.IMPLICIT if is_implicit(op) else flags


def get_exit_flags(op: DataExitOp | acc.GetDevicePtrOp) -> MapFlags:
    if isinstance(op, acc.GetDevicePtrOp):
        entry, copies = None, get_data_clause(op) is DataClause.ACC_COPYOUT
    else:
        entry = get_entry_op(op)
        copies = isinstance(op, acc.CopyoutOp) or _is_presumed_present(entry)
    flags = MapFlags.TO_HOST if copies else MapFlags.NONE
    if any(DataClauseModifier.ALWAYSOUT in get_modifiers(clause_op) for clause_op in (op, entry or op)):
        flags |= MapFlags.ALWAYS
    if isinstance(entry, acc.NoCreateOp):
        flags |= MapFlags.NO_CREATE
    return flags | MapFlags.IMPLICIT if is_implicit(entry or op) else flags


@dataclass(frozen=True)
class ClauseCallEmitter:
    """Emits the calls for the clauses of one directive, which determines `queue` and some of the flags."""

    runtime: RuntimeCallBuilder
    builder: Builder
    queue: SSAValue | int
    flags: MapFlags

    def emit_entry(self, op: MappingOp) -> None:
        if isinstance(op, acc.UpdateDeviceOp):
            self._guard_on_presence(op).emit_transfer("update", MapFlags.TO_DEVICE, get_section(op))
        elif isinstance(op, acc.AttachOp):
            self._guard_on_presence(op).emit_attach(_get_pointer_section(op))
        elif (flags := get_entry_flags(op)) is not None and not is_on_device(op.var):
            if DataClauseModifier.CAPTURE in get_modifiers(op):
                raise get_section(op).create_error("the modifier 'capture' is not supported")
            calls = self._guard_on_presence(op)
            calls.emit_transfer("data_enter", flags, get_section(op))
            if op.var_ptr_ptr is not None or get_section(op).refers_to_target:
                calls.emit_attach(_get_pointer_section(op))

    def emit_exit(self, op: DataExitOp | acc.GetDevicePtrOp) -> None:
        """An `acc.getdeviceptr` without an exit op is treated as its own exit op."""
        section, clause = get_section(op), get_data_clause(op) if isinstance(op, acc.GetDevicePtrOp) else None
        entry = op if isinstance(op, acc.GetDevicePtrOp) else get_entry_op(op)
        if is_on_device(section.variable) or isinstance(entry, acc.DevicePtrOp | acc.DeclareLinkOp):
            return
        calls = self._guard_on_presence(op)
        if isinstance(op, acc.UpdateHostOp) or clause in (DataClause.ACC_UPDATE_HOST, DataClause.ACC_UPDATE_SELF):
            calls.emit_transfer("update", MapFlags.TO_HOST, section)
            return
        only_detaches = isinstance(op, acc.DetachOp) or clause is DataClause.ACC_DETACH
        if only_detaches or section.refers_to_target or (entry is not None and entry.var_ptr_ptr is not None):
            calls.emit_detach(section if entry is None else _get_pointer_section(entry))
        if not only_detaches:
            calls.emit_transfer("data_exit", get_exit_flags(op), _get_section_at_entry(section, entry))

    def copy_out_before_exits(self, op: DataExitOp | acc.GetDevicePtrOp) -> None:
        """Another clause of the same `exit data` directive may release the mapping that contains this section."""
        section = get_section(op)
        if MapFlags.DYNAMIC | MapFlags.GROUPED in self.flags and not is_on_device(section.variable):
            self._guard_on_presence(op).emit_transfer("update", MapFlags.TO_HOST, section)

    def merge_sections(self, op: MappingOp) -> None:
        """A kernel gets one address for a variable, through the clause `op`, but may use its other sections too."""
        if op.bounds and get_entry_flags(op) is not None and not is_on_device(op.var):
            section, builder = get_section(op), self._guard_on_presence(op).builder
            variable = replace(section.load_target(builder) if section.refers_to_target else section, bounds=())
            arguments = emit_section_description(self.runtime, builder, variable, needs_size=False)
            self.runtime.emit_call(builder, "merge_sections", *arguments, section.name)

    def _guard_on_presence(self, op: MappingOp | DataExitOp) -> ClauseCallEmitter:
        """Return an emitter whose calls run only if the variable of `op` is not an absent optional argument."""
        section, builder = get_section(op), replace(self.builder, location=op.location)
        is_present = section.model.emit_presence_test(builder, section.variable)
        return replace(self, builder=build_guard(builder, [] if is_present is None else [is_present]))

    def emit_transfer(self, function: str, flags: MapFlags, section: Section) -> None:
        data = section.load_target(self.builder) if section.refers_to_target else section
        address_and_size = emit_section_description(self.runtime, self.builder, data)
        self.runtime.emit_call(self.builder, function, flags | self.flags, *address_and_size, self.queue, section.name)

    def emit_attach(self, pointer_section: Section) -> None:
        storage = pointer_section.model.emit_layout(self.builder, pointer_section.variable)
        self.runtime.emit_call(
            self.builder, "attach", storage.address, storage.element_bytes, self.queue, pointer_section.name
        )

    def emit_detach(self, pointer_section: Section) -> None:
        address = pointer_section.model.emit_layout(self.builder, pointer_section.variable).address
        self.runtime.emit_call(
            self.builder, "detach", self.flags & MapFlags.FINALIZE, address, self.queue, pointer_section.name
        )


def _get_section_at_entry(section: Section, entry: MappingOp | None) -> Section:
    """The exit of a `data` construct applies to the target that a Fortran pointer had at its entry."""
    model = None if entry is None else get_storage_model(entry.var.type)
    if entry is None or model is None or not model.needs_target_snapshot(entry.var):
        return section
    if not any(isinstance(use.operation, acc.DataOp) for use in entry.acc_var.uses):
        return section
    return get_section(entry).load_target(Builder.before(entry))


def _get_pointer_section(op: MappingOp) -> Section:
    section = get_section(op)
    return section if op.var_ptr_ptr is None else replace(section, variable=op.var_ptr_ptr)
