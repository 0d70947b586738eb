"""The cached result of one unit. Origins are indices into the unit's own list of origins."""

from dataclasses import dataclass
from typing import NamedTuple

from accforge.jobs.line_maps import Origin
from accforge.jobs.models import Entry, Message


class PrintedOp(NamedTuple):
    """A top-level op as it was parsed, and then after each step. The text is empty while it does not exist."""

    texts: list[str]
    # For each line of each text, the number of its origins in the fragment.
    lines: list[list[int]]


class CachedRemark(NamedTuple):
    step: int
    origin_index: int | None
    message: Message


@dataclass
class Fragment:
    printed_op: PrintedOp
    source_lines: list[int]
    # Origins are numbered in this order: these sets, and then each of the unit's first `origin_count` origins on its
    # own.
    origin_sets: list[tuple[int, ...]]
    origin_count: int
    remarks: list[CachedRemark]
    entry: Entry | None
    example_elements: int
    # For each step, whether it is known to change nothing. Equal texts do not prove that.
    unchanged_by_step: list[bool]
    # The texts of the added recipes that it uses.
    used_recipes: dict[str, list[str]]
    # Those that it was the first to use, which have its locations, in the module's order.
    created_recipes: dict[str, PrintedOp]
    # It counts towards the limit on expansion, so it is parsed each time.
    has_expansion: bool


class ModuleFrame(NamedTuple):
    """The module around the units, as it is printed."""

    header: str
    footer: str
    origins: tuple[Origin, ...]
