"""The scopes and symbols of a file, from flang's dump of its symbol table."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field

from accforge.fortran.edits import SourceEditor
from accforge.fortran.statements import Statement

type SymbolDumper = Callable[[Sequence[Statement]], bytes]

_SCOPE = re.compile(r"( *)(\w+) scope: (?:([\w$]+) )?")
_SYMBOL = re.compile(r" *([a-z_][\w$]*)([, ].*?)?: (.*)")
_USE = re.compile(r"Use from ([\w$]+) in ([\w$]+)")
_ALIAS = re.compile(r"AssocEntity .* expr:\(?([a-z][\w$]*)")
_MARKER = "accforge_marker"


@dataclass(eq=False)
class Symbol:
    name: str
    attributes: frozenset[str]
    # Such as `ObjectEntity type: INTEGER(4)` or `Use from k in m`.
    details: str
    owner: Scope

    @property
    def use_source(self) -> tuple[str, str] | None:
        """For a use-associated symbol, its module and its name in that module."""
        return (use[2], use[1]) if (use := _USE.match(self.details)) else None


@dataclass(eq=False)
class Scope:
    kind: str
    name: str = ""
    parent: Scope | None = None
    symbols: dict[str, Symbol] = field(default_factory=dict)
    children: list[Scope] = field(default_factory=list)
    # The variables that an EQUIVALENCE statement names.
    equivalenced_names: set[str] = field(default_factory=set)

    @property
    def root(self) -> Scope:
        return self.parent.root if self.parent else self

    def iter_scopes(self) -> Iterator[Scope]:
        yield self
        for child in self.children:
            yield from child.iter_scopes()

    def resolve_name(self, name: str) -> Symbol | None:
        """Follows host, use and construct association."""
        symbol = self.symbols.get(name)
        if symbol is None or symbol.details.startswith("HostAssoc"):
            return self.parent.resolve_name(name) if self.parent else None
        if self.parent and (alias := _ALIAS.match(symbol.details)):
            return self.parent.resolve_name(alias[1])
        if source := symbol.use_source:
            modules = (scope for scope in self.root.iter_scopes() if (scope.kind, scope.name) == ("Module", source[0]))
            return next((module.resolve_name(source[1]) for module in modules), symbol)
        return symbol


def find_scopes(
    statements: Sequence[Statement], indices: Collection[int], dump_symbols: SymbolDumper
) -> dict[int, Scope]:
    """For each of `indices`, the scope of that BLOCK statement, or an empty scope at that directive."""
    if not indices:
        return {}
    editor = SourceEditor(statements)
    for index, statement in enumerate(statements):
        # Constructs break name resolution. The other directives stay, so that flang writes the same module files.
        if statement.acc_directive and not statement.acc_directive.startswith(("declare", "routine")):
            editor.remove(index)
    for index in indices:
        marker = f"use, intrinsic :: iso_fortran_env, only: {_MARKER}{index} => int8"
        editor.insert_after(index, *(("block", marker, "end block") if statements[index].is_directive else (marker,)))
    return {
        int(name.removeprefix(_MARKER)): scope
        for scope in _parse_dump(dump_symbols(editor.apply()).decode("latin-1")).iter_scopes()
        for name in scope.symbols
        if name.startswith(_MARKER)
    }


def _parse_dump(dump: str) -> Scope:
    """A scope lists its symbols before its children, and is indented by two blanks for each level."""
    stack = [Scope("Global")]
    for line in dump.split("\n")[1:]:
        if header := _SCOPE.match(line):
            del stack[len(header[1]) // 2 :]
            stack.append(Scope(header[2], header[3] or "", stack[-1]))
            stack[-2].children.append(stack[-1])
        elif line.lstrip().startswith("Equivalence Sets:"):
            stack[-1].equivalenced_names.update(re.findall(r"[(,]([a-z][\w$]*)", line))
        elif (entry := _SYMBOL.fullmatch(line)) and not entry[3].startswith("CommonBlockDetails"):
            attributes = frozenset(re.findall(r"INTENT\(\w+\)|\w+", entry[2] or ""))
            stack[-1].symbols[entry[1]] = Symbol(entry[1], attributes, entry[3], stack[-1])
    return stack[0]
