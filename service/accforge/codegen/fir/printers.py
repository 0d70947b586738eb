"""Importing this module registers the printers for the low-level FIR that `acc-lower-hlfir` produces."""

from accforge.codegen.fir import (
    arrays,
    calls,
    global_variables,
    host_arguments,
    host_calls,
    host_output,
    host_queries,
    procedures,
    type_names,
    values,
)

__all__ = [
    "arrays",
    "calls",
    "global_variables",
    "host_arguments",
    "host_calls",
    "host_output",
    "host_queries",
    "procedures",
    "type_names",
    "values",
]
