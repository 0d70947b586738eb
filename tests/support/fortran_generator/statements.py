"""The statements of a loop body. Each generator returns lines, or None where its statement would not be valid."""

from support.fortran_generator.expressions import (
    convert_stored,
    format_sum,
    generate_condition,
    generate_indirect_subscript,
    generate_number,
    generate_value,
)
from support.fortran_generator.loops import MAX_DEPTH, generate_nest
from support.fortran_generator.reductions import Reduction
from support.fortran_generator.routines import add_function, add_vector_subroutine
from support.fortran_generator.scopes import Readable, indent
from support.fortran_generator.variables import (
    ALL_TYPES,
    DEFAULT_INTEGER,
    INTEGERS,
    LOGICALS,
    ORDERED_TYPES,
    REALS,
    STORED_MAGNITUDE,
    Variable,
)


def generate_body(scope):
    statement_count = scope.case.rng.choice([1, 2, 2, 3] if len(scope.loops) == 1 else [1, 1, 2])
    return [line for _ in range(statement_count) for line in _generate_statement(scope)]


def _generate_statement(scope, weights=None):
    weights = weights or (_CONCURRENT_STATEMENTS if scope.is_concurrent else _STATEMENTS)
    while (lines := scope.case.choose_weighted(weights)(scope)) is None:
        pass
    return lines


def _add_output(scope, type_, leading_bounds=()):
    """A new array and its subscripts. Each iteration has one element, or one column of `leading_bounds`."""
    rng, first_axis = scope.case.rng, len(leading_bounds)
    axes = rng.sample(range(first_axis, first_axis + len(scope.loops)), len(scope.loops))
    bounds, subscripts = dict(enumerate(leading_bounds)), {}
    for axis, loop in zip(axes, scope.loops, strict=True):
        (lower, upper), offset = loop.index_range, rng.choice([0, 0, 0, 1, -5])
        is_mirrored = scope.case.draw(0.15)
        subscripts[axis] = format_sum(f"{'-' * is_mirrored}{loop.index.name}", offset)
        bounds[axis] = (offset - upper, offset - lower) if is_mirrored else (offset + lower, offset + upper)
    array = scope.case.add_argument("output", type_, [bounds[axis] for axis in sorted(bounds)])
    scope.outputs.append((array, tuple(subscripts.items())))
    scope.readables.append(Readable(array, tuple(subscripts.items())))
    return array, [subscripts[axis] for axis in sorted(subscripts)]


def _add_output_element(scope, type_):
    array, subscripts = _add_output(scope, type_)
    return array.format_reference(subscripts)


def _generate_assignment(scope):
    type_ = scope.case.rng.choice(ALL_TYPES)
    return [f"{_add_output_element(scope, type_)} = {generate_value(scope, type_)}"]


def _generate_private_scalar(scope):
    variable = scope.add_private(scope.case.rng.choice(ALL_TYPES))
    lines = [f"{variable.name} = {generate_value(scope, variable.type)}"]
    if scope.case.draw(0.3):
        lines.append(f"if {generate_condition(scope)} {variable.name} = {generate_value(scope, variable.type)}")
    scope.readables.append(Readable(variable))
    return lines + _generate_statement(scope, {_generate_assignment: 2, _generate_inner_nest: 1})


def _generate_private_array(scope):
    """An inner loop fills an array that later statements read in any order."""
    if len(scope.loops) == MAX_DEPTH or not scope.directives:
        return None
    case, type_, arrays = scope.case, scope.case.rng.choice(ORDERED_TYPES), []

    def generate_fill(inner):
        loops = inner.loops[len(scope.loops) :]
        arrays.append(array := scope.add_private(type_, [loop.index_range for loop in loops]))
        return [f"{array.format_reference(loop.index.name for loop in loops)} = {generate_value(inner, type_)}"]

    nest = generate_nest(scope, generate_fill, max_trip_count=33, max_loop_count=1)
    lines = [f"{arrays[0].name} = {type_.format_literal(case.rng.randint(-9, 9))}", *nest]
    scope.readables.append(Readable(arrays[0]))
    intrinsic = case.rng.choice(["maxval", "minval"])
    lines.append(f"{_add_output_element(scope, type_)} = {intrinsic}({arrays[0].name})")
    return lines + _generate_statement(scope, {_generate_assignment: 1, _generate_inner_nest: 2})


def _generate_inner_nest(scope):
    return generate_nest(scope, generate_body) if len(scope.loops) < MAX_DEPTH else None


