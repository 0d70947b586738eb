"""Loop nests: bounds, directives and hints. The caller supplies the body."""

from support.fortran_generator.expressions import format_sum, generate_condition, generate_value
from support.fortran_generator.scopes import LEVELS, Directive, Loop, Readable, indent
from support.fortran_generator.variables import DEFAULT_INTEGER, INTEGERS

MAX_ITERATION_COUNT = 3000
MAX_DEPTH = 4
HINTS = ("unroll 2", "nounroll", "vector always", "novector")


def generate_nest(
    scope, generate_body, combined_with=None, max_loop_count=3, max_trip_count=300, may_be_concurrent=True
):
    """One loop, or several under `collapse`, `tile` or `do concurrent`. `combined_with` is a construct's name."""
    case = scope.case
    directive, is_independent, free_levels = _choose_directive(scope, is_required=combined_with is not None)
    is_concurrent = scope.is_concurrent or (may_be_concurrent and case.draw(0.12))
    loop_count = case.rng.choice([1, 1, 1, 2, 2, 3]) if directive or is_concurrent else 1
    inner = scope.enter(free_levels=free_levels, outputs=[], is_concurrent=is_concurrent)
    for _ in range(min(loop_count, max_loop_count, MAX_DEPTH - len(scope.loops))):
        loop = _create_loop(
            inner, directive, is_independent or is_concurrent, max_trip_count if loop_count == 1 else 33
        )
        inner = inner.enter(loops=(*inner.loops, loop))
    loops = inner.loops[len(scope.loops) :]
    lines = (_format_concurrent if is_concurrent else _format_do_loops)(scope, inner, loops, generate_body)
    if directive:
        prefix = f"{combined_with} " if combined_with else ""
        lines.insert(0, f"!$acc {prefix}loop {directive.format_clauses()}".rstrip())
    elif not is_concurrent and case.draw(0.3):
        lines.insert(0, f"!dir$ {case.rng.choice(HINTS)}")
    scope.outputs.extend(inner.outputs)
    scope.readables.extend(Readable(array, subscripts[: len(scope.loops)]) for array, subscripts in inner.outputs)
    return lines


def _choose_directive(scope, is_required):
    """The directive or None, whether it asserts independence, and the levels left for inner loops."""
    case, kind = scope.case, scope.construct.kind
    # Outside a gang loop, every gang of a `parallel` construct would repeat the work.
    is_outermost_parallel = kind == "parallel" and not scope.loops
    # An `auto` loop may stay sequential, so it must be the only loop of a construct that leaves the gang count open.
    needs_gangs = is_outermost_parallel and (scope.construct.has_num_gangs or not scope.construct.is_combined)
    weights = {"levels": 4 * bool(scope.free_levels), "independent": 3}
    if not needs_gangs:
        weights |= {"auto": 1, "seq": 0 if is_outermost_parallel else 1}
    if not (is_required or is_outermost_parallel):
        weights["none"] = 8 if kind == "kernels" else 3
    match case.choose_weighted(weights):
        case "none":
            return None, False, scope.free_levels
        case "seq":
            return Directive(["seq"]), False, scope.free_levels
        case "auto":
            return Directive(["auto"]), False, () if is_outermost_parallel else scope.free_levels[-1:]
        case "independent":
            is_implied = kind == "parallel" and case.draw(0.8)
            return Directive([] if is_implied else ["independent"]), True, scope.free_levels[1:][-1:]
    levels = [level for level in scope.free_levels if case.draw(0.4)] or [scope.free_levels[0]]
    if is_outermost_parallel and "gang" not in levels:
        levels.insert(0, "gang")
    is_independent = kind == "parallel" or case.draw(0.6)
    clauses = [_format_level(scope, level) for level in levels]
    clauses += ["independent"] * (is_independent and kind != "parallel")
    return Directive(clauses), is_independent, LEVELS[LEVELS.index(levels[-1]) + 1 :]


