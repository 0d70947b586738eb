"""Which code runs on the device, and which symbols and values it may use."""

from collections.abc import Iterator

from xdsl.dialects import acc
from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, SymbolRefAttr
from xdsl.ir import Attribute, Operation, OpResult, Region, SSAValue, Use

from accforge.analysis.entities import iter_base_entities
from accforge.ir.dialects.acc.attributes import DECLARE, ROUTINE_INFO, SPECIALIZED_ROUTINE
from accforge.ir.dialects.acc.op_groups import OffloadRegion, RecipeOp
from accforge.ir.interfaces import memory
from accforge.ir.interfaces.regions import has_device_body
from accforge.ir.interfaces.symbols import as_global, get_addressed_symbol, is_device_builtin, is_function
from accforge.ir.interfaces.types import get_variable_model
from accforge.ir.symbols import SymbolTableCollection, get_symbol_name
from accforge.ir.walk import walk_ops


def is_offload_region(op: Operation) -> bool:
    return isinstance(op, OffloadRegion) or op.name == "gpu.launch" or has_device_body(op)


def find_offload_regions(root: Operation) -> list[Operation]:
    """The ops in `root` whose body goes to the device, outer ones first."""
    return [op for op in walk_ops(root) if op.regions and is_offload_region(op)]


def has_body(function: Operation) -> bool:
    return function.regions[0].first_block is not None


def is_routine(function: Operation) -> bool:
    return ROUTINE_INFO in function.attributes or SPECIALIZED_ROUTINE in function.attributes


def _iter_symbol_references(attribute: Attribute, visited_ids: set[int] | None = None) -> Iterator[SymbolRefAttr]:
    if isinstance(attribute, SymbolRefAttr):
        yield attribute
    elif isinstance(attribute, ArrayAttr | DictionaryAttr):
        # Through aliases, a short input can reference one attribute exponentially many times.
        visited_ids = set() if visited_ids is None else visited_ids
        for item in attribute.data if isinstance(attribute, ArrayAttr) else attribute.data.values():
            if id(item) not in visited_ids:
                visited_ids.add(id(item))
                yield from _iter_symbol_references(item, visited_ids)


def iter_symbol_uses(*regions: Region) -> Iterator[tuple[Operation, SymbolRefAttr]]:
    """Each reference to a symbol in the regions, with the op that makes it."""
    for region in regions:
        for op in walk_ops(region):
            for attribute in (*op.properties.values(), *op.attributes.values()):
                for reference in _iter_symbol_references(attribute):
                    yield op, reference


def find_used_recipes(root: Operation, tables: SymbolTableCollection) -> list[Operation]:
    """The recipes that a clause in `root` names."""
    clauses = (
        op for op in walk_ops(root) if "recipe" in op.properties and isinstance(op.properties["recipe"], SymbolRefAttr)
    )
    recipes = (
        tables.lookup(op, reference) for op in clauses for reference in _iter_symbol_references(op.properties["recipe"])
    )
    return list(dict.fromkeys(recipe for recipe in recipes if isinstance(recipe, RecipeOp)))


def is_device_symbol(definition: Operation | None) -> bool:
    """Whether device code may refer to this function, global or recipe."""
    if definition is None:
        return False
    if isinstance(definition, RecipeOp) or DECLARE in definition.attributes or is_device_builtin(definition):
        return True
    if is_function(definition):
        is_intrinsic = not has_body(definition) and (get_symbol_name(definition) or "").startswith("llvm.")
        return is_intrinsic or is_routine(definition) or definition.name == "gpu.func"
    variable = as_global(definition)
    type_ = definition.properties.get("type")
    return variable is not None and (variable.on_device or (type_ is not None and _is_device_type(type_)))


def _is_device_type(type_: Attribute) -> bool:
    model = get_variable_model(type_)
    return model is not None and model.is_device_memory(type_)


def is_device_address(value: SSAValue) -> bool:
    """Whether the host holds `value` as an address in device memory, so that it needs no mapping."""
    for entity in iter_base_entities(value):
        if (model := get_variable_model(entity.type)) is not None and model.is_device_variable(entity):
            return True
        if isinstance(entity, OpResult):
            declared = entity.op.attributes.get(DECLARE)
            if isinstance(declared, acc.DeclareAttr) and declared.data_clause.data is acc.DataClause.ACC_DEVICEPTR:
                return True
            if entity.op.name == "gpu.alloc":
                return True
    return False


def is_data_free_use(use: Use[SSAValue]) -> bool:
    """Whether `use` needs no data: a `private` clause, or a declaration that names its variable's common block."""
    op = use.operation
    value, derived = op.operands[use.index], memory.get_address_derivation(op)
    is_storage_operand = (
        memory.get_partial_entity_base(op) is value and derived is not None and derived.base is not value
    )
    return is_storage_operand or isinstance(op, acc.PrivateOp)


def is_pure(op: Operation) -> bool:
    """Whether `op` has no regions and no memory effects, so it can be moved, duplicated or erased."""
    return not op.regions and memory.get_memory_effects(op) == memory.NO_EFFECTS


def find_rematerializable_root(value: SSAValue) -> Operation | None:
    """Return the op that `value` is derived from, if every op in between is pure."""
    *steps, root = iter_base_entities(value)
    if isinstance(root, OpResult) and all(isinstance(step, OpResult) and is_pure(step.op) for step in steps):
        return root.op
    return None


def lookup_addressed_symbol(op: Operation | None, tables: SymbolTableCollection) -> Operation | None:
    """The global or function whose address the op takes."""
    reference = None if op is None else get_addressed_symbol(op)
    return None if op is None or reference is None else tables.lookup(op, reference)


def is_known_constant(definition: Operation | None) -> bool:
    """Whether this is a global whose value is fixed and given in this module."""
    variable = None if definition is None else as_global(definition)
    return variable is not None and variable.is_constant and variable.has_initializer


def find_unused_global_addresses(body: Region) -> list[Operation]:
    """Return the ops that take a global's address only to redeclare it, and those declarations. Users come first.

    flang declares every variable of a module in each procedure that can see it.
    """
    unused: dict[Operation, None] = {}
    for op in reversed(walk_ops(body)):
        if (
            not op.results
            or not is_pure(op)
            or get_addressed_symbol(find_rematerializable_root(op.results[0]) or op) is None
        ):
            continue
        if all(use.operation in unused for result in op.results for use in result.uses):
            unused[op] = None
    return list(unused)
