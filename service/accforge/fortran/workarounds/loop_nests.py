"""flang 22 assumes that the loops of a `collapse` or `tile` clause form a tight, rectangular nest.

It takes a compiler directive between two of the loops for the whole body, so such a directive is removed. It ignores
the statements behind an inner loop, and for `tile` it evaluates the inner bounds only once, so the clause is limited to
the loops that do form such a nest.
"""

import re
from itertools import pairwise

from accforge.fortran.constructs import Loop, is_end_do
from accforge.fortran.edits import SourceEditor
from accforge.fortran.statements import Statement, find_clause_arguments, split_list

_NAME = re.compile(r"(?<![\w$%])[a-z][\w$]*")


def repair_loop_nests(editor: SourceEditor) -> None:
    for loop in editor.constructs.loops.values():
        if loop.directive is not None and not loop.is_concurrent:
            _limit_clauses(editor, loop.directive, loop)


def _limit_clauses(editor: SourceEditor, directive_index: int, outermost: Loop) -> None:
    code = editor.statements[directive_index].acc_directive or ""
    if not (clauses := find_clause_arguments(code, "collapse", "tile")):
        return
    nest, reason = _find_tight_nest(editor, outermost)
    depth, max_count = len(nest), 1
    for name, span in reversed(clauses):
        argument = code[span]
        count, limited_argument = _limit_argument(name, argument, depth)
        max_count = max(max_count, count or depth)
        if reason and (count is None or count > depth):
            code = code[: span.start] + limited_argument + code[span.stop :]
            editor.replace(directive_index, f"!$acc {code}")
            if count and not argument.startswith("force:"):
                editor.warn(directive_index, f"{name}({argument}) applies to {depth} of {count} loops: {reason}")
    for outer, inner in pairwise(nest[:max_count]):
        for index in range(outer.start + 1, inner.start):
            editor.remove(index)


def _limit_argument(clause_name: str, argument: str, depth: int) -> tuple[int | None, str]:
    """The number of loops that the clause names, and its argument for `depth` loops."""
    if clause_name == "tile":
        sizes = split_list(argument)  # The first size belongs to the innermost loop.
        return len(sizes), ",".join(sizes[-depth:])
    count = argument.removeprefix("force:")
    # Only flang can evaluate a constant expression.
    return (int(count), str(depth)) if count.isdecimal() else (None, f"min({count},{depth})")


def _find_tight_nest(editor: SourceEditor, outermost: Loop) -> tuple[list[Loop], str | None]:
    """The tightly nested loops, and why the next loop is not one of them. No reason means that flang reports it."""
    nest, statements = [outermost], editor.statements
    while True:
        outer = nest[-1]
        inner_start = next((i for i in range(outer.start + 1, outer.end) if i in editor.constructs.loops), None)
        if inner_start is None:
            return nest, None
        inner = editor.constructs.loops[inner_start]
        line = statements[inner.start].line
        if inner.directive is not None:
            return nest, f"the loop on line {line} is a loop construct of its own"
        trailing = (
            statement for statement in statements[inner.end + 1 : outer.end + 1] if not _is_loop_terminator(statement)
        )
        between = [*statements[outer.start + 1 : inner.start], *trailing]
        if intervening := next((statement for statement in between if not _is_compiler_directive(statement)), None):
            return nest, f"the statement on line {intervening.line} is outside the inner loop"
        if inner.is_concurrent or "=" not in inner.control or inner.control.startswith("while("):
            return nest, f"the loop on line {line} is not a counted DO loop"
        if {loop.control.partition("=")[0] for loop in nest} & set(_NAME.findall(inner.control.partition("=")[2])):
            return nest, f"the bounds of the loop on line {line} depend on an outer loop"
        if not any(statement.has_effect for statement in statements[inner.start : inner.end + 1]):
            return nest, f"the loop on line {line} is empty"  # acc-check-loop-nests would report a dropped body.
        nest.append(inner)


def _is_loop_terminator(statement: Statement) -> bool:
    return is_end_do(statement) or statement.code == "continue"


def _is_compiler_directive(statement: Statement) -> bool:
    """Such as `!dir$ ivdep`. Those that precede a loop are optimization hints."""
    return statement.is_directive and not statement.text.startswith("!$")
