"""The C++ helpers in `prelude/*.h`. A module includes only those that it uses, to cut compile time.

A helper is the paragraph that starts with `// af_name:` and runs to the next such line.
"""

import re
from functools import cache
from importlib.resources import files

_HELPER_NAME = re.compile(r"\baf_\w+")
_HELPER_HEADING = re.compile(r"^(?=// af_\w+:)", re.MULTILINE)
_PRELUDE_DIRECTORY = files("accforge.codegen") / "prelude"


@cache
def _load_helpers() -> dict[str, str]:
    headers = sorted(
        (path for path in _PRELUDE_DIRECTORY.iterdir() if path.name.endswith(".h")), key=lambda path: path.name
    )
    sections = [text for header in headers for text in _HELPER_HEADING.split(header.read_text())[1:]]
    return {_HELPER_NAME.findall(text)[0]: text.strip() + "\n\n" for text in sections}


def build_prelude(code: str) -> str:
    """Return the basic definitions, then each helper that `code` uses, in dependency order."""
    helpers = _load_helpers()
    included: set[str] = set()
    definitions: list[str] = []

    def include_helpers(text: str) -> None:
        for name in _HELPER_NAME.findall(text):
            if name in helpers and name not in included:
                included.add(name)
                include_helpers(helpers[name])
                definitions.append(helpers[name])

    include_helpers(f"af_basics {code}")
    return "".join(definitions)
