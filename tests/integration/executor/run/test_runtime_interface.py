"""The pass and the C header must describe the same interface."""

import re

from accforge.device.build.toolchain import NATIVE_DIRECTORY
from accforge.passes.host.runtime.calls import DEFAULT_QUEUE, SYNC_QUEUE, MapFlags, get_runtime_signature

HEADER = re.sub(r"/\*.*?\*/", "", (NATIVE_DIRECTORY / "include" / "accforge_runtime.h").read_text(), flags=re.DOTALL)


def classify_declaration(declaration):
    if "char *" in declaration:
        return "where" if declaration.endswith("where") else "text"
    return "address" if "*" in declaration else declaration.split()[0]


def test_constants_match_header():
    constants = {name: int(number) for name, number in re.findall(r"ACCFORGE_(\w+) = (-?\d+)", HEADER)}
    assert constants == {"ASYNC_DEFAULT": DEFAULT_QUEUE, "SYNC": SYNC_QUEUE} | {
        flag.name: flag.value for flag in MapFlags
    }


def test_signatures_match_header():
    declared = re.findall(r"(\w+ \*?)(accforge_\w+)\((.*?)\);", HEADER, re.DOTALL)
    functions = [declaration for declaration in declared if get_runtime_signature(declaration[1])]
    assert len(functions) > 25
    for result, name, parameters in functions:
        arguments = [classify_declaration(parameter) for parameter in parameters.split(",") if parameter != "void"]
        assert get_runtime_signature(name) == (
            arguments,
            [] if result == "void " else [classify_declaration(result)],
        ), name
