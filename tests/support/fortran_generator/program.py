"""Assemble cases into one source file."""

import random

from support.fortran_generator.constructs import generate_constructs
from support.fortran_generator.harness import format_harness
from support.fortran_generator.scopes import Case, indent

CASE_COUNT = 8


def generate_program(seed, case_indices=range(CASE_COUNT)):
    """One free-form source file that prints PASS, or exits with a failure that names the case and the variable."""
    return "\n".join(generate_sources(seed, case_indices))


def generate_sources(seed, case_indices=range(CASE_COUNT)):
    """The module with the directives, and the main program that uses it. A case depends only on `seed` and its index.

    The main program has a copy of the module without directives, and compares the results of the two. It has no
    directive itself, so it can be built without OpenACC.
    """
    cases = [Case(random.Random(f"{seed}:{index}"), index) for index in case_indices]
    procedures = [line for case in cases for line in _generate_procedures(case)]
    reference_procedures = [line for line in procedures if not line.lstrip().startswith(("!$acc", "!dir$"))]
    main = [
        "use harness",
        "integer, volatile :: zero = 0",
        *(f"call run_case{case.index}({flag})" for case in cases for flag in (".false.", ".true.")),
        "if (failure_count > 0) error stop 'the results with and without OpenACC differ'",
        "print '(a)', 'PASS'",
    ]
    callers = [line for case in cases for line in _format_caller(case)]
    driver = [
        format_harness({variable.type for case in cases for variable in case.arguments}),
        *_format_module("reference_cases", reference_procedures),
        *["program generated", *indent(main), "contains", *indent(callers), "end program"],
    ]
    return _join_lines([f"! Seed {seed}", *_format_module("openacc_cases", procedures)]), _join_lines(driver)


def _join_lines(lines):
    return "".join(f"{line.rstrip()}\n" for line in lines)


def _format_module(name, procedures):
    return [f"module {name}", "  implicit none", "contains", *indent(procedures), "end module"]


def _generate_procedures(case):
    body = generate_constructs(case)
    dummies = [*case.arguments, *case.aliases]
    parameters = ", ".join(["zero", *(variable.name for variable in dummies)])
    declarations = [variable.format_declaration() for variable in dummies + case.locals]
    lines = ["integer, intent(in) :: zero", *declarations, *body]
    return [*case.routines, f"subroutine case{case.index}({parameters})", *indent(lines), "end subroutine", ""]


def _format_caller(case):
    actuals = [*case.arguments, *case.aliases.values()]
    arguments = ", ".join(["zero", *(variable.format_actual_argument() for variable in actuals)])
    lines = [
        f"use openacc_cases, only: run_openacc => case{case.index}",
        f"use reference_cases, only: run_reference => case{case.index}",
        "logical, intent(in) :: uses_openacc",
        *(variable.actual.format_declaration() for variable in case.arguments),
        *(line for variable in case.arguments for line in variable.format_initialization(case.rng.randrange(1000))),
        f"if (uses_openacc) call run_openacc({arguments})",
        f"if (.not. uses_openacc) call run_reference({arguments})",
        f"call start_run({case.index}, uses_openacc)",
        *(variable.format_recording() for variable in case.arguments),
    ]
    return [f"subroutine run_case{case.index}(uses_openacc)", *indent(lines), "end subroutine", ""]
