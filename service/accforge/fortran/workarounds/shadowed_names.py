"""In any OpenACC construct, `data` included, flang 22 resolves every name in the scope of the directive.

So a BLOCK's variable silently becomes the outer variable of its name, flang crashes on an associate name or a
`do concurrent` index that shadows one, and it gives a typed `forall` or implied-DO index the outer variable's type.
Such local names get a unique suffix, which is removed from flang's output.

    !$acc data copy(a)             !$acc data copy(a)
    block                          block
      integer :: k          =>       integer :: k_accforge_scope7
      k = 3                          k_accforge_scope7 = 3
    end block                      end block
"""

import re
from collections.abc import Collection, Sequence

from accforge.fortran.constructs import Constructs
from accforge.fortran.edits import SourceEditor
from accforge.fortran.statements import (
    Statement,
    find_closing_parenthesis,
    get_action,
    is_assignment,
    split_list,
    strip_arguments,
)
from accforge.fortran.symbols import Scope, SymbolDumper, find_scopes

_SUFFIX = "_accforge_scope"
_SUFFIX_IN_OUTPUT = re.compile(rf"{_SUFFIX}\d+".encode())
_DECLARATION_KEYWORD = (
    r"integer|real|doubleprecision|doublecomplex|complex|logical|character|byte|dimension"
    r"|pointer|allocatable|target|contiguous|save|volatile|asynchronous|enumerator|data"
)
_TYPED_IMPLIED_DO = re.compile(r", *integer *(?:\*\d+|\([^:]*\))? *:: *([\w$]+) *=", re.IGNORECASE)
_ASSOCIATING_KEYWORDS = ("associate(", "selecttype(", "selectrank(", "selectcase(")
_SCOPE_END = re.compile(r"end(?:block(?!data)|associate|select)[\w$]*")
_END_FORALL = re.compile(r"endforall[\w$]*")
_DATA_DIRECTIVE = re.compile(r"(end|)(?:host_)?data")
# Fixed form needs no blank between these and a name.
_KEYWORD_PREFIX = re.compile(
    rf"(?:{_DECLARATION_KEYWORD}|do\d*(?!while$|concurrent$)"
    r"|call|print|read|rewind|backspace|endfile|(?:error)?stop)(?=[a-z])"
)
_TOKEN = re.compile(
    r"""[a-z]?(?:'[^']*'?|"[^"]*"?)|\.[a-z]+\.|bind *\( *c *\)|\d+\.?\d*[ed][+-]?\d+"""
    r"|^(?:integer|real|complex|logical|character)\*\d+|% *[\w$]+|(?P<name>[a-z][\w$]*)|[()]",
    re.IGNORECASE,
)
_ARGUMENT_LIST = re.compile(r"[\w$] *$")
_INDEX_LIST = re.compile(r"(?:forall|concurrent|^parameter|^data) *$", re.IGNORECASE)
_KEYWORD_VALUE = re.compile(r" *=(?![=>])")


def rename_shadowing_names(editor: SourceEditor, dump_symbols: SymbolDumper) -> None:
    statements = list(editor.statements)
    in_construct = _find_indices_in_constructs(statements, editor.constructs)
    extents = [extent for extent in _find_scope_extents(statements) if extent.start in in_construct]
    block_starts = [extent.start for extent in extents if _get_unnamed_code(statements[extent.start]) == "block"]
    blocks = find_scopes(statements, block_starts, dump_symbols)
    for extent in extents:
        if extent.start in blocks:
            editor.insert_after(extent.start, *_rename_in_block(statements, extent, blocks[extent.start]))
        else:
            _rename_associate_names(statements, extent)
    for index in sorted(in_construct, reverse=True):
        statements[index] = _rename_implied_do_indices(statements[index], f"{_SUFFIX}{index}")
        _rename_forall_indices(statements, index)
    for loop in editor.constructs.loops.values():
        if loop.is_concurrent and loop.start in in_construct:
            _rename_concurrent_indices(statements, range(loop.start, loop.end + 1))
    for index, (original, renamed) in enumerate(zip(editor.statements, statements, strict=True)):
        if renamed != original:
            editor.replace(index, renamed.text)


