"""flang does not treat a lone CR as a line end, so a comment or a directive before one hides the following lines."""

import re
from collections.abc import Mapping

from accforge.fortran.errors import FrontEndError


def check_line_ends(sources: Mapping[str, bytes]) -> None:
    """`sources` holds a file and its includes, by name. A file without OpenACC is left to flang."""
    if not any(b"$acc" in source.lower() for source in sources.values()):
        return
    for name, source in sources.items():
        if match := re.search(rb"\r[^\r\n]", source):
            line = source.count(b"\n", 0, match.start()) + 1
            message = "this line ends in a lone CR, which flang does not take as a line end; use LF or CRLF"
            raise FrontEndError(message, f"{name}:{line}")
