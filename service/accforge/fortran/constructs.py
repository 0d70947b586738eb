"""The DO loops and the OpenACC constructs of a file, as ranges of indices into its statements."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from accforge.fortran.statements import Statement, is_assignment

_DO = re.compile(r"do(\d*),?(|while\(.*|concurrent\(.*|[a-z][\w$]*=.*)")
_END_DO = re.compile(r"enddo[\w$]*")
_LOOP_DIRECTIVE = re.compile(r"(?:parallel|kernels|serial|)loop")
_COMPUTE_DIRECTIVE = re.compile(r"(end|)(?:parallel|kernels|serial)(?!loop)")


@dataclass
class Loop:
    """`end` is the index of the END DO or of the terminal statement, which several loops may share."""

    start: int
    end: int
    terminal_label: int | None
    # What follows `do` and the label: `i=1,n`, `while(...)`, `concurrent(...)` or nothing.
    control: str
    # The index of the `loop` or combined directive.
    directive: int | None = None

    @property
    def is_concurrent(self) -> bool:
        return self.control.startswith("concurrent(")


@dataclass
class Constructs:
    # By the index of the DO statement, in source order.
    loops: dict[int, Loop] = field(default_factory=dict)
    # The compute constructs and the loop constructs, each from its directive to its last statement.
    regions: list[range] = field(default_factory=list)

    def find_outermost_region(self, index: int) -> range | None:
        return min(
            (region for region in self.regions if index in region), key=lambda region: region.start, default=None
        )


def find_constructs(statements: Sequence[Statement]) -> Constructs:
    """A construct that is not closed is left out, since flang rejects the file."""
    constructs = Constructs()
    open_loops, open_regions, loop_directive = list[Loop](), list[int](), None
    for index, statement in enumerate(statements):
        if directive := statement.acc_directive:
            if _LOOP_DIRECTIVE.match(directive):
                loop_directive = index
            elif (compute := _COMPUTE_DIRECTIVE.match(directive)) and not compute[1]:
                open_regions.append(index)
            elif compute and open_regions:
                constructs.regions.append(range(open_regions.pop(), index + 1))
        if statement.is_directive:
            continue
        code = statement.code.removeprefix(statement.construct_name)
        if (do := _DO.fullmatch(code)) and not is_assignment(code):
            open_loops.append(Loop(index, index, int(do[1]) if do[1] else None, do[2], loop_directive))
        else:
            for loop in _pop_terminated_loops(open_loops, statement):
                loop.end = index
                constructs.loops[loop.start] = loop
                if loop.directive is not None:
                    constructs.regions.append(range(loop.directive, index + 1))
        loop_directive = None
    constructs.loops = dict(sorted(constructs.loops.items()))
    return constructs


def is_end_do(statement: Statement) -> bool:
    return bool(_END_DO.fullmatch(statement.code))


def _pop_terminated_loops(open_loops: list[Loop], statement: Statement) -> list[Loop]:
    terminated = []
    while open_loops and statement.label is not None and open_loops[-1].terminal_label == statement.label:
        terminated.append(open_loops.pop())
    if open_loops and not terminated and is_end_do(statement):
        terminated.append(open_loops.pop())
    return terminated
