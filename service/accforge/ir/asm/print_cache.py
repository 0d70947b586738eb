"""Caches shared by all prints of one module: the text of attributes, and templates for the text of ops."""

import re
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Self
from weakref import WeakKeyDictionary

from xdsl.ir import Attribute, Operation

from accforge.ir.asm.options import PrintOptions

_PLACEHOLDER = re.compile("\0%([0-9]+)%\0")


@dataclass(slots=True)
class PrintTemplate:
    """The text of an op, with placeholders for its arguments: the operand names, then the quoted name properties."""

    # The fragments at odd indices are placeholders.
    fragments: list[str]
    # The argument index for each placeholder.
    argument_indices: list[int]
    name_properties: list[str]
    signature: list[Attribute]

    @classmethod
    def from_text(cls, text: str, name_properties: list[str], signature: list[Attribute]) -> Self:
        fragments = _PLACEHOLDER.split(text)
        return cls(fragments, list(map(int, fragments[1::2])), name_properties, signature)

    def format_op(self, arguments: list[str]) -> str:
        fragments = self.fragments.copy()
        fragments[1::2] = map(arguments.__getitem__, self.argument_indices)
        return "".join(fragments)


@dataclass
class PrintCache:
    """Keyed by object id, as hashing an attribute costs as much as printing it.

    Each entry keeps its key's objects alive.
    """

    attributes: dict[int, tuple[Attribute, str]] = field(default_factory=dict)
    ops: dict[Hashable, PrintTemplate] = field(default_factory=dict)


# The caches persist across passes and are released with their module.
_caches_by_module: WeakKeyDictionary[object, dict[PrintOptions, PrintCache]] = WeakKeyDictionary()


def get_module_print_cache(op: Operation, options: PrintOptions) -> PrintCache:
    """Return the module's cache. It holds only text without aliases, because alias markers are valid for one print."""
    return _caches_by_module.setdefault(op.get_toplevel_object(), {}).setdefault(options, PrintCache())


def format_placeholder(index: int) -> str:
    """Return the placeholder for argument `index` in the text that `PrintTemplate.from_text` takes."""
    return f"\0%{index}%\0"