def restore_names(flang_output: bytes) -> bytes:
    return _SUFFIX_IN_OUTPUT.sub(b"", flang_output)


def _find_indices_in_constructs(statements: Sequence[Statement], constructs: Constructs) -> set[int]:
    indices, data_depth = {index for region in constructs.regions for index in region}, 0
    for index, statement in enumerate(statements):
        if directive := _DATA_DIRECTIVE.match(statement.acc_directive or ""):
            data_depth += -1 if directive[1] else 1
        elif data_depth > 0:
            indices.add(index)
    return indices


def _get_unnamed_code(statement: Statement) -> str:
    return statement.code.removeprefix(statement.construct_name)


def _is_scope_start(statement: Statement) -> bool:
    code = _get_unnamed_code(statement)
    return code == "block" or (code.startswith(_ASSOCIATING_KEYWORDS) and not is_assignment(code))


def _find_scope_extents(statements: Sequence[Statement]) -> list[range]:
    """The BLOCK, ASSOCIATE and SELECT constructs, inner ones first."""
    scopes, starts = list[range](), list[int]()
    for index, statement in enumerate(statements):
        if _is_scope_start(statement):
            starts.append(index)
        elif starts and _SCOPE_END.fullmatch(statement.code):
            scopes.append(range(starts.pop(), index + 1))
    return scopes


def _rename_in_block(statements: list[Statement], extent: range, block: Scope) -> list[str]:
    """Returns the USE statements that import the renamed names of modules."""
    code, suffix = "\n".join(statements[index].code for index in extent), f"{_SUFFIX}{extent.start}"
    local_names = {
        name
        for name, symbol in block.symbols.items()
        if name in code and (symbol.use_source or symbol.details.startswith("ObjectEntity"))
    }
    names = _select_shadowing(statements, extent, local_names)
    for index in extent[1:] if names else ():
        statements[index] = _append_suffix(statements[index], names, suffix)
    return [
        f"use {source[0]}, only: {name}{suffix} => {source[1]}"
        for name in sorted(names)
        if (source := block.symbols[name].use_source)
    ]


def _rename_associate_names(statements: list[Statement], extent: range) -> None:
    opening, suffix = statements[extent.start], f"{_SUFFIX}{extent.start}"
    keyword, _, arguments = _get_unnamed_code(opening)[:-1].partition("(")
    associations = [item.partition("=>") for item in split_list(arguments) if "=>" in strip_arguments(item)]
    if names := _select_shadowing(statements, extent, {name for name, _, _ in associations}):
        # The selectors belong to the outer scope.
        items = (f"{name}{suffix * (name in names)}=>{selector}" for name, _, selector in associations)
        statements[extent.start] = opening.with_text(f"{opening.construct_name}{keyword}({','.join(items)})")
        for index in extent[1:]:
            statements[index] = _append_suffix(statements[index], names, suffix)


def _select_shadowing(statements: Sequence[Statement], scope: range, names: set[str]) -> set[str]:
    """Those of `names` that may also exist outside `scope`. A module may supply any name."""
    outside = [statement.code for statement in (*statements[: scope.start], *statements[scope.stop :])]
    if any(code.startswith(("use", "submodule(")) and "only:" not in code for code in outside):
        return names
    text = "\n".join([*outside, re.sub(r"[\w$]+=>|%[\w$]+", "", statements[scope.start].code)])
    return {name for name in names if re.search(rf"{re.escape(name)}(?![\w$])", text)}


