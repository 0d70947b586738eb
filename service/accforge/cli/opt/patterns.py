"""Regular expressions as LLVM's tools take them."""

import re

_CLASSES = {
    "[:alnum:]": "0-9A-Za-z",
    "[:alpha:]": "A-Za-z",
    "[:blank:]": r" \t",
    "[:digit:]": "0-9",
    "[:lower:]": "a-z",
    "[:punct:]": r"!-/:-@\[-`{-~",
    "[:space:]": r"\s",
    "[:upper:]": "A-Z",
    "[:xdigit:]": "0-9A-Fa-f",
}


def compile_posix_regex(text: str) -> re.Pattern[str]:
    """Python's syntax, with POSIX's character classes. Raises `re.error`."""
    return re.compile(re.sub(r"\[:\w+:\]", lambda match: _CLASSES.get(match[0], match[0]), text))
