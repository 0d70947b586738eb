"""Detect the FIR syntax variant of a source text, without loading the dialect."""

import re

from accforge.ir.asm.options import FirSyntax

# Neither pattern matches after a quote or a comment, so ops in generic form are ignored.
_KEYWORDS = re.compile(r'^[^"/\n]*\b(?:fir\.declare|hlfir\.declare|cuf\.alloc) [^"/\n]* uniq_name\("', re.MULTILINE)
_PROPERTIES = re.compile(r'^[^"/\n]*(?<![!#])\b(?:hl)?fir\.\w+ [^"/\n]* <\{', re.MULTILINE)


def detect_fir_syntax(source: str) -> FirSyntax:
    """Return the newest syntax variant that any op in `source` uses."""
    if "uniq_name(" in source and _KEYWORDS.search(source):
        return "keyword"
    return "properties" if "fir." in source and " <{" in source and _PROPERTIES.search(source) else "attr-dict"
