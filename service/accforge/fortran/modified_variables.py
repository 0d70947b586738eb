"""Which variables a sequence of statements may modify, through its calls and through aliases too.

A procedure of this file is analyzed. For any other, its interface decides.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from accforge.fortran.statements import (
    Statement,
    find_closing_parenthesis,
    get_action,
    is_assignment,
    split_list,
    strip_arguments,
)
from accforge.fortran.symbols import Scope, Symbol

_DO_VARIABLE = re.compile(r"do\d*,?([a-z][\w$]*)=")
_INDEX_HEADER = re.compile(r"(?:forall|concurrent)\(")
_VARIABLE = re.compile(r"[a-z][\w$]*(?:\(\)|%[\w$]+)*")
_DESIGNATOR_START = re.compile(r"(?<![\w$%])[a-z][\w$]*")
_COMPONENT = re.compile(r"%[\w$]+")
_SPECIFICS = re.compile(r"Generic .* procs: ([\w$,]+)")
_BINDING = re.compile(r"ProcBinding => ([\w$]+)")
_PASSED_DUMMY = re.compile(r" passName: ?([\w$]+)")
_KEYWORD = re.compile(r"([\w$]+)=(?!=)")
_INTERFACE = re.compile(r"(end|)(?:abstract)?interface")
_PROCEDURE_START = re.compile(
    r"(?:(?:non_)?recursive|(?:im)?pure|elemental|module|integer|real|doubleprecision|complex|logical|character|type"
    r"|class|[()*\d])*(?:subroutine|function(?=[\w$]+\()|moduleprocedure)([a-z][\w$]*)(?:\(\)|result|bind)*"
)
_PROCEDURE_END = re.compile(r"end(?:(?:subroutine|function|procedure)[\w$]*)?")
_DUMMY_LIST = re.compile(r"(?<= )\(")


@dataclass
class Modifications:
    symbols: set[Symbol] = field(default_factory=set)
    # Whether an impure procedure without a body in this file is called.
    has_opaque_call: bool = False

    def may_modify(self, variable: Symbol) -> bool:
        if "PARAMETER" in variable.attributes or not variable.details.startswith("ObjectEntity"):
            return False
        is_global = variable.owner.kind == "Module" or "InCommonBlock" in variable.attributes
        if self.has_opaque_call and (is_global or variable.attributes & {"POINTER", "TARGET"}):
            return True
        return any(symbol is variable or _may_alias(variable, symbol) for symbol in self.symbols)


def _may_alias(variable: Symbol, modified: Symbol) -> bool:
    """`variable` is part of a subscript, so only an integer can change its value."""
    if "INTEGER" not in modified.details:
        return False
    pair = (variable, modified)
    if all(symbol.name in symbol.owner.equivalenced_names for symbol in pair):
        return variable.owner is modified.owner
    if all("InCommonBlock" in symbol.attributes for symbol in pair):
        return variable.owner is not modified.owner
    if not all(symbol.attributes & {"POINTER", "TARGET"} for symbol in pair):
        return False
    # An array pointer cannot point to a scalar.
    return any(
        "POINTER" in pointer.attributes and (" shape:" not in pointer.details or " shape:" in target.details)
        for pointer, target in (pair, pair[::-1])
    )


class ModificationAnalysis:
    def __init__(self, statements: Sequence[Statement], root: Scope) -> None:
        self._bodies = _find_procedure_bodies(statements)
        self._results: dict[Scope, Modifications] = {}
        self._components = defaultdict[str, list[Symbol]](list)
        for scope in root.iter_scopes():
            for symbol in scope.symbols.values() if scope.kind == "DerivedType" else ():
                self._components[symbol.name].append(symbol)

    def find_modifications(self, statements: Sequence[Statement], scope: Scope) -> Modifications:
        result, variables = Modifications(), set[str]()
        # In reverse, so that the modifications of an associate name are known at its ASSOCIATE statement.
        for statement in reversed(statements):
            if not statement.is_directive:
                code = statement.code.removeprefix(statement.construct_name)
                variables |= set(_find_defined_variables(code, variables))
                for name, arguments in _find_references(code):
                    variables |= set(self._analyze_reference(name, arguments, scope, result))
        for variable in variables:
            base, *components = strip_arguments(variable).replace("()", "").split("%")
            result.symbols.update(filter(None, [scope.resolve_name(base)]))
            for name in components:
                result.symbols.update(each for each in self._components[name] if "POINTER" in each.attributes)
        return result

    def _analyze_reference(self, name: str, arguments: list[str], scope: Scope, result: Modifications) -> Iterator[str]:
        """Yields the actual arguments that may be modified, and adds the callee's other effects to `result`."""
        parent, _, member = name.rpartition("%")
        for symbol in self._components[member] if parent else filter(None, [scope.resolve_name(name)]):
            for specific in _resolve_generic(symbol):
                binding = _BINDING.match(specific.details)
                procedure = (
                    binding and specific.owner.parent and specific.owner.parent.resolve_name(binding[1])
                ) or specific
                if not procedure.details.startswith(("Subprogram", "Proc", "Generic")):
                    continue
                if "Function" in procedure.attributes and procedure.attributes & {"INTRINSIC", "PURE"}:
                    continue
                dummies = self._analyze_callee(procedure, result)
                if parent and "NOPASS" not in specific.attributes:
                    passed_name = _PASSED_DUMMY.search(specific.details)
                    passed = passed_name[1] if passed_name else next(iter(dummies), "object")
                    if dummies.pop(passed, True):
                        yield parent
                yield from _select_modified_arguments(arguments, dummies)

    def _analyze_callee(self, procedure: Symbol, result: Modifications) -> dict[str, bool]:
        """For each dummy argument in order, whether the callee may modify its actual argument. Empty if unknown."""
        scopes = (it for it in procedure.owner.children if (it.kind, it.name) == ("Subprogram", procedure.name))
        scope, effects = next(scopes, None), None
        if scope and procedure.name in self._bodies and _is_defined_in_file(procedure):
            if scope not in self._results:
                # A recursive call sees this upper bound.
                self._results[scope] = Modifications(set(scope.symbols.values()))
                self._results[scope] = self.find_modifications(self._bodies[procedure.name], scope)
            effects = self._results[scope]
            result.symbols |= {symbol for symbol in effects.symbols if _is_visible_to_caller(symbol, scope)}
            result.has_opaque_call |= effects.has_opaque_call
        elif not procedure.attributes & {"INTRINSIC", "PURE"}:
            result.has_opaque_call = True
        if scope is None or not (dummy_list := _DUMMY_LIST.search(procedure.details)):
            return {}
        items = procedure.details[dummy_list.end() : find_closing_parenthesis(procedure.details, dummy_list.start())]
        dummies = {name: scope.symbols.get(name) for name in (item.split(" ")[-1] for item in split_list(items))}
        return {
            name: dummy is not None
            and not dummy.attributes & {"INTENT(IN)", "VALUE"}
            and (effects is None or effects.may_modify(dummy))
            for name, dummy in dummies.items()
        }


