"""The driver's parsing and printing options."""

from dataclasses import dataclass
from typing import Literal

from accforge.common.size_limits import LOCAL_SIZE_LIMITS, SizeLimits
from accforge.ir.asm.options import FirSyntax, Syntax
from accforge.ir.recursion_limit import MAX_NESTING
from accforge.passes.manager.splitting import SPLIT_MARKER


@dataclass(frozen=True)
class DriverOptions:
    split_input_file: bool = False
    allow_unregistered_dialect: bool = False
    print_generic: bool = False
    print_debuginfo: bool = False
    pretty_debuginfo: bool = False
    local_scope: bool = False
    syntax: Syntax | Literal["auto"] = "auto"
    # Set from the input when `syntax` is "auto".
    fir_syntax: FirSyntax = "attr-dict"
    max_nesting: int = MAX_NESTING
    split_marker: str = SPLIT_MARKER
    sizes: SizeLimits = LOCAL_SIZE_LIMITS
