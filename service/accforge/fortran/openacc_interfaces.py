"""The Fortran interfaces of the OpenACC runtime library (OpenACC 3.3, chapter 3), as text for either source form.

Each routine is bound to the C++ function of its name with the prefix `accforge_`, in native/library.
"""

import re
import textwrap
from collections.abc import Iterator

OPENACC_VERSION = 202211

_CONSTANTS = {
    "integer": {
        "openacc_version": OPENACC_VERSION,
        **{"acc_device_kind": 4, "acc_handle_kind": 4, "acc_device_property_kind": 4, "acc_device_property": 4},
    },
    "integer(acc_device_kind)": {
        f"acc_device_{name}": value
        for value, name in enumerate(("none", "default", "host", "not_host", "nvidia", "current"))
    },
    "integer(acc_handle_kind)": {"acc_async_noval": -1, "acc_async_sync": -2, "acc_async_default": -3},
    "integer(acc_device_property_kind)": {
        f"acc_property_{name}": value
        for value, name in enumerate(("memory", "free_memory", "shared_memory_support", "name", "vendor", "driver"), 1)
    },
}

_INT, _SIZE, _LOGICAL, _ADDRESS = "integer(4)", "integer(8)", "logical(4)", "type(c_ptr)"
# The specification's argument names, each with its declaration and its `ignore_tkr` letters. An assumed-rank
# argument is passed as a descriptor, which has its actual size. `type(*)` would reject types with bound procedures.
_ARGUMENTS = (
    (r"data_arg\w*|data_host\w*|ptr_addr", "integer(4) :: {}(..)", "tk"),
    (r"data_dev\w*", f"{_ADDRESS}, value :: {{}}", ""),
    (r"dev_type|property", "integer(4), value :: {}", ""),
    (r"wait_arg\*", "integer(4), intent(in) :: {}(*)", ""),
    (r"string", "character(*), intent(out) :: {}", ""),
    (r"bytes|count|dev_num\w*|async_arg\w*|wait_arg", "integer(4), intent(in) :: {}(..)", "k"),
)

_DATA_ROUTINES = (
    *("copyin", "create", "copyout", "copyout_finalize", "delete", "delete_finalize"),
    *("update_device", "update_self"),
)
# These have a second form, named with `_async`, that takes a queue as well.
_ASYNC_ROUTINES = {
    "memcpy_to_device": "data_dev_dest data_host_src bytes",
    "memcpy_from_device": "data_host_dest data_dev_src bytes",
    "memcpy_device": "data_dev_dest data_dev_src bytes",
    **dict.fromkeys(("attach", "detach", "detach_finalize"), "ptr_addr"),
    "wait": "wait_arg",
    "wait_all": "",
}
_D2D_ARGUMENTS = "data_arg_dest data_arg_src bytes dev_num_dest dev_num_src"
# A `?` marks an optional argument, and a `*` an array.
_SUBROUTINES = {
    "set_device_type": "dev_type",
    "set_device_num": "dev_num dev_type",
    "get_property_string": "dev_num dev_type property string",
    **dict.fromkeys(("init", "shutdown"), "dev_type"),
    **dict.fromkeys(("init_device", "shutdown_device"), "dev_num dev_type"),
    "wait_device": "wait_arg dev_num",
    "wait_device_async": "wait_arg async_arg dev_num",
    "wait_all_device": "dev_num",
    "wait_all_device_async": "async_arg dev_num",
    "set_default_async": "async_arg",
    "free": "data_dev",
    "map_data": "data_arg data_dev bytes",
    "unmap_data": "data_arg",
    "memcpy_d2d": _D2D_ARGUMENTS,
    "memcpy_d2d_async": f"{_D2D_ARGUMENTS} async_arg_src",
    **_ASYNC_ROUTINES,
    **{f"{name}_async": f"{arguments} async_arg" for name, arguments in _ASYNC_ROUTINES.items()},
    **dict.fromkeys(_DATA_ROUTINES, "data_arg bytes?"),
    **{f"{name}_async": "data_arg async_arg" for name in _DATA_ROUTINES},
    **{f"{name}_async_bytes": "data_arg bytes async_arg" for name in _DATA_ROUTINES},
}
_FUNCTIONS = {
    "get_num_devices": (_INT, "dev_type"),
    "get_device_type": (_INT, ""),
    "get_device_num": (_INT, "dev_type"),
    "get_property": (_SIZE, "dev_num dev_type property"),
    "async_test": (_LOGICAL, "wait_arg"),
    "async_test_device": (_LOGICAL, "wait_arg dev_num"),
    "async_test_all": (_LOGICAL, ""),
    "async_test_all_device": (_LOGICAL, "dev_num"),
    "wait_any": (_INT, "count wait_arg*"),
    "wait_any_device": (_INT, "count wait_arg* dev_num"),
    "get_default_async": (_INT, ""),
    "on_device": (_LOGICAL, "dev_type"),
    "malloc": (_ADDRESS, "bytes"),
    "deviceptr": (_ADDRESS, "data_arg"),
    "hostptr": (_ADDRESS, "data_dev"),
    "is_present": (_LOGICAL, "data_arg bytes?"),
}
_GENERICS = {
    **{f"{name}_async": (f"{name}_async", f"{name}_async_bytes") for name in _DATA_ROUTINES},
    # The names of earlier versions.
    **{f"{old}{name}": (name,) for name in ("copyin", "create") for old in ("p", "present_or_")},
    **{f"async_{name}": (name,) for name in ("wait", "wait_all")},
}