def _generate_branch(scope):
    case = scope.case
    weights = {_generate_assignment: 3} | ({} if scope.is_concurrent else {_generate_reduction: 2, _generate_atomic: 1})
    weights[_generate_inner_nest] = 1
    first, second = (indent(_generate_statement(scope.enter(), weights)) for _ in range(2))
    if case.draw(0.2) and not scope.is_concurrent:
        selector = generate_number(scope, DEFAULT_INTEGER, 1)
        return [f"select case ({selector})", "case (:-2, 3)", *first, "case (0, 5:)", *second, "end select"]
    return [f"if {generate_condition(scope)} then", *first, "else", *second, "end if"]


def _generate_cycle(scope):
    return [f"if {generate_condition(scope)} cycle", *_generate_assignment(scope)]


def _generate_while_loop(scope):
    counter = scope.add_private(DEFAULT_INTEGER)
    start = f"{counter.name} = {generate_value(scope, DEFAULT_INTEGER, 20)}"
    scope.readables.append(Readable(counter))
    body = [f"if {generate_condition(scope)} exit"] * scope.case.draw(0.5) + [f"{counter.name} = {counter.name} + 3"]
    return [start, f"do while ({counter.name} < 9)", *indent(body), "end do", *_generate_assignment(scope)]


def _generate_reduction(scope):
    """Into a scalar or an array that outlives the construct."""
    case, construct = scope.case, scope.construct
    is_array = case.draw(0.2)
    reduction = Reduction.choose(case.rng, [type_ for type_ in ALL_TYPES if not (is_array and type_ in LOGICALS)])
    variable = case.add_argument("reduced", reduction.type, [(-1, 2)] * is_array)
    if construct.kind == "parallel" or not scope.is_ordered or case.draw(0.3):
        for directive in scope.directives:
            directive.add_variable(reduction.clause, variable.name)
    if construct.kind == "parallel" and not construct.is_combined and case.draw(0.5):
        construct.directive.add_variable(reduction.clause, variable.name)
    elif not is_array and (construct.kind == "serial" or not construct.is_combined):
        construct.directive.add_variable("copy(", variable.name)
    target = variable.format_reference(generate_indirect_subscript(scope, bounds) for bounds in variable.bounds)
    return [reduction.generate_update(scope, target)]


def _generate_inner_reduction(scope):
    """An inner loop reduces into a private scalar, which the iteration then stores."""
    if len(scope.loops) == MAX_DEPTH:
        return None
    reduction = Reduction.choose(scope.case.rng)
    variable = scope.add_private(reduction.type)

    def generate_update(inner):
        if directive := inner.loops[-1].directive:
            directive.add_variable(reduction.clause, variable.name)
        others = generate_body(inner.enter()) if scope.case.draw(0.2) else []
        return [reduction.generate_update(inner, variable.name), *others]

    lines = [f"{variable.name} = {generate_value(scope, reduction.type, 63)}"]
    lines += generate_nest(scope, generate_update, may_be_concurrent=False)
    # The output is no input to other statements, as a sum may exceed `STORED_MAGNITUDE`.
    return [*lines, f"{_add_output_element(scope.enter(outputs=[]), reduction.type)} = {variable.name}"]


def _generate_atomic(scope):
    case = scope.case
    if case.draw(0.25):
        # Each iteration gets a different count, so the flags that are set do not depend on the order.
        counter, captured = case.add_argument("counter", DEFAULT_INTEGER, [(1, 1)]), scope.add_private(DEFAULT_INTEGER)
        flags = case.add_argument("flags", INTEGERS[0], [(-STORED_MAGNITUDE, STORED_MAGNITUDE + scope.iteration_count)])
        pair = case.rng.sample(
            [f"{counter.name}(1) = {counter.name}(1) + 1", f"{captured.name} = {counter.name}(1)"], 2
        )
        return ["!$acc atomic capture", *pair, "!$acc end atomic", f"{flags.name}({captured.name}) = 100"]
    reduction = Reduction.choose(case.rng, [*INTEGERS, *REALS, *LOGICALS])
    histogram, subscript = case.add_argument("histogram", reduction.type, [(-2, 4)]), scope.add_private(DEFAULT_INTEGER)
    update = reduction.generate_update(scope, f"{histogram.name}({subscript.name})")
    return [f"{subscript.name} = {generate_indirect_subscript(scope, (-2, 4))}", "!$acc atomic update", update]


