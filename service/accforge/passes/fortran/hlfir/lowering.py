"""The state of one run of the lowering, and the table of rules that it applies."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from xdsl.dialects.builtin import i1
from xdsl.ir import Attribute, Operation, Region, SSAValue
from xdsl.traits import IsTerminator

from accforge.analysis.memory_access import MemoryAccessAnalysis
from accforge.analysis.storage import Storage
from accforge.ir.builder import Builder
from accforge.ir.diagnostics import CompileError, create_unsupported_error
from accforge.ir.dialects.fir import types as t
from accforge.ir.dialects.fir.memory_ops import Alloca, AllocMem, Declare, FreeMem, Store
from accforge.ir.dialects.fir.variables import emit_convert
from accforge.ir.dialects.hlfir.intrinsic_ops import Intrinsic
from accforge.ir.interfaces import memory
from accforge.ir.interfaces.types import get_type_bytes
from accforge.ir.symbols import SymbolTableCollection
from accforge.passes.fortran.hlfir.loops import (
    Values,
    build_element_loops,
    build_if_else,
    build_parallel_loop,
    should_parallelize,
)
from accforge.passes.fortran.hlfir.views import ArrayView, create_variable_view, create_whole_view, emit_shape
from accforge.passes.manager.base import PassReport
from accforge.passes.utils.index_math import Index, IndexBuilder, get_static_value

# Larger temporaries come from the heap.
MAX_STACK_BYTES = 16 * 1024

_UNSUPPORTED_CONSTRUCTS = {
    "hlfir.concat": "character concatenation",
    "hlfir.cmpchar": "a comparison of character strings",
    "hlfir.char_trim": "the intrinsic TRIM",
    "hlfir.char_extremum": "MIN or MAX of character strings",
    "hlfir.set_length": "a change of character length",
    "hlfir.get_length": "the length of a character expression",
    "fir.select_type": "SELECT TYPE",
    "fir.select_rank": "SELECT RANK",
    "fir.dispatch": "a call to a type-bound procedure of a polymorphic object",
}


class ArrayValue(Protocol):
    """An array whose elements can be computed individually."""

    @property
    def extents(self) -> Sequence[Index]: ...

    @property
    def reads(self) -> Sequence[Storage]:
        """The memory that the elements depend on."""

    def emit_element(self, builder: Builder, positions: Sequence[Index]) -> SSAValue:
        """`positions` count from one."""


@dataclass
class LoweringState:
    access_analysis: MemoryAccessAnalysis
    symbols: SymbolTableCollection
    report: PassReport
    on_device: bool = True
    # The values of the array variables and array expressions lowered so far.
    arrays: dict[SSAValue, ArrayValue] = field(default_factory=dict)
    # The heap memory to free when an expression or an associated variable ends.
    owned_memory: dict[SSAValue, SSAValue] = field(default_factory=dict)
    # For each array constructor that flang's runtime would fill: its descriptor, and its buffer if the size is known.
    constructors: dict[SSAValue, tuple[SSAValue, ArrayView | None]] = field(default_factory=dict)

    def lower_nested_ops(self, parent: Operation) -> None:
        for region in parent.regions:
            self.lower_region(region)

    def lower_region(self, region: Region) -> None:
        for op in [op for block in region.blocks for op in block.ops]:
            if op.parent is not None:  # A rule may erase later ops.
                self.lower_op(op)

    def lower_op(self, op: Operation) -> None:
        if (rule := _RULES.get(type(op))) is not None:
            rule(self, op, Builder.before(op))
        elif op.name in _UNSUPPORTED_CONSTRUCTS:
            raise self.create_unsupported_error(op, _UNSUPPORTED_CONSTRUCTS[op.name])
        elif op.dialect_name() == "hlfir" and op.has_trait(IsTerminator):
            return  # The rule of the enclosing op handles it.
        elif op.dialect_name() == "hlfir":
            intrinsic = f"the intrinsic {op.name.removeprefix('hlfir.').upper()}"
            raise self.create_unsupported_error(op, intrinsic if isinstance(op, Intrinsic) else f"'{op.name}'")
        elif op.regions:
            self.lower_nested_ops(op)

    def create_unsupported_error(self, op: Operation, construct: str) -> CompileError:
        return create_unsupported_error(
            op, f"not yet implemented: {construct} in {'device' if self.on_device else 'host'} code"
        )

    def get_view(self, op: Operation, variable: SSAValue, builder: Builder) -> ArrayView:
        if variable not in self.arrays and not t.is_memory_type(variable.type):
            raise self.create_unsupported_error(op, "an array expression that is chosen at run time")
        array_value = self.arrays.get(variable) or create_variable_view(builder, variable)
        if not isinstance(array_value, ArrayView):
            raise self.create_unsupported_error(op, "an array whose shape is not declared where it is used")
        return array_value

    def get_array(self, op: Operation, value: SSAValue, builder: Builder) -> ArrayValue:
        return self.arrays.get(value) or self.get_view(op, value, builder)

    def require_fixed_size_elements(self, op: Operation, type_: Attribute) -> None:
        """Raise an error if the element size of `type_` is not a compile-time constant."""
        element = t.get_scalar_type(type_)
        if isinstance(element, t.CharacterType) and get_type_bytes(element) is None:
            raise self.create_unsupported_error(op, "a character string whose length is not constant")
        if get_type_bytes(element) is None:
            raise self.create_unsupported_error(op, f"a value of type '{element}'")

    def allocate_temporary(
        self, builder: Builder, extents: Sequence[Index], element: Attribute, *, heap: bool = False
    ) -> ArrayView:
        math = IndexBuilder(builder)
        sizes = [math.emit_max(extent, 0) for extent in extents]
        type_ = t.ArrayType.from_extents([get_static_value(size) for size in sizes], element)
        dynamic = [math.materialize(size) for size in sizes if get_static_value(size) is None]
        storage = builder.emit_value(
            (AllocMem if heap or not can_allocate_on_stack(type_) else Alloca).from_type(type_, dynamic)
        )
        view = create_whole_view(builder, storage, emit_shape(builder, sizes))
        assert view is not None
        return view

    def materialize_array(
        self, builder: Builder, value: ArrayValue, element: Attribute, *, heap: bool = False
    ) -> ArrayView:
        """Store `value` in a new temporary. The caller must call `free_if_on_heap` on its base."""
        target = self.allocate_temporary(builder, value.extents, element, heap=heap)
        copy_elements(builder, value, target)
        return target

    def erase_dead_ops(self, root: Operation) -> None:
        """Erase the unused boxes, bounds and expressions that lowering leaves in `root`."""
        for op in list(root.walk(reverse=True, region_first=True)):
            is_unused = op is not root and op.results and all(result.first_use is None for result in op.results)
            if is_unused and not isinstance(op, Declare) and _is_removable(op):
                erase_op(op)


def _is_removable(op: Operation) -> bool:
    if op.dialect_name() == "hlfir" or op.name == "fir.load":
        return True
    return (
        op.dialect_name() in ("fir", "arith") and not op.regions and memory.get_memory_effects(op) == memory.NO_EFFECTS
    )


def can_allocate_on_stack(type_: Attribute) -> bool:
    size = get_type_bytes(type_)
    return size is not None and size <= MAX_STACK_BYTES


def emit_store(builder: Builder, value: SSAValue, address: SSAValue) -> Operation:
    assert isinstance(address.type, t.AddressType)
    return builder.insert(Store.make(emit_convert(builder, value, address.type.element), address))


def copy_elements(builder: Builder, source: ArrayValue, target: ArrayView, mask: ArrayValue | None = None) -> Operation:
    """Returns the store in the innermost loop."""
    stores: list[Operation] = []

    def visit_element(outer: Builder, positions: Values) -> None:
        def copy_element(inner: Builder) -> Values:
            stores.append(
                emit_store(inner, source.emit_element(inner, positions), target.emit_address(inner, positions))
            )
            return ()

        if mask is None:
            copy_element(outer)
        else:
            build_if_else(
                outer, emit_convert(outer, mask.emit_element(outer, positions), i1), (), copy_element, lambda _: ()
            )

    is_parallel = should_parallelize(builder, target.extents) and not getattr(source, "is_ordered", False)
    (build_parallel_loop if is_parallel else build_element_loops)(builder, target.extents, visit_element)
    return stores[0]


def is_on_heap(storage: SSAValue) -> bool:
    return isinstance(storage.type, t.HeapType)


def free_if_on_heap(builder: Builder, storage: SSAValue) -> None:
    if is_on_heap(storage):
        builder.insert(FreeMem.make(storage))


def erase_op(op: Operation) -> None:
    assert op.parent is not None
    op.parent.erase_op(op)


def replace_op(op: Operation, *values: SSAValue) -> None:
    for result, value in zip(op.results, values, strict=True):
        result.replace_all_uses_with(value)
    erase_op(op)


Rule = Callable[[LoweringState, Any, Builder], None]
_RULES: dict[type[Operation], Rule] = {}


def register_rule[RuleT: Rule](*op_classes: type[Operation]) -> Callable[[RuleT], RuleT]:
    """Register a lowering rule for `op_classes`. The rule's builder inserts before the op."""

    def register(function: RuleT) -> RuleT:
        _RULES.update(dict.fromkeys(op_classes, function))
        return function

    return register
