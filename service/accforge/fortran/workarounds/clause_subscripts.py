"""flang 22 replaces each `x(j)%v` in a compute construct by the `x(j)%v` of its clause, even after `j` has changed.

It matches the two as expressions, so a subscript that the construct may modify is put in parentheses in the clause.
No other subscript is: the construct then maps `x` implicitly, and `x` need not be present.
"""

import re

from accforge.fortran.edits import SourceEditor
from accforge.fortran.modified_variables import ModificationAnalysis
from accforge.fortran.statements import find_clause_arguments, split_list
from accforge.fortran.symbols import SymbolDumper, find_scopes

_DATA_CLAUSES = ("copy", "copyin", "copyout", "create", "present")
_NAME = re.compile(r"(?<![\w$%])[a-z][\w$]*")


def separate_changing_subscripts(editor: SourceEditor, dump_symbols: SymbolDumper) -> None:
    regions = [region for region in editor.constructs.regions if ")%" in editor.statements[region.start].code]
    scopes = find_scopes(editor.statements, [region.start for region in regions], dump_symbols)
    if not scopes:
        return
    analysis = ModificationAnalysis(editor.statements, scopes[regions[0].start].root)
    for region in regions:
        code = separated = editor.statements[region.start].acc_directive or ""
        scope = scopes[region.start]
        modifications = analysis.find_modifications(editor.statements[region.start : region.stop], scope)
        changed_names = {
            name
            for name in _NAME.findall(code)
            if (symbol := scope.resolve_name(name)) and modifications.may_modify(symbol)
        }
        for _, span in reversed(find_clause_arguments(code, *_DATA_CLAUSES)):
            variables = ",".join(_parenthesize_subscripts(item, changed_names) for item in split_list(code[span]))
            separated = separated[: span.start] + variables + separated[span.stop :]
        if separated != code:
            editor.replace(region.start, f"!$acc {separated}")


def _parenthesize_subscripts(variable: str, changed_names: set[str]) -> str:
    parts = split_list(variable, "%")
    for index, part in enumerate(parts[:-1]):
        name, _, subscripts = part.removesuffix(")").partition("(")
        if changed_names & set(_NAME.findall(subscripts)):
            items = (item if len(split_list(item, ":")) > 1 else f"({item})" for item in split_list(subscripts))
            parts[index] = f"{name}({','.join(items)})"
    return "%".join(parts)
