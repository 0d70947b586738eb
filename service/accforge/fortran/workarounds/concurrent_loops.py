"""flang 22 miscompiles `do concurrent` in a compute or loop construct, so the loop becomes a nest of DO loops.

flang ignores the mask, and lowers an index as the outer variable of the same name. It crashes on a typed index, on a
jump in the body and on an inner `loop` directive.

                                                         !$acc loop private(i, j) collapse(2)
    do concurrent (i = 1:n, j = 1:m, a(i, j) > 0)        do i = 1, n; do j = 1, m
      a(i, j) = 0                                  =>      if (a(i, j) > 0) then; a(i, j) = 0; end if
    end do                                               end do; end do

A loop without a directive gets the one that OpenACC 3.3, section 2.17.2, implies. A BLOCK declares a typed index.
flang itself refuses a loop with a locality spec.
"""

import re
from dataclasses import dataclass

from accforge.fortran.constructs import Loop, is_end_do
from accforge.fortran.edits import SourceEditor
from accforge.fortran.statements import find_clause_arguments, find_closing_parenthesis, split_list, strip_arguments

_HEADER_START = len("concurrent(")
_INDEX_RANGE = re.compile(r"[\w$]+=(?!=)")


@dataclass(frozen=True)
class _Header:
    type_spec: str
    # The lower bound, the upper bound and perhaps the step, by index name.
    ranges: dict[str, list[str]]
    mask: str | None


def expand_concurrent_loops(editor: SourceEditor) -> None:
    loops = editor.constructs.loops
    headers = {
        start: header
        for start, loop in loops.items()
        if loop.is_concurrent and editor.constructs.find_outermost_region(start) and (header := _parse_header(loop))
    }
    ends = {loops[start].end for start in headers}
    for loop in reversed([loop for loop in loops.values() if loop.end in ends]):
        do = f"{editor.statements[loop.start].construct_name} do".lstrip()
        if not is_end_do(editor.statements[loop.end]):
            # Code must follow the terminal statement, so each loop that shares it gets an END DO of its own.
            editor.replace(loop.start, f"{do} {loop.control}")
        elif loop.terminal_label:
            do += f" {loop.terminal_label}"
        if header := headers.get(loop.start):
            _expand_loop(editor, loop, header, do)
        else:
            editor.insert_after(loop.end, "end do")


def _parse_header(loop: Loop) -> _Header | None:
    """None for a header with a locality spec or a syntax error."""
    if find_closing_parenthesis(loop.control, _HEADER_START - 1) != len(loop.control) - 1:
        return None
    items, type_spec = split_list(loop.control[_HEADER_START:-1]), ""
    if "::" in strip_arguments(items[0]).partition("=")[0]:
        type_spec, _, items[0] = items[0].partition("::")
    mask = None if _INDEX_RANGE.match(items[-1]) else items.pop()
    if not items or not all(map(_INDEX_RANGE.match, items)):
        return None
    ranges = {name: split_list(bounds, ":") for name, _, bounds in (item.partition("=") for item in items)}
    return _Header(type_spec, ranges, mask)


def _expand_loop(editor: SourceEditor, loop: Loop, header: _Header, innermost_do: str) -> None:
    """The innermost loop takes over the construct name and the END DO."""
    *outer_controls, innermost_control = (f"{name}={','.join(bounds)}" for name, bounds in header.ranges.items())
    opening = [*(f"do {control}" for control in outer_controls), f"{innermost_do} {innermost_control}"]
    has_end_do = is_end_do(editor.statements[loop.end])
    if header.mask:
        opening.append(f"if ({header.mask}) then")
        (editor.insert_before if has_end_do else editor.insert_after)(loop.end, "end if")
    editor.insert_after(loop.end, *["end do"] * (len(header.ranges) - has_end_do))

    block = ["block", f"{header.type_spec} :: {','.join(header.ranges)}"] if header.type_spec else []
    if loop.directive is None:
        label_holder = ["continue"] if editor.statements[loop.start].label else []
        opening = [*label_holder, *block, _add_clauses("!$acc loop", "", list(header.ranges)), *opening]
    else:
        directive = editor.statements[loop.directive]
        editor.insert_before(loop.directive, *block)
        editor.replace(loop.directive, _add_clauses(directive.text, directive.code, list(header.ranges)))
    if block:
        editor.insert_after(_find_construct_end(editor, loop), "end block")
    editor.replace(loop.start, opening[0])
    editor.insert_after(loop.start, *opening[1:])


def _add_clauses(text: str, code: str, index_names: list[str]) -> str:
    """The clauses go first, so that they apply to every device type. An explicit `private` has no final value."""
    lists = find_clause_arguments(code, "firstprivate", "private")
    private = {name for clause_name, span in lists if clause_name == "private" for name in split_list(code[span])}
    clauses = ""
    if missing := [name for name in index_names if name not in private]:
        clauses += f" private({','.join(missing)})"
    if len(index_names) > 1 and not find_clause_arguments(code, "collapse", "tile"):
        clauses += f" collapse({len(index_names)})"
    return re.sub(r"(?i)l *o *o *p", lambda keyword: f"{keyword[0]}{clauses} ", text, count=1)


def _find_construct_end(editor: SourceEditor, loop: Loop) -> int:
    following = editor.statements[loop.end + 1 : loop.end + 2]
    has_end_directive = any(re.fullmatch(r"end\w*loop", statement.acc_directive or "") for statement in following)
    return loop.end + (has_end_directive and loop.directive is not None)
