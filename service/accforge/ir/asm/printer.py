"""Ops, blocks and regions as MLIR prints them."""

from collections.abc import Container, Hashable, Iterable, Sequence
from itertools import repeat

from xdsl.dialects.builtin import UnregisteredOp
from xdsl.ir import Attribute, Block, BlockArgument, Operation, Region, SSAValue

from accforge.ir.asm.attribute_printer import AttributePrinter, quote_string
from accforge.ir.asm.options import PrintOptions
from accforge.ir.asm.print_cache import PrintTemplate, format_placeholder, get_module_print_cache
from accforge.ir.asm.ssa_names import SSANameState
from accforge.ir.locations import LineLocations
from accforge.ir.op_info import get_op_info
from accforge.ir.overrides import DEFAULT_DIALECTS, DEFAULT_PROPERTIES, NEWER_GENERIC_PROPERTIES
from accforge.ir.signatures import compute_signature_key, get_signature_attributes, is_name_property

_UNKNOWN_VALUE = "<<UNKNOWN SSA VALUE>>"
_ALL_UNKNOWN = repeat(_UNKNOWN_VALUE)


class IRPrinter(AttributePrinter):
    def __init__(self, root: Operation, options: PrintOptions, skipped: Container[Operation] = ()) -> None:
        super().__init__(options, get_module_print_cache(root, options))
        self._names = SSANameState(root, generic=options.generic, skipped=skipped)
        self._default_dialect = "builtin"
        # The lines that start from this index of `_fragments` on belong to this location.
        self._location_starts: list[tuple[int, Attribute | None]] = [(0, root.location)]

    def get_line_locations(self) -> LineLocations:
        """Return a location for each line of `get_text()`, up to the last op.

        A line that closes a region gets its parent op's.
        """
        lines: LineLocations = [None] * self._aliases.count_top_lines()
        if "".join(self._fragments).count("\n") == len(self._location_starts) - 1:  # One line per entry.
            return lines + [location for _, location in self._location_starts]
        start, location = self._location_starts[0]
        lines.append(location)
        for end, next_location in (*self._location_starts[1:], (len(self._fragments), None)):
            lines += [location] * "".join(self._fragments[start:end]).count("\n")
            start, location = end, next_location
        return lines

    def format_value(self, value: SSAValue) -> str:
        return "%" + self._names.values.get(id(value), _UNKNOWN_VALUE)

    def format_values(self, values: Iterable[SSAValue]) -> str:
        return ", ".join(map(self.format_value, values))

    def format_block_name(self, block: Block) -> str:
        return "^" + self._names.blocks.get(block, "INVALIDBLOCK")

    def print_ssa_value(self, value: SSAValue) -> str:
        self._fragments.append(self.format_value(value))
        return self._fragments[-1][1:]

    def print_block_name(self, block: Block) -> str:
        self._fragments.append(self.format_block_name(block))
        return self._fragments[-1][1:]

    def print_block_argument(self, arg: BlockArgument, print_type: bool = True) -> None:
        self.print_ssa_value(arg)
        if print_type:
            self._fragments.append(
                f": {self.format_attribute(arg.type)}{self.format_trailing_location(arg.location, is_argument=True)}"
            )

    def print_op(self, op: Operation) -> None:
        # An op's location takes its alias before anything inside the op does.
        location = self.format_trailing_location(op.location) if self.options.debuginfo else ""
        start = self._names.definitions[op] + " = " if op.results else ""
        if op.regions or op._successors:
            self._fragments.append(start)
            self._print_op_body(op)
            self._fragments.append(location)
        else:
            self._fragments.append(f"{start}{self._format_op_body(op)}{location}")

    def _format_op_body(self, op: Operation) -> str:
        """Format a region-less op from its name on.

        The text depends only on its signature, name properties and operand names.
        """
        ids = list(map(id, op._operands))
        key: Hashable = (self._default_dialect, compute_signature_key(op))
        template = self._module_cache.ops.get(key) or self._local_cache.ops.get(key)
        if template is None:
            first_indices: dict[int, int] = {}
            operand_indices = tuple(map(first_indices.setdefault, ids, range(len(ids)), strict=False))
            if len(first_indices) < len(ids):  # Repeated operands make the placeholder order ambiguous.
                key = (key, operand_indices)
            template = (
                self._module_cache.ops.get(key)
                or self._local_cache.ops.get(key)
                or self._create_template(op, key, first_indices)
            )
        arguments = list(map(self._names.values.get, ids, _ALL_UNKNOWN, strict=False))
        for name in template.name_properties:
            arguments.append(self.format_attribute(op.properties[name]))
        return template.format_op(arguments)

    def _create_template(self, op: Operation, key: Hashable, operand_indices: dict[int, int]) -> PrintTemplate:
        names, self._names.values = (
            self._names.values,
            {value: format_placeholder(index) for value, index in operand_indices.items()},
        )
        try:
            text = self.capture_output(self._print_op_body, op)
        finally:
            self._names.values = names
        name_properties: list[str] = []
        is_reusable = "\n" not in text
        for name, attribute in op.properties.items():
            if is_name_property(name, attribute):
                quoted = self.format_attribute(attribute)
                if text.count(quoted) == 1 and (f"{name} = {quoted}" in text or f"{name}({quoted})" in text):
                    text = text.replace(quoted, format_placeholder(len(op._operands) + len(name_properties)))
                    name_properties.append(name)
                else:
                    is_reusable = False
        template = PrintTemplate.from_text(text, name_properties, get_signature_attributes(op))
        if is_reusable:
            self._select_cache("".join(template.fragments)).ops[key] = template
        return template

    def _print_op_body(self, op: Operation) -> None:
        print_custom = None if self.options.generic else get_op_info(type(op)).print
        if print_custom is None:
            self._fragments.append(quote_string(op.op_name.data if isinstance(op, UnregisteredOp) else op.name))
            self.print_op_with_default_format(op)
        else:
            dialect, _, short_name = op.name.partition(".")
            self._fragments.append(
                short_name if dialect == self._default_dialect and "." not in short_name else op.name
            )
            print_custom(op, self)

    def print_op_with_default_format(self, op: Operation) -> None:
        self._fragments.append(f"({self.format_values(op.operands)})")
        if op.successors:
            self._fragments.append(f"[{', '.join(map(self.format_block_name, op.successors))}]")
        # MLIR numbers aliases in the order of regions, types, attributes, so they are formatted in that order.
        properties_index = len(self._fragments)
        self._fragments.append("")
        self.print_regions(op.regions)
        signature = self.capture_output(self.print_function_type, op.operand_types, op.result_types)
        properties = {**DEFAULT_PROPERTIES.get(op.name, {}), **op.properties}
        if self.options.syntax == "keyword" and op.name in NEWER_GENERIC_PROPERTIES:
            NEWER_GENERIC_PROPERTIES[op.name](op, properties)
        # Some properties are ordinary attributes in MLIR, such as the name of a `gpu.func`.
        moved_attributes = {
            name: properties.pop(name) for name in getattr(op, "GENERIC_ATTRIBUTES", ()) if name in properties
        }
        self._fragments[properties_index] = self.capture_output(self.print_properties, properties)
        elided_names = ("op_name__",) if isinstance(op, UnregisteredOp) else ()
        self.print_op_attributes(op.attributes | moved_attributes, reserved_attr_names=elided_names)
        self._fragments.append(" : " + signature)

    def print_regions(self, regions: Sequence[Region]) -> None:
        if regions:
            with self.delimited(" (", ")"):
                self.print_list(regions, self.print_region)

    def print_region(
        self,
        region: Region,
        print_entry_block_args: bool = True,
        print_empty_block: bool = True,
        print_block_terminators: bool = True,
    ) -> None:
        outer_dialect = self._default_dialect
        self._default_dialect = DEFAULT_DIALECTS.get(region.parent.name, "") if region.parent else ""
        self._fragments.append("{")
        for block in region.blocks:
            if block.prev_block is None:
                has_label = (print_entry_block_args and bool(block.args)) or (print_empty_block and block.is_empty)
                self.print_block(block, has_label, print_block_terminators)
            else:
                self.print_block(block)
        self._location_starts.append((len(self._fragments), None if region.parent is None else region.parent.location))
        self.print_string("\n}")
        self._default_dialect = outer_dialect

    def print_block(self, block: Block, print_block_args: bool = True, print_block_terminator: bool = True) -> None:
        if print_block_args:
            self._print_block_label(block)
        self._indent += 1
        new_line = "\n" + "  " * self._indent
        op = block.first_op
        while op is not None:
            if print_block_terminator or op._next_op is not None or not get_op_info(type(op)).is_terminator:
                self._location_starts.append((len(self._fragments), op.location))
                self._fragments.append(new_line)
                self.print_op(op)
            op = op._next_op
        self._indent -= 1

    def _print_block_label(self, block: Block) -> None:
        self._location_starts.append((len(self._fragments), None))
        self.print_string("\n" + self.format_block_name(block))
        if block.args:
            with self.in_parens():
                self.print_list(block.args, self.print_block_argument)
        predecessor_names = sorted(
            map(self.format_block_name, block.predecessors()), key=lambda name: (len(name), name)
        )
        if not predecessor_names:
            self._fragments.append(":" if block.prev_block is None else ":  // no predecessors")
        else:
            self._fragments.append(
                f":  // {'pred' if len(predecessor_names) == 1 else f'{len(predecessor_names)} preds'}: "
                f"{', '.join(predecessor_names)}"
            )
