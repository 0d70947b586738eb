"""Detect whether a pass changed a module, and which top-level ops are unchanged."""

from itertools import chain, filterfalse
from operator import attrgetter, eq

from xdsl.ir import Operation

from accforge.ir.op_utils import iter_child_ops
from accforge.ir.walk import walk_ops

# Every field that a pass can change in an op, except its position in the block.
_FIELDS = ("location", "results", "_operands", "_successors", "regions", "properties", "attributes")
_get_root_state = attrgetter(*_FIELDS)
_get_nested_state = attrgetter("_next_op", *_FIELDS)
_get_block_state = attrgetter("_first_op", "_next_block", "_args")
_get_region_state = attrgetter("_first_block")
_get_regions = attrgetter("regions")
_get_properties = attrgetter("properties")
_get_attributes = attrgetter("attributes")


class _Snapshot:
    """The state of an op and its nested ops. Every change mutates a recorded object, so a comparison needs no walk.

    This runs for every op after every pass, so it uses `map` instead of Python loops.
    """

    def __init__(self, op: Operation) -> None:
        ops = walk_ops(op)
        self._op, self._nested = op, ops[1:]
        self._regions = list(chain.from_iterable(map(_get_regions, ops)))
        self._blocks = [block for region in self._regions for block in region.blocks]
        self._root_state = _get_root_state(op)
        self._nested_states = list(map(_get_nested_state, self._nested))
        self._block_states = list(map(_get_block_state, self._blocks))
        self._region_states = list(map(_get_region_state, self._regions))
        # The states hold the ops' own dictionaries, which a pass changes in place.
        dictionaries = [*map(_get_properties, ops), *map(_get_attributes, ops)]
        self._empty_dicts, self._nonempty_dicts = (
            list(filterfalse(None, dictionaries)),
            list(filter(None, dictionaries)),
        )
        self._dict_copies = list(map(dict.copy, self._nonempty_dicts))

    def is_current(self) -> bool:
        """The states hold the IR's own objects, so equal parts compare by identity, without a call into Python."""
        return (
            _get_root_state(self._op) == self._root_state
            and all(map(eq, map(_get_block_state, self._blocks), self._block_states, strict=False))
            and all(map(eq, map(_get_region_state, self._regions), self._region_states, strict=False))
            and all(map(eq, map(_get_nested_state, self._nested), self._nested_states, strict=False))
            and not any(self._empty_dicts)
            and self._nonempty_dicts == self._dict_copies
        )


class ChangeTracker:
    def __init__(self, module: Operation) -> None:
        self._module = module
        self._module_state = self._capture_module_state()
        self._snapshots = {op: _Snapshot(op) for op in iter_child_ops(module)}

    def detect_changes(self) -> frozenset[Operation] | None:
        """Return None if the module is unchanged since the last call, else its unchanged top-level ops."""
        module_state, previous = self._capture_module_state(), self._snapshots
        unchanged = {op: snapshot for op, snapshot in previous.items() if snapshot.is_current()}
        top_level_ops = list(iter_child_ops(self._module))
        is_same_state = module_state == self._module_state
        if is_same_state and len(unchanged) == len(previous) and top_level_ops == list(previous):
            return None
        self._module_state = module_state
        self._snapshots = {op: unchanged.get(op) or _Snapshot(op) for op in top_level_ops}
        return frozenset(unchanged.keys() & top_level_ops if is_same_state else ())

    def _capture_module_state(self) -> list[object]:
        """Return the state of the module op, excluding its nested ops."""
        module = self._module
        blocks = [(block, block.args) for region in module.regions for block in region.blocks]
        return [module.location, module.properties.copy(), module.attributes.copy(), module.regions, blocks]