def generate_header() -> str:
    """Return the text of openacc_lib.h."""
    return "".join(map(_format_statement, _generate_statements()))


def _generate_statements() -> Iterator[str]:
    yield "! The OpenACC 3.3 runtime library of accforge, for flang."
    for type_, values in _CONSTANTS.items():
        for name, value in values.items():
            yield f"{type_}, parameter :: {name} = {value}"
    yield "interface"
    for name, arguments in _SUBROUTINES.items():
        yield from _generate_interface(name, arguments, None)
    for name, (result, arguments) in _FUNCTIONS.items():
        yield from _generate_interface(name, arguments, result)
    yield "end interface"
    for name, specifics in _GENERICS.items():
        yield f"interface acc_{name}"
        yield from (f"procedure acc_{specific}" for specific in specifics)
        yield "end interface"


def _generate_interface(name: str, arguments: str, result: str | None) -> Iterator[str]:
    keyword = "function" if result else "subroutine"
    names = re.findall(r"\w+", arguments)
    purity = "pure " if name == "on_device" else ""
    yield f"{purity}{keyword} acc_{name}({', '.join(names)}) bind(c, name='accforge_acc_{name}')"
    if result == _ADDRESS or "data_dev" in arguments:
        yield "use, intrinsic :: iso_c_binding, only: c_ptr"
    if result:
        yield f"{result} :: acc_{name}"
    for argument, annotated_name in zip(names, arguments.split(), strict=True):
        declaration, ignored_checks = next(
            rest for pattern, *rest in _ARGUMENTS if re.fullmatch(rf"({pattern})\??", annotated_name)
        )
        yield declaration.format(argument)
        if annotated_name.endswith("?"):
            yield f"optional :: {argument}"
        if ignored_checks:
            yield f"!dir$ ignore_tkr({ignored_checks}) {argument}"
    yield f"end {keyword}"


def _format_statement(statement: str) -> str:
    """Wrap to columns 7 to 72. The continuation mark `&` is in column 73 for free form, and in 6 for fixed form."""
    if statement.startswith("!"):
        return f"{statement}\n"
    *lines, last = textwrap.wrap(statement, 65)
    return "      " + "".join(f"{line:66}&\n     &" for line in lines) + f"{last}\n"
