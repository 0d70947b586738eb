"""Builders of OpenACC MLIR text that keep boilerplate out of tests."""

import re
from itertools import count

_value_counter = count()

COMBINERS = {
    "add": ("arith.addi", 0),
    "mul": ("arith.muli", 1),
    "max": ("arith.maxsi", -(2**63)),
    "min": ("arith.minsi", 2**63 - 1),
    "iand": ("arith.andi", -1),
    "ior": ("arith.ori", 0),
    "xor": ("arith.xori", 0),
}
SCALAR = "memref<i64>"
VECTOR = "memref<?xi64>"
MATRIX = "memref<?x?xi64>"


def create_value_name():
    return f"%v{next(_value_counter)}"


def format_reduction_recipe(operator, type_="i64", combiner=None, identity=None):
    combiner, identity = (combiner, identity) if combiner else COMBINERS[operator]
    return f"""
acc.reduction.recipe @{operator}_{type_} : memref<{type_}> reduction_operator <{operator}> init {{
^bb0(%original: memref<{type_}>):
  %identity = arith.constant {identity} : {type_}
  %copy = memref.alloca() : memref<{type_}>
  memref.store %identity, %copy[] : memref<{type_}>
  acc.yield %copy : memref<{type_}>
}} combiner {{
^bb0(%into: memref<{type_}>, %from: memref<{type_}>):
  %l = memref.load %into[] : memref<{type_}>
  %r = memref.load %from[] : memref<{type_}>
  %both = {combiner} %l, %r : {type_}
  memref.store %both, %into[] : memref<{type_}>
  acc.yield %into : memref<{type_}>
}}
"""


def format_loop(variable, body, clauses="", mode="independent", bounds=("%c0", "%n", "%c1"), inclusive=False):
    lower, upper, step = bounds
    attributes = f"{'auto_' if mode == 'auto' else mode} = [#acc.device_type<none>]"
    attributes += ", inclusiveUpperbound = array<i1: true>" * inclusive
    control = f"control({variable} : index) = ({lower} : index) to ({upper} : index) step ({step} : index)"
    return f"acc.loop {clauses} {control} {{\n{body}\nacc.yield\n}} attributes {{{attributes}}}\n"


def format_construct(body, clauses="", kind="parallel"):
    return f"acc.{kind} {clauses} {{\n{body}\nacc.{'terminator' if kind == 'kernels' else 'yield'}\n}}\n"


def format_function(parameters, body, name="f", attributes=""):
    """`%c3` and `%cm3` in the body are the index constants 3 and -3; `%k3` is the i64."""
    names = dict.fromkeys(re.findall(r"%([ck])(m?)(\d+)\b", body))
    constants = "".join(
        f"%{kind}{minus}{digits} = arith.constant {'-' * len(minus)}{digits} : {'index' if kind == 'c' else 'i64'}\n"
        for kind, minus, digits in names
    )
    return f"func.func @{name}({parameters}) {attributes} {{\n{constants}{body}\nreturn\n}}\n"


def format_routine(name, level, parameters, body):
    info = f"attributes {{acc.routine_info = #acc.routine_info<[@{name}_routine]>}}"
    return f"acc.routine @{name}_routine func(@{name}) {level}\n" + format_function(parameters, body, name, info)
