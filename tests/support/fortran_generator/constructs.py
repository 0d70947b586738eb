"""Compute constructs with their clauses, and the data directives around them."""

import re

from support.fortran_generator.array_syntax import generate_array_statement
from support.fortran_generator.expressions import generate_value
from support.fortran_generator.loops import generate_nest
from support.fortran_generator.scopes import Construct, Readable, Scope, indent
from support.fortran_generator.statements import generate_body
from support.fortran_generator.variables import ALL_TYPES


def generate_constructs(case):
    """One or two constructs. The second may read what the first wrote."""
    readables, lines = [], []
    wrap = case.choose_weighted(_DATA_DIRECTIVES)
    for _ in range(case.rng.choice([1, 1, 1, 1, 2])):
        lines += _generate_construct(case, readables, is_data_present=wrap is not None)
    arrays = ", ".join(variable.name for variable in case.arguments if variable.bounds)
    return wrap(arrays, lines) if wrap and arrays else lines


def _generate_construct(case, readables, is_data_present):
    kind = case.choose_weighted({"parallel": 5, "kernels": 4, "serial": 1})
    construct = Construct(kind, is_combined=case.draw(0.6 if kind == "parallel" else 0.25))
    _add_launch_clauses(case, construct)
    scope = Scope(case, construct, list(readables))
    if construct.is_combined:
        lines = generate_nest(scope, generate_body, combined_with=kind)
    else:
        lines = _generate_region(scope)
    readables += [Readable(array) for array, _ in scope.outputs]
    _add_data_clauses(scope, "\n".join(lines), is_data_present)
    is_async = case.draw(0.15)
    clauses = construct.directive.format_clauses() + " async(1)" * is_async
    if construct.is_combined:
        lines[0] = f"{lines[0]} {clauses}".rstrip()
    else:
        lines = [f"!$acc {kind} {clauses}".rstrip(), *lines, f"!$acc end {kind}"]
    return lines + ["!$acc wait(1)"] * is_async


def _generate_region(scope):
    case, lines = scope.case, []
    # Nothing orders two gang loops of one `parallel` construct, so neither reads the results of the other.
    is_parallel = scope.construct.kind == "parallel"
    for _ in range(case.rng.choice([1, 1, 2, 2, 3])):
        if is_parallel:
            lines += _generate_gang_private_value(scope) if case.draw(0.3) else []
            lines += generate_nest(scope.enter(), generate_body)
        else:
            lines += generate_array_statement(scope) if case.draw(0.35) else generate_nest(scope, generate_body)
    return lines


def _generate_gang_private_value(scope):
    """Every gang computes the same scalar or array in front of a loop that reads it."""
    case = scope.case
    variable = case.add_local("private", case.rng.choice(ALL_TYPES), [(-1, 70)] * case.draw(0.4))
    scope.construct.directive.add_variable("private(", variable.name)
    assignment = f"{variable.name} = {generate_value(scope, variable.type)}"
    scope.readables.append(Readable(variable))
    return [assignment]


def _add_launch_clauses(case, construct):
    if construct.kind == "serial":
        return
    for clause, sizes in ("num_gangs", [1, 3, 8]), ("num_workers", [1, 2, 3]), ("vector_length", [1, 20, 32, 64, 96]):
        if case.draw(0.2):
            construct.directive.clauses.append(f"{clause}({case.format_integer(case.rng.choice(sizes))})")
            construct.has_num_gangs |= clause == "num_gangs"


def _add_data_clauses(scope, body, is_data_present):
    case, directive = scope.case, scope.construct.directive
    names = set(re.findall(r"\w+", body))
    for variable in case.arguments:
        if variable.name not in names or variable.name.startswith("reduced") or case.draw(0.6):
            continue
        is_input = variable.name.startswith("input")
        if is_input and scope.construct.kind != "kernels" and variable.size < 200 and case.draw(0.4):
            directive.add_variable("firstprivate(", variable.name)
        elif variable.bounds:
            clause = "present(" if is_data_present else "copyin(" if is_input else "copy("
            directive.add_variable(clause, variable.format_shape() if case.draw(0.4) else variable.name)
    if is_data_present and case.draw(0.3):
        directive.clauses.append("default(present)")
    elif not is_data_present and case.draw(0.15):
        directive.clauses.append(f"if(zero == {case.rng.randint(0, 1)})")


def _wrap_in_data_construct(arrays, lines):
    return [f"!$acc data copy({arrays})", *indent(lines), "!$acc end data"]


def _wrap_in_dynamic_lifetime(arrays, lines):
    return [f"!$acc enter data copyin({arrays})", *lines, f"!$acc exit data copyout({arrays})"]


def _wrap_in_updates(arrays, lines):
    entering = [f"!$acc enter data create({arrays})", f"!$acc update device({arrays})"]
    return [*entering, *lines, f"!$acc update self({arrays})", f"!$acc exit data delete({arrays})"]


_DATA_DIRECTIVES = {None: 6, _wrap_in_data_construct: 2, _wrap_in_dynamic_lifetime: 1, _wrap_in_updates: 1}
