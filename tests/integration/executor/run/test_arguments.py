"""How a run's arguments and results are marshalled, and which are rejected."""

import pytest

from support.run import run_expecting_failure, run_program, try_run


def format_identity_function(*types):
    names, type_list = [f"%x{index}" for index in range(len(types))], ", ".join(types)
    parameters = ", ".join(f"{name}: {type_}" for name, type_ in zip(names, types, strict=True))
    return f"func.func @f({parameters}) -> ({type_list}) {{ return {', '.join(names)} : {type_list} }}"


VALUES = {
    "i1": True,
    "i8": -128,
    "ui16": 65535,
    "index": -(2**63),
    "f16": 0.5,
    "bf16": -3.0,
    "f32": "nan",
    "complex<f64>": [1.5, "-inf"],
    "memref<f64>": 0.1,
    "memref<?xi1>": [False, True],
    "memref<?xf32>": ["inf", 1.0],
    "memref<?x?xi64>": [],
    "memref<?xcomplex<f32>>": [[1.0, 2.0], [3.0, 4.0]],
    "memref<2x?x1xi16>": [[[1], [2]], [[3], [4]]],
    "memref<2x3xi32, strided<[1, 4], offset: 3>>": [[1, 2, 3], [4, 5, 6]],
    "memref<?x?xi8, strided<[?, -2], offset: ?>>": [[1, 2, 3], [4, 5, 6]],
}


def test_values_round_trip():
    run = try_run(format_identity_function(*VALUES), "f", list(VALUES.values())).run
    assert repr(run.args) == repr(run.results) == repr(list(VALUES.values()))


def test_a_kernel_gets_every_kind_of_scalar_and_a_strided_view():
    view, types = "memref<2x2xf64, strided<[1, 5], offset: 2>>", ["i1", "i8", "f16", "complex<f32>", "i64"]
    source = f"""func.func @f(%out: {view}, {", ".join(f"%x{n}: {type_}" for n, type_ in enumerate(types))}) {{
      acc.serial {{
        %c0 = arith.constant 0 : index  %c1 = arith.constant 1 : index
        %small = arith.sitofp %x1 : i8 to f64  %large = arith.sitofp %x4 : i64 to f64
        %chosen = arith.select %x0, %small, %large : f64
        %half = arith.extf %x2 : f16 to f64
        %part = complex.im %x3 : complex<f32>  %wide = arith.extf %part : f32 to f64
        memref.store %chosen, %out[%c0, %c0] : {view}  memref.store %half, %out[%c0, %c1] : {view}
        memref.store %wide, %out[%c1, %c0] : {view}  memref.store %large, %out[%c1, %c1] : {view}
        acc.yield
      }}
      return
    }}"""
    outcome = run_program(source, "f", [[[0, 0], [0, 0]], True, 255, 0.25, [1, 2], 2**40])
    assert outcome.args[0].tolist() == [[-1, 0.25], [2, 2**40]]


@pytest.mark.parametrize(
    ("type_", "value", "problem"),
    [
        ("i8", 256, "must be from -128 to 255, but is 256"),
        ("i32", 1.5, "must be an integer, but is 1.5"),
        ("i32", True, "must be an integer, but is true"),
        ("i1", 2, "must be true or false, but is 2"),
        ("f32", 1e39, "must be at most 3.403e+38 in size"),
        ("f64", 10**400, "must be at most"),
        ("f64", "one", 'must be a number, but is "one"'),
        ("memref<f32>", [1], "must be a number, but is a list"),
        ("memref<?xf32>", 1, "must be an array of 1 dimension, but is 1"),
        ("memref<?x?xf32>", [1], "must be an array of 2 dimensions, but has 1"),
        ("memref<?x2xf32>", [[1]], "must have 2 elements in dimension 2, but has 1"),
        ("memref<?x?xf32>", [[1], [1, 2]], "is ragged"),
        ("memref<?x?xf32>", [[1, 2], [None, 4]], "at [1][0] must be a number, but is null"),
        ("complex<f32>", [1, 2, 3], "must be a pair"),
    ],
)
def test_a_wrong_value_is_refused_by_name(type_, value, problem):
    kind, error = run_expecting_failure(f"func.func @f(%size: {type_}) {{ return }}", "f", [value], pipeline="")
    assert (kind, error.line) == ("input", 1)
    assert error.message.startswith(f"argument 0 ('size') {problem}")


@pytest.mark.parametrize(
    ("entry", "args", "kind", "message"),
    [
        ("scale", [], "input", "'scale' takes 1 argument (v), but got 0"),
        ("scale", [[1, 2]], "unsupported", "argument 0 ('v') has the type 'vector<2xf32>'"),
        ("scael", [], "input", "the nearest is 'scale'"),
    ],
)
def test_a_wrong_call_is_refused(entry, args, kind, message):
    actual_kind, error = run_expecting_failure(
        "func.func @scale(%v: vector<2xf32>) { return }", entry, args, pipeline=""
    )
    assert actual_kind == kind
    assert message in error.message