def _generate_recurrence(scope):
    """A dependence between iterations, in loops that do not assert independence."""
    if not scope.is_ordered:
        return None
    case, type_ = scope.case, scope.case.rng.choice(ORDERED_TYPES)
    loops = case.rng.sample(scope.loops, case.rng.randint(0, len(scope.loops)))
    variable = case.add_argument(
        "carried", type_, [(loop.index_range[0] - 3, loop.index_range[1] + 3) for loop in loops]
    )
    if not loops:
        scope.construct.directive.add_variable("copy(", variable.name)
    target, source = (
        name.format_reference(format_sum(loop.index.name, case.rng.choice([0, 0, -1, 1, 2, -3])) for loop in loops)
        for name in (variable, case.add_alias(variable) if variable.storage == "pointer" else variable)
    )
    previous = convert_stored(case, source, type_, type_).limit(47)
    value = generate_value(scope, type_, 47, depth=1) + f" - {previous}" * case.draw(0.8)
    return [f"if {generate_condition(scope)} " * case.draw(0.3) + f"{target} = {value}"]


def _generate_last_value(scope):
    """A temporary whose value after the construct is that of the last iteration that assigned it."""
    if not scope.is_ordered:
        return None
    variable = scope.case.add_argument("last", scope.case.rng.choice(ALL_TYPES))
    scope.construct.directive.add_variable("copy(", variable.name)
    assignment = f"{variable.name} = {generate_value(scope, variable.type)}"
    scope.readables.append(Readable(variable))
    return [assignment, *_generate_assignment(scope)]


def _generate_cached_stencil(scope):
    case, type_, loops = scope.case, scope.case.rng.choice(ORDERED_TYPES), scope.loops[:-3:-1]
    array = case.add_argument("input", type_, [(loop.index_range[0] - 2, loop.index_range[1] + 2) for loop in loops])
    window = array.format_reference(f"{loop.index.name} - 2:{loop.index.name} + 2" for loop in loops)
    terms = (
        array.format_reference(format_sum(loop.index.name, case.rng.randint(-2, 2)) for loop in loops) for _ in range(3)
    )
    return [f"!$acc cache({window})", f"{_add_output_element(scope, type_)} = {' + '.join(terms)}"]


def _generate_block(scope):
    variable = Variable(scope.case.create_name("local"), scope.case.rng.choice(ALL_TYPES))
    lines = [variable.format_declaration(), f"{variable.name} = {generate_value(scope, variable.type)}"]
    inner = scope.enter()
    inner.readables.append(Readable(variable))
    return ["block", *indent(lines + _generate_statement(inner)), "end block"]


def _generate_function_call(scope):
    type_ = scope.case.rng.choice(ORDERED_TYPES)
    arguments = ", ".join(generate_value(scope, type_, depth=1) for _ in range(2))
    return [f"{_add_output_element(scope, type_)} = {add_function(scope, type_)}({arguments})"]


def _generate_column_statement(scope):
    """Array syntax or a `vector` routine on a column that belongs to the iteration."""
    if len(scope.loops) > 2:
        return None
    case, type_ = scope.case, scope.case.rng.choice(ORDERED_TYPES)
    value = generate_value(scope, type_, 40, depth=1)
    array, subscripts = _add_output(scope, type_, [(0, case.rng.choice([2, 6, 39]))])
    column, upper = array.format_reference([":", *subscripts]), array.bounds[0][1]
    if "vector" in scope.free_levels and not scope.is_concurrent and case.draw(0.6):
        return [f"call {add_vector_subroutine(scope, type_)}({column}, {value})"]
    source = array.format_reference([case.rng.choice([":", f"{upper}:0:-1"]), *subscripts])
    mask = f"where ({column} > {type_.format_literal(0)}) " * case.draw(0.3)
    return [f"{mask}{column} = {convert_stored(case, source, type_, type_).limit(50)} + {value}"]


_CONCURRENT_STATEMENTS = {
    _generate_assignment: 5,
    _generate_inner_nest: 1,
    _generate_branch: 1,
    _generate_function_call: 1,
    _generate_column_statement: 1,
}
_STATEMENTS = _CONCURRENT_STATEMENTS | {
    _generate_assignment: 4,
    _generate_inner_nest: 3,
    _generate_private_scalar: 2,
    _generate_private_array: 1.5,
    _generate_cycle: 0.4,
    _generate_while_loop: 0.4,
    _generate_reduction: 3,
    _generate_inner_reduction: 2,
    _generate_atomic: 1.5,
    _generate_recurrence: 4,
    _generate_last_value: 2,
    _generate_cached_stencil: 0.7,
    _generate_block: 0.7,
}
