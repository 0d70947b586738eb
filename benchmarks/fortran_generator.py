"""Seeded, varied OpenACC Fortran, and flang's HLFIR for it: about 100 lines for each function, no two alike."""

import argparse
import random
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from accforge.fortran.locations import strip_locations
from accforge.fortran.lowering import lower_file

FUNCTION_COUNT = 200

_NAMES = ["rho", "flux", "temp", "vel", "pres", "mass", "heat", "wind", "salt", "phi", "load", "drag", "visc", "tau"]
_DEBIAN_LLVM = "/usr/lib/llvm-22/bin"


class _RandomChoices:
    """The choices of one subroutine."""

    def __init__(self, seed: str) -> None:
        self.rng = random.Random(seed)
        self.kind = self.rng.choice([4, 8])
        self._unused = self.rng.sample(_NAMES, len(_NAMES))
        self.choose_names()

    def choose_names(self) -> None:
        self.a, self.b, self.c, *self._unused = self._unused

    def choose(self, *choices: str) -> str:
        return self.rng.choice(choices)

    def generate_literal(self) -> str:
        return f"{self.rng.uniform(0.1, 9):.3f}_{self.kind}"

    def generate_expression(self, *terms: str) -> str:
        first, *others = self.rng.sample([*terms, self.generate_literal()], len(terms) + 1)
        for term in others:
            first = self.choose("{} + {}", "{} - {}", "{} * {}", "max({}, {})", "abs({}) + {}").format(first, term)
        return first

    def generate_loop_directive(self) -> str:
        construct = self.choose("parallel loop", "parallel loop gang vector", "kernels loop independent")
        return f"!$acc {construct} {self.choose('', '', 'vector_length(64)', 'vector_length(256)', 'num_gangs(80)')}"


# The dummy arguments after `n`, each with its shape, and the statements.
Body = tuple[list[str], str]


def _generate_update(d: _RandomChoices) -> Body:
    clauses = d.choose("", f"copyin({d.b}) copy({d.a})", f"present({d.a}, {d.b})")
    statement = f"{d.a}(i) = {d.generate_expression(f'{d.a}(i)', f'{d.b}(i)', d.c)}"
    return [f"{d.a}(n)", f"{d.b}(n)", d.c], f"{d.generate_loop_directive()} {clauses}\ndo i = 1, n\n{statement}\nend do"


def _generate_reduction(d: _RandomChoices) -> Body:
    operator, form = d.rng.choice([("+", "{} + ({})"), ("max", "max({}, {})"), ("min", "min({}, {})")])
    statement = f"{d.c} = {form.format(d.c, d.generate_expression(f'{d.a}(i)', f'{d.b}(i)'))}"
    return [
        f"{d.a}(n)",
        f"{d.b}(n)",
        d.c,
    ], f"{d.generate_loop_directive()} reduction({operator}:{d.c})\ndo i = 1, n\n{statement}\nend do"


def _generate_stencil(d: _RandomChoices) -> Body:
    points = d.rng.sample(
        [f"{d.b}({subscripts})" for subscripts in ("i-1, j", "i+1, j", "i, j-1", "i, j+1", "i, j")], 2
    )
    nest = f"do j = 2, n - 1\ndo i = 2, n - 1\n{d.a}(i, j) = {d.generate_expression(*points)}\nend do\nend do"
    return [f"{d.a}(n, n)", f"{d.b}(n, n)"], f"{d.generate_loop_directive()} collapse(2)\n{nest}"


def _generate_branch(d: _RandomChoices) -> Body:
    test = f"if ({d.b}(i) {d.choose('<', '>', '>=')} {d.generate_literal()}) then"
    arms = f"{d.a}(i) = {d.generate_expression(f'{d.b}(i)')}\nelse\n{d.a}(i) = {d.generate_expression(f'{d.a}(i)')}"
    return [f"{d.a}(n)", f"{d.b}(n)"], f"{d.generate_loop_directive()}\ndo i = 1, n\n{test}\n{arms}\nend if\nend do"


def _generate_columns(d: _RandomChoices) -> Body:
    inner = f"!$acc loop vector reduction(+:t)\ndo i = 1, n\nt = t + {d.generate_expression(f'{d.b}(i, j)')}\nend do"
    outer = f"!$acc parallel loop gang private(t)\ndo j = 1, n\nt = 0\n{inner}\n{d.a}(j) = t\nend do"
    return [f"{d.a}(n)", f"{d.b}(n, n)"], outer


def _generate_region(d: _RandomChoices) -> Body:
    fill = f"{d.generate_loop_directive()}\ndo i = 1, n\n{d.b}(i) = {d.generate_expression(f'{d.a}(i)')}\nend do"
    back = (
        f"{d.generate_loop_directive()}\ndo i = 1, n\n{d.a}(i) = {d.generate_expression(f'{d.b}(n + 1 - i)')}\nend do"
    )
    return [f"{d.a}(n)", f"{d.b}(n)"], f"!$acc data copy({d.a}) create({d.b})\n{fill}\n{back}\n!$acc end data"


