"""Per-op-class information for the reader, printer and verifier, with the overrides applied."""

import inspect
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from xdsl import traits
from xdsl.dialects.builtin import DenseArrayBase, UnregisteredOp, i32
from xdsl.ir import Attribute, Operation
from xdsl.irdl import (
    AttrSizedOperandSegments,
    AttrSizedSegments,
    IRDLOperation,
    OpDef,
    OptAttributeDef,
    OptPropertyDef,
    Variadicity,
    VarIRConstruct,
    VerificationContext,
    irdl_op_verify_regions,
    verify_variadic_size,
)
from xdsl.utils.exceptions import VerifyException

from accforge.ir import overrides
from accforge.ir.context import load_dialect
from accforge.ir.diagnostics import create_op_error
from accforge.ir.job_caches import cache_per_op_class
from accforge.ir.op_factory import get_operands, get_successors

VerifyHook = Callable[[Any], None]

# The verifier checks these itself, in one walk, and reports errors at the offending op.
_TRAITS_CHECKED_BY_VERIFIER = (traits.IsolatedFromAbove, traits.SymbolTable, traits.IsTerminator, traits.ReturnLike)
# Combinations of op class, counts and segment sizes that have passed `verify_counts`.
_verified_counts: set[Hashable] = set()
_MAX_VERIFIED_COUNTS = 4096


@dataclass(frozen=True)
class OpInfo:
    property_names: frozenset[str]
    is_terminator: bool
    is_isolated: bool
    needs_terminators: bool
    print: Callable[[Any, Any], None] | None
    result_names: Callable[[Any], Sequence[str | None]] | None
    # Depends on the op's types and properties alone.
    signature_verifier: VerifyHook | None
    verifiers: tuple[VerifyHook, ...]
    region_verifier: VerifyHook | None
    symbol_verifier: VerifyHook | None
    # Without regions and successors, such an op is valid wherever one with the same signature is.
    is_self_contained: bool


# Bounded, because xDSL makes a new class for each unregistered op in each file.
@cache_per_op_class
def get_op_info(op_class: type[Operation]) -> OpInfo:
    name = op_class.name
    load_dialect(name.partition(".")[0])
    declared_properties = op_class.get_irdl_definition().properties if issubclass(op_class, IRDLOperation) else {}
    class_printer = None if op_class.print is Operation.print else op_class.print
    is_overridden = name in overrides.VERIFIERS or name in overrides.SIGNATURE_VERIFIERS
    checks = [overrides.VERIFIERS.get(name)] if is_overridden else _collect_class_verifiers(op_class)

    def has_trait(trait: type[traits.OpTrait]) -> bool:
        return op_class.has_trait(trait, value_if_unregistered=False)

    depends_on_context = (
        has_trait(traits.IsTerminator) or has_trait(traits.IsolatedFromAbove) or name in overrides.SYMBOL_VERIFIERS
    )
    return OpInfo(
        property_names=frozenset((*declared_properties, *overrides.EXTRA_PROPERTIES.get(name, ()))),
        is_terminator=has_trait(traits.IsTerminator),
        is_isolated=has_trait(traits.IsolatedFromAbove),
        needs_terminators=not op_class.has_trait(traits.NoTerminator),
        print=overrides.PRINTERS.get(name, class_printer),
        result_names=overrides.RESULT_NAMES.get(name),
        signature_verifier=overrides.SIGNATURE_VERIFIERS.get(name) if is_overridden else verify_constraints,
        verifiers=tuple(filter(None, checks)),
        region_verifier=overrides.REGION_VERIFIERS.get(name),
        symbol_verifier=overrides.SYMBOL_VERIFIERS.get(name),
        is_self_contained=not depends_on_context and (not any(checks) or name in overrides.SELF_CONTAINED_OPS),
    )


def _collect_class_verifiers(op_class: type[Operation]) -> list[VerifyHook | None]:
    if not issubclass(op_class, IRDLOperation):
        return [] if issubclass(op_class, UnregisteredOp) else [op_class.verify_]
    remaining_traits = [
        op_trait for op_trait in op_class.traits if not isinstance(op_trait, _TRAITS_CHECKED_BY_VERIFIER)
    ]
    remaining_traits.sort(key=lambda trait: type(trait).__name__)
    # xDSL wraps the class's `verify_` in one that checks constraints and traits first, and keeps only a closure.
    custom_verify = inspect.getclosurevars(op_class.verify_).nonlocals.get("custom_verify")
    checks = [
        _get_trait_verifier(trait) for trait in remaining_traits if type(trait).verify is not traits.OpTrait.verify
    ]
    return [*checks, None if custom_verify is Operation.verify_ else custom_verify]


def _get_trait_verifier(trait: traits.OpTrait) -> VerifyHook:
    if isinstance(trait, traits.HasParent):
        names = [op_class.name for op_class in trait.op_types]
        return lambda op: verify_parent(op, *names)
    return trait.verify