def _resolve_generic(symbol: Symbol) -> list[Symbol]:
    """The specific procedures or bindings of a generic name, or `symbol` itself."""
    if not (specifics := _SPECIFICS.match(symbol.details)):
        return [symbol]
    return [symbol.owner.resolve_name(name) or symbol for name in specifics[1].split(",")]


def _select_modified_arguments(arguments: list[str], is_modified_by_dummy: dict[str, bool]) -> Iterator[str]:
    for position, argument in enumerate(arguments):
        if keyword := _KEYWORD.match(argument):
            is_modified, value = is_modified_by_dummy.get(keyword[1], True), argument[keyword.end() :]
        else:
            is_modified, value = all([*is_modified_by_dummy.values()][position : position + 1]), argument
        if is_modified and _VARIABLE.fullmatch(strip_arguments(value)):
            yield value


def _is_defined_in_file(procedure: Symbol) -> bool:
    module = procedure.owner.root.symbols.get(procedure.owner.name)
    return "isInterface" not in procedure.details and not (module and "ModFile" in module.attributes)


def _is_visible_to_caller(symbol: Symbol, callee: Scope) -> bool:
    return symbol.owner is not callee or bool(symbol.attributes & {"POINTER", "InCommonBlock"})


def _find_defined_variables(code: str, later_variables: set[str]) -> Iterator[str]:
    """The variables that the statement `code` itself defines. `later_variables` are those of later statements."""
    action = get_action(code)
    if header := _INDEX_HEADER.search(code):
        indices = code[header.end() : find_closing_parenthesis(code, header.end() - 1)]
        yield from (index[1] for item in split_list(indices) if (index := _KEYWORD.match(item)))
    if is_assignment(action):
        yield strip_arguments(action).partition("=")[0]
    elif loop := _DO_VARIABLE.match(action):
        yield loop[1]
    elif action.startswith("associate("):
        bases = {re.split(r"[(%]", variable)[0] for variable in later_variables}
        associations = (item.partition("=>") for item in split_list(action.removeprefix("associate(")[:-1]))
        yield from (selector for name, _, selector in associations if name in bases)


def _find_references(code: str) -> Iterator[tuple[str, list[str]]]:
    """Each `name(arguments)`, array elements included. `name` is the whole designator, such as `a(i)%b`."""
    action = get_action(code)
    if action.startswith("call") and not is_assignment(action):
        code = f"{code.removesuffix(action)} {action.removeprefix('call')}()"
    for base in _DESIGNATOR_START.finditer(code):
        part: re.Match[str] | None = base
        while part:
            end = part.end()
            if code.startswith("(", end):
                closing = find_closing_parenthesis(code, end)
                yield code[base.start() : end], split_list(code[end + 1 : closing])
                end = closing + 1
            part = _COMPONENT.match(code, end)


def _find_procedure_bodies(statements: Sequence[Statement]) -> dict[str, list[Statement]]:
    """The statements of each procedure, without its internal procedures. Procedures of one name share an entry."""
    bodies, open_names, interface_depth = dict[str, list[Statement]](), list[str](), 0
    # `real functions(n)` is a declaration unless a procedure can start there.
    previous = "end"
    for statement in (each for each in statements if not each.is_directive):
        code = "" if is_assignment(statement.code) else strip_arguments(statement.code)
        can_start, previous = previous.startswith(("end", "contains")), code
        if interface := _INTERFACE.match(code):
            interface_depth += -1 if interface[1] else 1
        elif interface_depth:
            continue
        elif can_start and (start := _PROCEDURE_START.fullmatch(code)):
            open_names.append(start[1])
            bodies.setdefault(start[1], [])
        elif _PROCEDURE_END.fullmatch(code):
            del open_names[-1:]
        elif open_names:
            bodies[open_names[-1]].append(statement)
    return bodies
