"""A fast path for single-line ops.

Most differ from an earlier op only in value names, and are created from a template.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

from xdsl.dialects.builtin import UNKNOWN_LOC, StringAttr
from xdsl.ir import Attribute, Block, Operation, SSAValue

from accforge.ir.asm.line_patterns import OpLine, split_line
from accforge.ir.asm.parser import IRParser
from accforge.ir.op_factory import append_op, create_simple_op, get_operands, get_successors
from accforge.ir.overrides import DEFAULT_DIALECTS
from accforge.ir.signatures import is_name_property


@dataclass(slots=True)
class _OpTemplate:
    op_class: type[Operation]
    # For each operand, its index in the line's uses, and its type.
    operands: list[tuple[int, Attribute]]
    result_types: Sequence[Attribute]
    properties: dict[str, Attribute]
    attributes: dict[str, Attribute]
    # The property that holds each of the line's source names.
    name_properties: list[str]
    expansion: int
    # The default dialect, if the op's name relies on it.
    dialect: str | None


class TemplateParser(IRParser):
    """A template is instantiated only if parsing the line could not fail, so every error comes from the full parser."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        # Keyed by the line's pattern.
        self._templates: dict[Hashable, _OpTemplate] = {}
        # For the last parsed op: the end offset of its text before the location, and the expanded size there.
        self._last_op_end = (0, 0)

    def _parse_block_body(self, block: Block) -> None:
        dialect = DEFAULT_DIALECTS.get(self._custom_ops[-1][0], "")
        while True:
            line = self._instantiate_lines(block, dialect)
            if self.token.text[:1] in ("^", "}"):
                return
            initial_expansion, op = self.expanded_size, self.parse_operation()
            append_op(block, op)
            end, expansion = self._last_op_end
            if line is not None and line.body_end == end and self._can_create_template(line, op):
                self._record_template(line, op, expansion - initial_expansion, dialect)

    def _instantiate_lines(self, block: Block, dialect: str) -> OpLine | None:
        """Create ops from consecutive lines that match a template. Return the next line, if it can be split."""
        position = self.token.previous_end
        while (line := split_line(self.source, position)) is not None:
            template = self._templates.get(line.pattern) or self._templates.get(line.get_template_key())
            if template is None or (op := self._instantiate_template(template, line, dialect)) is None:
                break
            position = self._set_instantiated_location(op, line)
            self._op_spans.append((op, [line.start, position]))
            if line.result is not None:
                self._add_to_scope(line.result, tuple(op.results), line.start)
            append_op(block, op)
        if position != self.token.previous_end:
            self.skip_to(position)
        return line

    def _instantiate_template(self, template: _OpTemplate, line: OpLine, dialect: str) -> Operation | None:
        values_by_name, name, uses = self.ssa_values, line.result, line.uses
        if name is not None and (
            name in values_by_name
            or name in self.forward_ssa_references
            or line.result_count != len(template.result_types)
        ):
            return None
        operands = []
        for index, type_ in template.operands:
            values = values_by_name.get(uses[index])
            value = self._lookup_value(uses[index]) if values is None else values[0]
            if value is None or (value.type is not type_ and value.type != type_):
                return None
            operands.append(value)
        if template.dialect not in (None, dialect) or self.expanded_size + template.expansion > self._max_expansion:
            return None
        self.expanded_size += template.expansion
        properties = template.properties.copy()
        if line.source_names:
            properties.update(zip(template.name_properties, map(self.get_string_attr, line.source_names), strict=True))
        return create_simple_op(
            template.op_class, operands, template.result_types, properties, template.attributes.copy()
        )

    def _set_instantiated_location(self, op: Operation, line: OpLine) -> int:
        """Set the location of `op` and return the end offset of its text."""
        if line.location is None:
            op.location = self.create_location_at(line.body_start)
        elif (forward_location := self.get_forward_location(line.location, line.end - len(line.location))) is not None:
            op.location = forward_location
        else:
            self.skip_to(line.body_end)
            self._assign_location(op, line.body_start)
            return self.token.previous_end
        return line.end

    def _lookup_value(self, use: str) -> SSAValue | None:
        name, _, number = use.partition("#")
        values, index = self.ssa_values.get(name, ()), int(number or 0)
        return values[index] if index < len(values) else None

    def _assign_location(self, op: Operation, offset: int) -> None:
        self._last_op_end = (self.token.previous_end if op.location is UNKNOWN_LOC else -1, self.expanded_size)
        super()._assign_location(op, offset)

    def _can_create_template(self, line: OpLine, op: Operation) -> bool:
        """Whether `op` accounts for every use and source name in `line`.

        For example, `%x` may be part of a string instead.
        """
        if (
            op.regions
            or get_successors(op)
            or len(line.uses) != len(get_operands(op))
            or line.has_detached_result_number()
        ):
            return False
        used_ids = [id(self._lookup_value(use)) for use in set(line.uses)]
        if sorted(used_ids) != sorted(set(map(id, get_operands(op)))):
            return False
        body, property_by_name = self.source[line.body_start : line.body_end], _map_names_to_properties(op)
        return all(
            source_name in property_by_name
            and body.count(f'"{source_name}"') == 1
            and f'{property_by_name[source_name]} = "{source_name}"' in body
            for source_name in line.source_names
        )

    def _record_template(self, line: OpLine, op: Operation, expansion: int, dialect: str) -> None:
        use_indices = {id(self._lookup_value(use)): index for index, use in enumerate(line.uses)}
        self._templates[line.get_template_key()] = _OpTemplate(
            type(op),
            [(use_indices[id(value)], value.type) for value in get_operands(op)],
            [result.type for result in op.results],
            op.properties.copy(),
            op.attributes.copy(),
            list(map(_map_names_to_properties(op).__getitem__, line.source_names)),
            expansion,
            None if self.source.startswith((op.name, '"'), line.body_start) else dialect,
        )


def _map_names_to_properties(op: Operation) -> dict[str, str]:
    """Map each source name in `op` to the property that holds it."""
    return {
        attribute.data: name
        for name, attribute in op.properties.items()
        if isinstance(attribute, StringAttr) and is_name_property(name, attribute)
    }
