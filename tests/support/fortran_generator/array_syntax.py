"""Array statements at the top of a `kernels` or `serial` construct."""

from support.fortran_generator.expressions import generate_value
from support.fortran_generator.scopes import Readable
from support.fortran_generator.variables import DEFAULT_INTEGER, INTEGERS, REALS


def generate_array_statement(scope):
    case = scope.case
    extents = case.rng.choice([[0], [1], [40], [300], [3, 35], [17, 4], [5, 0], [3, 4, 5]])
    return case.choose_weighted(_ARRAY_STATEMENTS)(scope, case.rng.choice([*INTEGERS[2:], *REALS]), extents)


def _add_array(scope, prefix, type_, extents):
    """An array with room for a section of `extents` with a stride of 2."""
    lowers = [scope.case.rng.choice([1, 1, 0, -7]) for _ in extents]
    bounds = [(lower, lower + 2 * extent + 1) for lower, extent in zip(lowers, extents, strict=True)]
    return scope.case.add_argument(prefix, type_, bounds)


def _generate_section(scope, array, extents):
    case, triplets = scope.case, []
    for (lower, upper), extent in zip(array.bounds, extents, strict=True):
        stride = case.rng.choice([1, 1, 1, -1, 2, -2])
        first = lower + case.rng.randint(0, 2) if stride > 0 else upper - case.rng.randint(0, 2)
        triplets.append(f"{case.format_integer(first)}:{case.format_integer(first + stride * (extent - 1))}:{stride}")
    return array.format_reference(triplets)


def _generate_assignment(scope, type_, extents):
    """The right side and the mask may overlap the left side."""
    case, output = scope.case, _add_array(scope, "output", type_, extents)
    other = output if case.draw(0.5) else _add_array(scope, "input", type_, extents)
    target, source, mask = (_generate_section(scope, array, extents) for array in (output, other, other))
    if case.draw(0.2):
        source = f"cshift({source}, {case.rng.randint(-3, 3)}, {case.rng.randint(1, len(extents))})"
    assignment = f"{target} = mod({source} + {generate_value(scope, type_, depth=1)}, {type_.format_literal(50)})"
    scope.readables.append(Readable(output))
    scope.outputs.append((output, ()))
    match case.rng.choice(["plain", "plain", "where", "elsewhere"]):
        case "where":
            return [f"where ({mask} > 0) {assignment}"]
        case "elsewhere":
            return [f"where ({mask} > 0)", f"  {assignment}", "elsewhere", f"  {target} = -{source}", "end where"]
    return [assignment]


def _generate_reduction(scope, type_, extents):
    case, array = scope.case, _add_array(scope, "input", type_, extents)
    values, others = (_generate_section(scope, array, extents) for _ in range(2))
    mask = f", mask={others} < 0" * case.draw(0.4)
    intrinsic = case.rng.choice(["sum", "maxval", "minval", "count"])
    arguments = f"{values} > {others}" if intrinsic == "count" else f"{values}{mask}"
    # The extreme of no elements is not a whole number that the comparison can record.
    clamp = (
        "{}"
        if intrinsic in ("sum", "count")
        else f"max(min({{}}, {type_.format_literal(100)}), {type_.format_literal(-100)})"
    )
    if len(extents) > 1 and case.draw(0.5):
        axis = case.rng.randrange(len(extents))
        remaining_extents = extents[:axis] + extents[axis + 1 :]
        target = _generate_section(scope, _add_array(scope, "reduced", type_, remaining_extents), remaining_extents)
        return [f"{target} = {clamp.format(f'{intrinsic}({arguments}, dim={axis + 1})')}"]
    result = case.add_argument("reduced", DEFAULT_INTEGER if intrinsic == "count" else type_)
    scope.construct.directive.add_variable("copy(", result.name)
    if len(extents) == 1 and case.draw(0.3):
        return [f"{result.name} = dot_product({values}, {others})"]
    return [f"{result.name} = {clamp.format(f'{intrinsic}({arguments})')}"]


_ARRAY_STATEMENTS = {_generate_assignment: 3, _generate_reduction: 2}
