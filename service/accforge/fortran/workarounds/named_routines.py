"""flang 22 drops a `routine(name)` directive about an external procedure, so its op is added to the IR.

Without it a caller would assume that the procedure is `seq`, and would ignore the `bind` clause.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from accforge.fortran.errors import FrontEndError
from accforge.fortran.statements import Statement

_DIRECTIVE = re.compile(r"routine\(([\w$]+)\)(.*)")
_CLAUSE = re.compile(r"(gang|worker|vector|seq|nohost|bind|device_type|dtype)(?:\(([^)]*)\))?")
_LEVELS = ("gang", "worker", "vector", "seq")
_ALL_DEVICES = "none"


@dataclass(frozen=True)
class _Routine:
    level: str
    # The argument of each `bind` clause, by device type.
    bind_targets: dict[str, str]


def restore_named_routines(hlfir: bytes, statements: Sequence[Statement]) -> bytes:
    routines: dict[str, _Routine] = {}
    for statement in statements:
        if directive := _DIRECTIVE.fullmatch(statement.acc_directive or ""):
            name, routine = directive[1], _parse_clauses(directive[2])
            targets = routines.setdefault(name, routine).bind_targets
            for device_type, target in routine.bind_targets.items():
                if (earlier := targets.setdefault(device_type, target).strip("\"'")) != target.strip("\"'"):
                    message = f"the routine '{name}' is bound to both '{earlier}' and '{target.strip('"\'')}'"
                    raise FrontEndError(message, statement.location)
    if not routines:
        return hlfir
    text = hlfir.decode()
    for name, routine in routines.items():
        text = _add_routine_op(text, f"_QP{name}", routine)
    return text.encode()


def _parse_clauses(clauses: str) -> _Routine:
    """The level is the GPU's: that of `device_type(nvidia)`, else of `device_type(*)`, else that for all devices."""
    levels: dict[str, str] = {}
    targets: dict[str, str] = {}
    device_types, named_types = [_ALL_DEVICES], set[str]()
    for keyword, argument in _CLAUSE.findall(clauses):
        if keyword in ("device_type", "dtype"):
            device_types = argument.replace("*", "star").split(",")
            named_types.update(device_types)
        elif keyword == "bind":
            targets |= dict.fromkeys(device_types, argument)
        elif keyword in _LEVELS:
            dimension = re.search(r":(\d+)", argument)
            levels |= dict.fromkeys(device_types, f"gang(dim: {dimension[1]} : i64)" if dimension else keyword)
    gpu_type = "nvidia" if "nvidia" in named_types else "star"
    return _Routine(levels.get(gpu_type, levels.get(_ALL_DEVICES, "seq")), targets)


def _add_routine_op(hlfir: str, symbol: str, routine: _Routine) -> str:
    bind = _format_bind_clause(hlfir, routine.bind_targets)
    if existing := re.search(rf"^  acc\.routine @\S+ func\(@{re.escape(symbol)}\)( bind)?", hlfir, re.MULTILINE):
        return hlfir if existing[1] else hlfir[: existing.end()] + bind + hlfir[existing.end() :]
    function = re.search(rf"^  func\.func (?:private )?@{re.escape(symbol)}\(", hlfir, re.MULTILINE)
    if function is None:
        return hlfir
    op = f"  acc.routine @{symbol}.routine func(@{symbol}){bind} {routine.level}\n"
    return hlfir[: function.start()] + op + hlfir[function.start() :]


def _format_bind_clause(hlfir: str, targets: dict[str, str]) -> str:
    items = [
        _format_bind_target(hlfir, target)
        + ("" if device_type == _ALL_DEVICES else f" [#acc.device_type<{device_type}>]")
        for device_type, target in targets.items()
    ]
    return f" bind({', '.join(items)})" if items else ""


def _format_bind_target(hlfir: str, target: str) -> str:
    """A name becomes the symbol of its procedure. If the file has none, it becomes a string for the link."""
    for scope in ("", r"M[a-z0-9_$]+"):
        if function := re.search(
            rf"^  func\.func (?:private )?(@_Q{scope}P{re.escape(target)})\(", hlfir, re.MULTILINE
        ):
            return function[1]
    return '"' + target.strip("\"'") + '"'