def _generate_assumed_shape(d: _RandomChoices) -> Body:
    statements = f"t = {d.generate_expression(f'{d.b}(i)')}\n{d.a}(i) = {d.choose('sqrt', 'exp', 'sin')}(t) * t"
    return [
        f"{d.a}(:)",
        f"{d.b}(:)",
    ], f"{d.generate_loop_directive()} private(t)\ndo i = 1, n, {d.choose(*'123')}\n{statements}\nend do"


def _generate_atomic(d: _RandomChoices) -> Body:
    bins = d.rng.randrange(8, 200)
    count = (
        f"j = 1 + mod(int(abs({d.b}(i))), {bins})\n!$acc atomic update\n{d.a}(j) = {d.a}(j) + {d.generate_literal()}"
    )
    return [f"{d.a}({bins})", f"{d.b}(n)"], f"{d.generate_loop_directive()} private(j)\ndo i = 1, n\n{count}\nend do"


def _generate_unstructured(d: _RandomChoices) -> Body:
    queue = d.rng.randrange(1, 9)
    loop = (
        f"{d.generate_loop_directive()} present({d.a}) async({queue})\ndo i = 1, n\n{d.a}(i) = "
        f"{d.generate_expression(f'{d.a}(i)', d.c)}\nend do"
    )
    exit_directives = f"!$acc wait({queue})\n!$acc update self({d.a}(1:n))\n!$acc exit data delete({d.a})"
    return [f"{d.a}(n)", d.c], f"!$acc enter data copyin({d.a})\n{loop}\n{exit_directives}"


def _generate_host(d: _RandomChoices) -> Body:
    loop = f"do i = 2, n\n{d.a}(i) = {d.generate_expression(f'{d.a}(i - 1)', f'{d.b}(i)', d.c)}\nend do"
    return [f"{d.a}(n)", f"{d.b}(n)", d.c], f"{loop}\nif (n > {d.rng.randrange(99)}) {d.c} = {d.a}(n)"


_BODY_GENERATORS: list[Callable[[_RandomChoices], Body]] = [
    *(_generate_update, _generate_reduction, _generate_stencil, _generate_branch, _generate_columns),
    *(_generate_region, _generate_assumed_shape, _generate_atomic, _generate_unstructured, _generate_host),
]


def generate_subroutine(number: int, seed: int = 0) -> str:
    """The kinds take turns, and over half of the subroutines have a second one, so that a tenth is a like mix."""
    choices, kind = _RandomChoices(f"{seed}/{number}"), _BODY_GENERATORS[number % len(_BODY_GENERATORS)]
    arrays, statements = kind(choices)
    if (number + number // len(_BODY_GENERATORS)) % 2 or number % 20 == 0:
        choices.choose_names()
        more_arrays, more_statements = _BODY_GENERATORS[(number + number // 20 + 3) % len(_BODY_GENERATORS)](choices)
        arrays, statements = arrays + more_arrays, f"{statements}\n{more_statements}"
    names = ", ".join(array.partition("(")[0] for array in arrays)
    head = f"subroutine {kind.__name__.removeprefix('_generate_')}_{number}(n, {names})\ninteger :: n, i, j"
    return f"{head}\nreal({choices.kind}) :: {', '.join(arrays)}, t\n{statements}\nend subroutine\n"


def generate_fortran(functions: int = FUNCTION_COUNT, seed: int = 0) -> str:
    return "".join(generate_subroutine(number, seed) for number in range(functions))


def find_llvm_tool(name: str) -> str:
    tool_path = shutil.which(f"{name}-22") or shutil.which(name, path=_DEBIAN_LLVM)
    if tool_path is None:
        raise FileNotFoundError(f"{name} from LLVM 22 is not installed")
    return tool_path


def lower_source(source: str, *, locations: bool = False) -> str:
    with tempfile.TemporaryDirectory() as directory:
        (path := Path(directory, "varied.f90")).write_text(source)
        text = lower_file(path, flang=find_llvm_tool("flang")).hlfir
    return (text if locations else strip_locations(text)).decode().replace(f"{directory}/", "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("functions", type=int, nargs="?", default=FUNCTION_COUNT)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--fortran", action="store_true", help="print the Fortran, not its HLFIR")
    parser.add_argument("--locations", action="store_true")
    arguments = parser.parse_args()
    source = generate_fortran(arguments.functions, arguments.seed)
    sys.stdout.write(source if arguments.fortran else lower_source(source, locations=arguments.locations))


if __name__ == "__main__":
    main()