def _rename_concurrent_indices(statements: list[Statement], loop: range) -> None:
    """For a `forall` or a `do concurrent`. flang fails if an index is typed, or if an inner construct uses it."""
    text = statements[loop.start].text
    opening = text.index("(")
    header = text[opening + 1 : find_closing_parenthesis(text, opening)]
    is_typed = "::" in strip_arguments(header)
    if not is_typed and not any(statements[index].acc_directive for index in loop):
        return
    names = re.findall(r"(?:^|[,:])([\w$]+)=(?!=)", strip_arguments(header).replace(" ", "").lower())
    for index in loop:
        statements[index] = _append_suffix(statements[index], names, f"{_SUFFIX}{loop.start}")
    if names and not is_typed:
        renamed = statements[loop.start]
        statements[loop.start] = renamed.with_text(renamed.text.replace("(", f"(integer(kind({names[0]}))::", 1))


def _rename_forall_indices(statements: list[Statement], start: int) -> None:
    """Does nothing unless `statements[start]` holds a `forall` with typed indices."""
    statement = statements[start]
    prefix, keyword, rest = statement.code.partition("forall(integer")
    if not keyword or strip_arguments(prefix) not in (statement.construct_name, "if()") or "::" not in rest:
        return
    end, depth = start, int(_is_forall_construct(statement))
    while depth and end + 1 < len(statements):
        end += 1
        depth += _is_forall_construct(statements[end]) - bool(_END_FORALL.fullmatch(statements[end].code))
    # The condition of an `if` belongs to the outer scope.
    statements[start] = statement.with_text(keyword + rest)
    _rename_concurrent_indices(statements, range(start, end + 1))
    statements[start] = statement.with_text(prefix + statements[start].text)


def _is_forall_construct(statement: Statement) -> bool:
    return strip_arguments(_get_unnamed_code(statement)) == "forall()"


def _rename_implied_do_indices(statement: Statement, suffix: str) -> Statement:
    text, open_parentheses = statement.text, list[int]()
    for token in _TOKEN.finditer(text) if _TYPED_IMPLIED_DO.search(text) else ():
        if token[0] == "(":
            open_parentheses.append(token.start())
        elif token[0] == ")" and open_parentheses:
            start = open_parentheses.pop()
            loop = text[start : token.end()]
            control = next(filter(None, (_TYPED_IMPLIED_DO.match(f",{item}") for item in split_list(loop[1:-1]))), None)
            if control and _SUFFIX not in control[1]:
                renamed = _append_suffix(statement.with_text(loop), [control[1].lower()], suffix).text
                return _rename_implied_do_indices(
                    statement.with_text(text[:start] + renamed + text[token.end() :]), suffix
                )
    return statement


def _append_suffix(statement: Statement, names: Collection[str], suffix: str) -> Statement:
    """Keywords, components, argument keywords and clause modifiers keep their spelling."""
    text, action = statement.text, get_action(_get_unnamed_code(statement))
    has_keyword = not is_assignment(action)
    if has_keyword and action.startswith(("end", "format(", "use")) and not action.startswith("endfile"):
        return statement
    # For each open parenthesis, whether it starts a list of actual arguments.
    open_lists = list[bool]()

    def rename_token(token: re.Match[str]) -> str:
        before, after, name = text[: token.start()], text[token.end() :], (token["name"] or "").lower()
        if token[0] == "(":
            open_lists.append(bool(_ARGUMENT_LIST.search(before)) and not _INDEX_LIST.search(before))
        elif token[0] == ")" and open_lists:
            open_lists.pop()
        elif open_lists:
            is_keyword = open_lists[-1] and _KEYWORD_VALUE.match(after)
            is_modifier = statement.is_directive and len(open_lists) == 1 and after.lstrip().startswith(":")
            return token[0] + suffix * (name in names and not is_keyword and not is_modifier)
        elif name and not statement.is_directive:
            if has_keyword and len(statement.with_text(text[token.start() :]).code) == len(action):
                prefix = _KEYWORD_PREFIX.match(name)
                name = name[prefix.end() :] if prefix else ""
            elif not before.strip() and (statement.construct_name or action != statement.code):
                name = ""
            return token[0] + suffix * (name in names)
        return token[0]

    return statement.with_text(_TOKEN.sub(rename_token, text))
