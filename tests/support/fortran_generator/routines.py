"""Procedures with a `routine` directive, for the statements that call them."""

from support.fortran_generator.expressions import generate_value
from support.fortran_generator.scopes import Readable, Scope, indent
from support.fortran_generator.variables import Variable


def _create_routine_scope(scope, type_, names):
    readables = [Readable(Variable(name, type_)) for name in names]
    return Scope(scope.case, scope.construct, readables, may_add_inputs=False)


def add_function(scope, type_):
    """The name of a new pure function of two scalars. Without a directive, its `routine seq` is implicit."""
    case = scope.case
    name = case.create_name(f"function{case.index}_")
    body = [
        *["!$acc routine seq"] * case.draw(0.8),
        f"{type_}, {case.rng.choice(['value', 'intent(in)'])} :: left, right",
        f"{name} = {generate_value(_create_routine_scope(scope, type_, ['left', 'right']), type_)}",
    ]
    prefix = case.rng.choice(["pure", "elemental"])
    case.routines += [f"{prefix} {type_} function {name}(left, right)", *indent(body), "end function"]
    return name


def add_vector_subroutine(scope, type_):
    """The name of a new subroutine that reduces a column, and then updates it with the result."""
    case = scope.case
    name = case.create_name(f"subroutine{case.index}_")
    inside = _create_routine_scope(scope, type_, ["operand", "largest", "column(k)"])
    body = [
        "!$acc routine vector",
        f"{type_}, intent(inout) :: column(:)",
        f"{type_}, value :: operand",
        f"{type_} :: largest",
        "integer :: k",
        f"largest = {type_.format_literal(-90)}",
        "!$acc loop vector reduction(max:largest)",
        "do k = 1, size(column)",
        "  largest = max(largest, -abs(column(k)))",
        "end do",
        "!$acc loop vector",
        "do k = size(column), 1, -1",
        f"  column(k) = {generate_value(inside, type_)}",
        "end do",
    ]
    case.routines += [f"subroutine {name}(column, operand)", *indent(body), "end subroutine"]
    return name
