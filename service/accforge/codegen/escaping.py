"""Escape names and strings from the input, so that they cannot inject C++ code."""

import re
from urllib.parse import quote

_UNESCAPED_BYTES = frozenset(range(0x20, 0x7F)) - frozenset(b'"\\?')
MAX_NAME_LENGTH = 200
# The `#line` file name of code that has no source location.
GENERATED_FILE = "<generated>"


def to_identifier(name: str) -> str:
    """Letters, digits and underscores only. Distinct names may collide, and a digit may come first."""
    return re.sub(r"[^A-Za-z0-9_]", "_", name[:MAX_NAME_LENGTH])


def to_string_literal(text: str | bytes) -> str:
    data = text.encode(errors="surrogateescape") if isinstance(text, str) else text
    escaped = (chr(byte) if byte in _UNESCAPED_BYTES else "\\n" if byte == 10 else f"\\{byte:03o}" for byte in data)
    return f'"{"".join(escaped)}"'


def to_file_literal(name: str) -> str:
    """A name for `#line`. It reaches PTX, which takes only ASCII, so the rest is percent-encoded."""
    return f'"{quote(name[-MAX_NAME_LENGTH:], safe="/ <>:+,=@()[]", errors="replace")}"'