def _format_level(scope, level):
    if level == "gang" and scope.case.draw(0.15):
        return f"gang(static:{scope.case.rng.choice('1*4')})"
    has_size = scope.construct.kind == "kernels" and not scope.construct.directive.clauses and scope.case.draw(0.2)
    return f"{level}({scope.case.rng.choice([32, 48] if level == 'vector' else [2, 3])})" if has_size else level


def _create_loop(scope, directive, is_independent, max_trip_count):
    rng = scope.case.rng
    max_trip_count = min(max_trip_count, MAX_ITERATION_COUNT // scope.iteration_count)
    candidates = [count for count in (1, 2, 3, 5, 7, 8, 17, 32, 33, 70, 129, 300) if count <= max_trip_count]
    trip_count = 0 if scope.case.draw(0.04) else rng.choice(candidates)
    step = rng.choice([1, 1, 1, 1, -1, -1, 2, -2, 3] if len(scope.loops) < 2 else [1, 1, -1, 2])
    index = scope.case.add_local("i", rng.choice([DEFAULT_INTEGER] * 4 + [INTEGERS[1], INTEGERS[3]]))
    return Loop(index, rng.choice([1, 1, 0, 2, -3, -40, 100]), step, trip_count, directive, is_independent)


def _format_bounds(scope, loop, may_be_triangular=False):
    """The limit need not be a value that the index takes. A triangular loop ends early for some outer indices."""
    case, direction = scope.case, 1 if loop.step > 0 else -1
    limit = loop.first + loop.step * (loop.trip_count - 1) + direction * case.rng.randrange(abs(loop.step))
    bounds = [case.format_integer(loop.first), case.format_integer(limit)]
    if may_be_triangular and scope.loops and case.draw(0.2):
        outer = case.rng.choice(scope.loops)
        moving_limit = format_sum(f"int({outer.index.name})", loop.first - outer.first)
        bounds[1] = f"{'min' if direction > 0 else 'max'}({bounds[1]}, {moving_limit})"
    return bounds if loop.step == 1 and case.draw(0.9) else [*bounds, case.format_integer(loop.step)]


def _format_do_loops(scope, inner, loops, generate_body):
    case, directive = scope.case, loops[0].directive
    is_tiled = directive is not None and "seq" not in directive.clauses and case.draw(0.35 if len(loops) > 1 else 0.05)
    if is_tiled:
        directive.clauses.append(f"tile({', '.join(case.rng.choice(['2', '3', '4', '8', '*']) for _ in loops)})")
        inner = inner.enter(free_levels=())
    is_forced = len(loops) > 1 and not is_tiled and case.draw(0.3)
    if len(loops) > 1 and not is_tiled:
        directive.clauses.append(f"collapse({'force:' * is_forced}{len(loops)})")
    lines = generate_body(inner)
    for loop in reversed(loops):
        bounds = _format_bounds(scope, loop, may_be_triangular=len(loops) == 1 and not is_tiled)
        lines = [f"do {loop.index.name} = {', '.join(bounds)}", *indent(lines), "end do"]
        if is_forced and loop is loops[-1]:
            statement = _generate_idempotent_assignment(scope.enter(loops=inner.loops[:-1]))
            lines.insert(case.rng.choice([0, len(lines), len(lines)]), statement)
        elif loop is not loops[0] and case.draw(0.3):
            lines.insert(0, f"!dir$ {case.rng.choice(HINTS + ('ivdep',) * 3 * loop.is_independent)}")
    return lines


def _generate_idempotent_assignment(scope):
    """Code between the loops of `collapse(force:)` may run more than once."""
    array = scope.case.add_argument("output", DEFAULT_INTEGER, [loop.index_range for loop in scope.loops])
    return f"{array.format_reference(loop.index.name for loop in scope.loops)} = {generate_value(scope, array.type)}"


def _format_concurrent(scope, inner, loops, generate_body):
    controls = [f"{loop.index.name} = {':'.join(_format_bounds(scope, loop))}" for loop in loops]
    if scope.case.draw(0.4):
        controls.append(generate_condition(inner))
    return [f"do concurrent ({', '.join(controls)})", *indent(generate_body(inner)), "end do"]
