"""Requests that grow along one axis each, for the tests of limits and for benchmarks/growth.py."""

from collections.abc import Callable
from dataclasses import dataclass

ARRAY = "memref<?xf32>"
_INDEPENDENT = "attributes {independent = [#acc.device_type<none>]}"
_AUTO = "attributes {auto_ = [#acc.device_type<none>]}"


@dataclass(frozen=True)
class Axis:
    size: int
    request: Callable[[int], dict]


def _repeat_template(count, text):
    """Repeat `text` `count` times, replacing `§` with the index and `¶` with the next index."""
    return "".join(text.replace("§", str(index)).replace("¶", str(index + 1)) + "\n" for index in range(count))


def _format_function(body, arguments="", name="f"):
    constants = "%zero = arith.constant 0 : index\n%one = arith.constant 1 : index"
    head = f"func.func @{name}(%a: {ARRAY}, %n: index, %x: f32, %flag: i1{arguments})"
    return f"{head} {{\n{constants}\n{body}return\n}}\n"


def _format_loop_header(index):
    return f"acc.loop control({index} : index) = (%zero : index) to (%n : index) step (%one : index) {{"


def _format_loop(body, mode=_INDEPENDENT):
    return f"{_format_loop_header('%i')}\n{body}acc.yield\n}} {mode}\n"


def _format_parallel(body):
    return f"acc.parallel {{\n{body}acc.yield\n}}\n"


def _format_kernels(body):
    return f"acc.kernels {{\n{body}acc.terminator\n}}\n"


def _format_store(index="%i", value="%x", array="%a"):
    return f"memref.store {value}, {array}[{index}] : {ARRAY}\n"


def _create_request(source, **fields):
    return {"source": source, **fields}


def generate_nested_loops(depth, mode=_INDEPENDENT):
    nest = (
        _repeat_template(depth, _format_loop_header("%i§")) + _format_store("%i0") + f"acc.yield\n}} {mode}\n" * depth
    )
    return _create_request(_format_function(_format_parallel(nest)))


def generate_nested_branches(depth):
    return _create_request(
        _format_function(_format_parallel(_format_loop("scf.if %flag {\n" * depth + _format_store() + "}\n" * depth)))
    )


def generate_value_chain(length):
    chain = f"%v0 = memref.load %a[%i] : {ARRAY}\n" + _repeat_template(length, "%v¶ = arith.addf %v§, %x : f32")
    return _create_request(
        _format_function(_format_kernels(_format_loop(chain + _format_store(value=f"%v{length}"), _AUTO)))
    )


def generate_index_chain(length):
    chain = "%k0 = arith.addi %i, %one : index\n" + _repeat_template(length, "%k¶ = arith.addi %k§, %one : index")
    return _create_request(_format_function(_format_kernels(_format_loop(chain + _format_store(f"%k{length}"), _AUTO))))


def generate_bound_chain(length):
    chain = "%k0 = arith.addi %n, %one : index\n" + _repeat_template(length, "%k¶ = arith.addi %k§, %n : index")
    loop = _format_loop(_format_store(), _AUTO).replace("to (%n", f"to (%k{length}")
    return _create_request(_format_function(_format_kernels(chain + loop)))


def generate_view_chain(length):
    cast = f"memref.cast %m§ : {ARRAY} to {ARRAY}"
    chain = f"%m0 = {cast.replace('%m§', '%a')}\n" + _repeat_template(length, f"%m¶ = {cast}")
    return _create_request(
        _format_function(chain + _format_kernels(_format_loop(_format_store(array=f"%m{length}"), _AUTO)))
    )


def generate_accesses(count):
    body = _repeat_template(count, f"%v§ = memref.load %a[%i] : {ARRAY}\n{_format_store(value='%v§')}")
    return _create_request(_format_function(_format_kernels(_format_loop(body, _AUTO))))


def generate_arrays(count):
    arguments = _repeat_template(count, f", %b§: {ARRAY}")
    return _create_request(
        _format_function(
            _format_kernels(_format_loop(_repeat_template(count, _format_store(array="%b§")), _AUTO)), arguments
        )
    )


def generate_blocks(count):
    middle = _repeat_template(count, f"^b§: {_format_store('%n')}cf.cond_br %flag, ^b¶, ^b{count}")
    return _create_request(_format_function(_format_parallel(f"cf.br ^b0\n{middle}^b{count}:\n")))


def generate_routine_chain(length):
    routines = _repeat_template(length, "func.func @r§() {\nfunc.call @r¶() : () -> ()\nreturn\n}")
    return _create_request(
        f"{routines}func.func @r{length}() {{ return }}\n"
        + _format_function(_format_kernels(_format_loop("func.call @r0() : () -> ()\n", _AUTO)))
    )


def generate_split_input(count, text="module {}\n", pipeline="cse"):
    return _create_request("// -----\n".join([text] * count), pipeline=pipeline, options={"split_input_file": True})


def generate_single_line(count):
    ops = _repeat_template(count, '%c§ = arith.constant {note = "é"} § : i32').replace("\n", " ")
    return _create_request(ops, pipeline="")


def generate_dense_constant(count):
    values = ", ".join(map(str, range(count)))
    return _create_request(f"%c = arith.constant dense<[{values}]> : tensor<{count}xi32>", pipeline="")


AXES = {
    "functions": Axis(
        200,
        lambda n: _create_request(
            _repeat_template(n, _format_function(_format_parallel(_format_loop(_format_store())), name="f§"))
        ),
    ),
    "constructs": Axis(
        200, lambda n: _create_request(_format_function(_format_parallel(_format_loop(_format_store())) * n))
    ),
    "parallel-loops": Axis(
        200, lambda n: _create_request(_format_function(_format_parallel(_format_loop(_format_store()) * n)))
    ),
    "kernels-loops": Axis(
        200, lambda n: _create_request(_format_function(_format_kernels(_format_loop(_format_store(), _AUTO) * n)))
    ),
    "nested-loops": Axis(240, generate_nested_loops),
    "nested-auto-loops": Axis(240, lambda n: generate_nested_loops(n, _AUTO)),
    "nested-branches": Axis(240, generate_nested_branches),
    "value-chain": Axis(12_000, generate_value_chain),
    "index-chain": Axis(12_000, generate_index_chain),
    "bound-chain": Axis(12_000, generate_bound_chain),
    "view-chain": Axis(12_000, generate_view_chain),
    "accesses": Axis(1000, generate_accesses),
    "arrays": Axis(400, generate_arrays),
    "blocks": Axis(1000, generate_blocks),
    "routine-chain": Axis(400, generate_routine_chain),
    "passes": Axis(8000, lambda n: _create_request("module {}", pipeline=",".join(["cse"] * n))),
    "parts": Axis(2000, generate_split_input),
    "errors": Axis(4000, lambda n: generate_split_input(n, "wrong\n")),
    "one-line": Axis(20_000, generate_single_line),
    "constant": Axis(200_000, generate_dense_constant),
}