def verify_parent(op: Operation, *names: str) -> None:
    parent = op.parent_op()
    if parent is None or parent.name not in names:
        raise create_op_error(op, f"expects parent op {'to be one of ' if len(names) > 1 else ''}'{', '.join(names)}'")


def _verify_count(op: Operation, construct_name: str, count: int, group_defs: Sequence[tuple[str, Any]]) -> None:
    variadic_defs = [group_def for _, group_def in group_defs if group_def.variadicity is not Variadicity.SINGLE]
    min_count = len(group_defs) - len(variadic_defs)
    if count < min_count or (count > min_count and not variadic_defs):
        expected = f"{min_count} or more" if variadic_defs else {0: "zero", 1: "one"}.get(min_count, str(min_count))
        raise create_op_error(op, f"requires {expected} {construct_name}{'s' * (expected != 'one')}, but found {count}")


def _verify_segment_sizes(op: Operation, definition: OpDef) -> None:
    sizes = op.get_attr_or_prop("operandSegmentSizes")
    if not isinstance(sizes, DenseArrayBase) or sizes.elt_type != i32:
        raise create_op_error(op, "requires dense i32 array attribute 'operandSegmentSizes'")
    if len(sizes) != len(definition.operands):
        counts = f"must have {len(definition.operands)} elements, but got {len(sizes)}"
        raise create_op_error(op, f"'operandSegmentSizes' attribute for specifying operand segments {counts}")


def verify_counts(op: Operation) -> None:
    """Verify that `op` has the numbers of operands, results, regions and successors that its accessors require."""
    if not isinstance(op, IRDLOperation):
        return
    definition = op.get_irdl_definition()
    counts = map(len, (op.regions, op.results, get_successors(op), get_operands(op)))
    sizes = [
        op.properties.get(option.attribute_name)
        for option in definition.options
        if isinstance(option, AttrSizedSegments)
    ]
    if (key := (type(op), *counts, *sizes)) not in _verified_counts:
        _verify_counts_uncached(op, definition)
        if len(_verified_counts) >= _MAX_VERIFIED_COUNTS:
            _verified_counts.clear()
        _verified_counts.add(key)


def _verify_counts_uncached(op: Operation, definition: OpDef) -> None:
    _verify_count(op, "region", len(op.regions), definition.regions)
    _verify_count(op, "result", len(op.results), definition.results)
    _verify_count(op, "successor", len(op.successors), definition.successors)
    _verify_count(op, "operand", len(op.operands), definition.operands)
    if any(isinstance(option, AttrSizedOperandSegments) for option in definition.options):
        _verify_segment_sizes(op, definition)
    for construct in VarIRConstruct:
        verify_variadic_size(op, definition, construct)


def get_group_types(op: Operation, group_defs: Sequence[tuple[str, object]]) -> list[tuple[Attribute, ...]]:
    """Return the types of each operand or result group named in `group_defs`."""
    groups = (getattr(op, name) for name, _ in group_defs)
    return [
        () if group is None else tuple(v.type for v in group) if isinstance(group, Sequence) else (group.type,)
        for group in groups
    ]


def _verify_types(
    op: Operation, construct_name: str, group_defs: Sequence[tuple[str, Any]], context: VerificationContext
) -> None:
    index = 0
    for (_, group_def), types in zip(group_defs, get_group_types(op, group_defs), strict=True):
        try:
            group_def.constr.verify(types, context)
        except VerifyException as error:
            types_text = ", ".join(f"'{type_}'" for type_ in types)
            raise create_op_error(
                op, f"{construct_name} #{index} cannot be {types_text or 'absent'}: {error}"
            ) from None
        index += len(types)


def verify_constraints(op: Operation) -> None:
    """Verify the IRDL constraints on the properties, operands, results and regions of `op`."""
    if not isinstance(op, IRDLOperation):
        return
    definition, context = op.get_irdl_definition(), VerificationContext()
    for name, declared in (definition.properties | definition.attributes).items():
        attribute = op.get_attr_or_prop(name)
        if attribute is None and not isinstance(declared, OptAttributeDef | OptPropertyDef):
            raise create_op_error(op, f"requires attribute '{name}'")
        try:
            if attribute is not None:
                declared.constr.verify(attribute, context)
        except VerifyException as error:
            raise create_op_error(op, f"attribute '{name}' failed to satisfy constraint: {error}") from None
    _verify_types(op, "operand", definition.operands, context)
    _verify_types(op, "result", definition.results, context)
    for index, ((name, declared_region), region) in enumerate(zip(definition.regions, op.regions, strict=False)):
        if declared_region.single_block and len(region.blocks) != 1:
            raise create_op_error(op, f"region #{index} ('{name}') failed to verify constraint: region with 1 blocks")
    irdl_op_verify_regions(op, definition, context)


def may_be_isolated(op: Operation) -> bool:
    """Whether `op` is `IsolatedFromAbove`, or is unregistered and so might be."""
    return get_op_info(type(op)).is_isolated or isinstance(op, UnregisteredOp)
