"""The names that MLIR gives to values and blocks when it prints them."""

from collections.abc import Container

from xdsl.ir import Block, Operation, Region

from accforge.ir.op_info import get_op_info


class SSANameState:
    """All the values of a region are named before those of the regions inside it, and sibling regions reuse names.

    In generic form every value has a number of its own, and later regions are numbered first.
    """

    def __init__(self, root: Operation, *, generic: bool, skipped: Container[Operation] = ()) -> None:
        """Nothing inside the `skipped` ops is named."""
        # By `id`, because xDSL hashes a value in Python.
        self.values: dict[int, str] = {}
        self.blocks: dict[Block, str] = {}
        # The result list printed before each op's `=`.
        self.definitions: dict[Operation, str] = {}
        self._generic = generic
        self._skipped = skipped
        self._next_value = self._next_argument = self._next_suffix = 0
        self._used_names: dict[str, None] = {}
        if root.results:
            self._name_results(root)
        self._name_regions(list(root.regions))

    def _name_regions(self, regions: list[Region]) -> None:
        counters, used_count = (self._next_value, self._next_argument, self._next_suffix), len(self._used_names)
        for region in reversed(regions):
            self._name_regions(self._name_region(region))
            if not self._generic:
                self._next_value, self._next_argument, self._next_suffix = counters
                while len(self._used_names) > used_count:
                    self._used_names.popitem()

    def _name_region(self, region: Region) -> list[Region]:
        """Returns the regions one level down."""
        nested: list[Region] = []
        for index, block in enumerate(region.blocks):
            self.blocks[block] = f"bb{index}"
            for argument in block.args:
                self.values[id(argument)] = self._allocate_name("" if index else f"arg{self._next_argument}")
                self._next_argument += index == 0
            op = block.first_op
            while op is not None:
                if op.results:
                    self._name_results(op)
                if op.regions and op not in self._skipped:
                    nested += op.regions
                op = op.next_op
        return nested

    def _allocate_name(self, suggested: str | None) -> str:
        if not suggested:
            self._next_value += 1
            return str(self._next_value - 1)
        name = suggested
        while name in self._used_names:
            name = f"{suggested}_{self._next_suffix}"
            self._next_suffix += 1
        self._used_names[name] = None
        return name

    def _name_results(self, op: Operation) -> None:
        get_suggested_names = None if self._generic else get_op_info(type(op)).result_names
        suggested = get_suggested_names(op) if get_suggested_names is not None else ()
        if len(op.results) == 1:
            (result,) = op.results
            name = self.values[id(result)] = self._allocate_name(suggested[0] if suggested else None)
            self.definitions[op] = "%" + name
            return
        results = tuple(op.results)
        starts = [
            0,
            *(
                index
                for index, result_name in enumerate(suggested[: len(results)])
                if index and result_name is not None
            ),
        ]
        groups = []
        for start, end in zip(starts, [*starts[1:], len(results)], strict=True):
            name = self._allocate_name(suggested[start] if suggested else None)
            groups.append(f"%{name}:{end - start}" if end - start > 1 else f"%{name}")
            for index in range(start, end):
                self.values[id(results[index])] = f"{name}#{index - start}" if end - start > 1 else name
        self.definitions[op] = ", ".join(groups)
