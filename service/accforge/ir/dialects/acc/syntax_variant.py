"""Detect which of upstream's two syntax variants of `acc` a source text uses."""

import re

from accforge.ir.asm.options import Syntax

# The capture group preserves the names of the two ops whose generic form identifies the syntax variant.
_STRING_OR_COMMENT = re.compile(r'"(acc\.bounds|acc\.kernel_environment)"|"(?:[^"\\\n]|\\.)*"|//[^\n]*')
_KEYWORD = re.compile(
    r"""
    \) \s+ (?: name | implicit | structured | dataClause | strideInBytes ) \s* \(
    | \) \s+ (?: finalize | ifPresent | synthetic ) \b
    | \} \s* (?: independent | seq | auto_ | unstructured | selfAttr | ifPresent | defaultAttr
               | inclusiveUpperbound | collapse ) \b (?![.:])
    | \} \s* <\{ \s* (?: origin | kernel_func_name | kernel_module_name ) \b
    | \) \s+ <\{ \s* modifiers \s* = [^{}]* \}> (?! \s* : )
    | "acc\.bounds" [^{}]* \{ [^{}:]* operandSegmentSizes [^:]* : (?: [\s\d]+ , ){5}
    | "acc\.kernel_environment" [^{}]* \{ [^{}:]* operandSegmentSizes [^:]* : (?: [\s\d]+ , ){3}
    """,
    re.VERBOSE,
)
# No bracket precedes these, so they are searched for as substrings, which is much faster than a regex.
_KEYWORD_TEXTS = (" par_dim(", " par_dims(", " device_type(#", " device_types([", "async dataClause(", "async name(")


def _has_keyword_syntax(text: str) -> bool:
    return any(keyword in text for keyword in _KEYWORD_TEXTS) or _KEYWORD.search(text) is not None


def detect_syntax(source: str) -> Syntax:
    """Return `keyword` if any op in `source` uses that variant, else `attr-dict`. Comments and strings are ignored."""
    if "acc." in source and _has_keyword_syntax(_STRING_OR_COMMENT.sub(r'"\1"', source)):
        return "keyword"
    return "attr-dict"
