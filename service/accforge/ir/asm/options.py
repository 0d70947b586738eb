"""Options for printing a module."""

from dataclasses import dataclass
from typing import Literal

Syntax = Literal["attr-dict", "keyword"]
# flang 22's; with properties in `<{...}>`; and with `uniq_name("x")` on declarations as well.
FirSyntax = Literal["attr-dict", "properties", "keyword"]


@dataclass(frozen=True)
class PrintOptions:
    generic: bool = False
    debuginfo: bool = False
    pretty_debuginfo: bool = False
    local_scope: bool = False
    syntax: Syntax = "attr-dict"
    fir_syntax: FirSyntax = "attr-dict"
