"""Every scalar op, run on edge-case values and compared with Python's integers or NumPy."""

import itertools
import math
import operator

import numpy as np
import pytest

from support.kernels import run_kernel


def run_elementwise(type_, bodies, pairs, result_dtype):
    """Run each body, which computes `%r` from `%a` and `%b`, on all pairs. Gives one row per body."""
    stored = {"float64": "f64", "int64": "i64", "complex128": "complex<f64>"}[np.dtype(result_dtype).name]
    steps = "".join(
        f"""scf.execute_region {{
              {body}
              %row = arith.constant {row} : index
              memref.store %r, %out[%row, %i] : memref<?x?x{stored}>
              scf.yield
            }}\n"""
        for row, body in enumerate(bodies)
    )
    out = np.zeros((len(bodies), len(pairs)), result_dtype)
    run_kernel(
        f"""gpu.func @test(%in: memref<?x2x{type_}>, %out: memref<?x?x{stored}>) kernel {{
              %i = gpu.block_id x
              %0 = arith.constant 0 : index
              %1 = arith.constant 1 : index
              %a = memref.load %in[%i, %0] : memref<?x2x{type_}>
              %b = memref.load %in[%i, %1] : memref<?x2x{type_}>
              {steps}
              gpu.return
            }}""",
        pairs,
        out,
        grid=len(pairs),
    )
    return out


def divide_truncating(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def create_integer_references(bits):
    """By op: its value for signed `a` and `b`, before wrapping; None where MLIR leaves it open."""

    def to_unsigned(x):
        return x % 2**bits

    def guard_division(function):
        return lambda a, b: function(a, b) if b and (a, b) != (-(2 ** (bits - 1)), -1) else None

    def guard_shift(function):
        return lambda a, b: function(a, to_unsigned(b)) if to_unsigned(b) < bits else None

    return {
        "arith.addi %a, %b": operator.add,
        "arith.subi %a, %b": operator.sub,
        "arith.muli %a, %b": operator.mul,
        "arith.andi %a, %b": operator.and_,
        "arith.ori %a, %b": operator.or_,
        "arith.xori %a, %b": operator.xor,
        "arith.minsi %a, %b": min,
        "arith.maxsi %a, %b": max,
        "arith.minui %a, %b": lambda a, b: min(to_unsigned(a), to_unsigned(b)),
        "arith.maxui %a, %b": lambda a, b: max(to_unsigned(a), to_unsigned(b)),
        "arith.shli %a, %b": guard_shift(operator.lshift),
        "arith.shrsi %a, %b": guard_shift(operator.rshift),
        "arith.shrui %a, %b": guard_shift(lambda a, b: to_unsigned(a) >> b),
        "arith.divsi %a, %safe": guard_division(divide_truncating),
        "arith.remsi %a, %safe": guard_division(lambda a, b: a - b * divide_truncating(a, b)),
        "arith.floordivsi %a, %safe": guard_division(operator.floordiv),
        "arith.ceildivsi %a, %safe": guard_division(lambda a, b: -(-a // b)),
        "arith.divui %a, %safe": guard_division(lambda a, b: to_unsigned(a) // to_unsigned(b)),
        "arith.remui %a, %safe": guard_division(lambda a, b: to_unsigned(a) % to_unsigned(b)),
        "arith.ceildivui %a, %safe": guard_division(lambda a, b: -(-to_unsigned(a) // to_unsigned(b))),
        "arith.mulsi_extended %a, %b": lambda a, b: a * b >> bits,
        "arith.mului_extended %a, %b": lambda a, b: to_unsigned(a) * to_unsigned(b) >> bits,
        "math.absi %a": lambda a, _: abs(a),
        "math.ctpop %a": lambda a, _: to_unsigned(a).bit_count(),
        "math.ctlz %a": lambda a, _: bits - to_unsigned(a).bit_length(),
        "math.cttz %a": lambda a, _: (a & -a).bit_length() - 1 if a else bits,
        "math.ipowi %a, %b": lambda a, b: (
            pow(a, b, 2**bits) if b >= 0 else a ** (-b % 2) * (abs(a) == 1) if a else None
        ),
    }


@pytest.mark.parametrize("bits", [1, 5, 8, 16, 32, 48, 64])
def test_integer_ops(bits):
    half, t = 2 ** (bits - 1), f"i{bits}"

    def wrap_signed(x):
        return (x + half) % (2 * half) - half

    def format_extension(name, from_=t, op_name="extsi"):
        return (
            f"%r = arith.{op_name} {name} : {from_} to i64"
            if from_ != "i64"
            else f"%r = arith.ori {name}, {name} : i64"
        )

    safe = f"""%zero = arith.constant 0 : {t}
               %one = arith.constant 1 : {t}
               %min = arith.constant {-half} : {t}
               %minus = arith.constant -1 : {t}
               %by_zero = arith.cmpi eq, %b, %zero : {t}
               %is_min = arith.cmpi eq, %a, %min : {t}
               %is_minus = arith.cmpi eq, %b, %minus : {t}
               %overflows = arith.andi %is_min, %is_minus : i1
               %bad = arith.ori %by_zero, %overflows : i1
               %safe = arith.select %bad, %one, %b : {t}\n"""
    cases = {
        f"{safe * ('%safe' in op)} {'%low, ' * ('extended' in op)}%v = {op} : {t}\n {format_extension('%v')}": (
            lambda a, b, reference=reference: None if (x := reference(a, b)) is None else wrap_signed(x)
        )
        for op, reference in create_integer_references(bits).items()
    }
    for name in ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"):
        body = f"%v = arith.cmpi {name}, %a, %b : {t}\n {format_extension('%v', 'i1', 'extui')}"
        view = (lambda x: x % (2 * half)) if name[0] == "u" else int
        cases[body] = lambda a, b, name=name, view=view: getattr(operator, name[-2:])(view(a), view(b))
    carry = f"%s, %v = arith.addui_extended %a, %b : {t}, i1\n {format_extension('%v', 'i1', 'extui')}"
    cases[carry] = lambda a, b: a % (2 * half) + b % (2 * half) >= 2 * half
    cases[f"%v = arith.uitofp %a : {t} to f64\n %r = arith.fptoui %v : f64 to i64"] = lambda a, _: (
        a % (2 * half) if bits < 64 else None
    )
    cases[f"%v = arith.sitofp %a : {t} to f32\n %r = arith.fptosi %v : f32 to i64"] = lambda a, _: (
        int(np.float32(a)) if a < 2**62 else None
    )
    numbers = sorted({wrap_signed(x) for x in (0, 1, -1, 2, 3, -7, 7, bits - 1, half, half - 1, half + 1, half // 3)})
    pairs = list(itertools.product(numbers, repeat=2))
    dtype = bool if bits == 1 else f"int{max(8, 1 << (bits - 1).bit_length())}"
    rows = run_elementwise(t, list(cases), np.array(pairs).astype(dtype), np.int64)
    for (body, reference), row in zip(cases.items(), rows, strict=True):
        for pair, actual in zip(pairs, row, strict=True):
            assert reference(*pair) in (None, actual), (body, pair, actual)


def create_signed_extremum(choose, zero):
    """NumPy's minimum and maximum propagate NaN, but do not order the two zeros."""
    return lambda a, b: np.where((a == 0) & (b == 0), np.where(np.signbit(a) == np.signbit(b), a, zero), choose(a, b))


EXACT_OPS = {
    "arith.addf %a, %b": np.add,
    "arith.subf %a, %b": np.subtract,
    "arith.mulf %a, %b": np.multiply,
    "arith.divf %a, %b": np.divide,
    "arith.remf %a, %b": np.fmod,
    "arith.minimumf %a, %b": create_signed_extremum(np.minimum, -0.0),
    "arith.maximumf %a, %b": create_signed_extremum(np.maximum, 0.0),
    "arith.negf %a": lambda a, _: -a,
    "math.copysign %a, %b": np.copysign,
    "math.absf %a": lambda a, _: abs(a),
    "math.roundeven %a": lambda a, _: np.rint(a),
}
APPROXIMATE_OPS = {
    "arith.minnumf %a, %b": np.fmin,
    "arith.maxnumf %a, %b": np.fmax,
    "math.powf %a, %b": np.power,
    "math.atan2 %a, %b": np.arctan2,
    "math.fma %a, %b, %a": lambda a, b: (a.astype(np.longdouble) * b + a).astype(a.dtype),
    "math.clampf %a to [%b, %b]": lambda a, b: np.where(np.isnan(a), a, b),
    "math.rsqrt %a": lambda a, _: 1 / np.sqrt(a),
    "math.round %a": lambda a, _: np.copysign(np.floor(abs(a.astype(float)) + 0.5), a),
} | {
    f"math.{name} %a": lambda a, _, name=name: getattr(np, name)(a)
    for name in ("sin", "cos", "tan", "asin", "acosh", "tanh", "exp", "expm1", "log", "log1p", "cbrt", "floor", "trunc")
}


def create_float_comparisons():
    def is_unordered(a, b):
        return np.isnan(a) | np.isnan(b)

    references = {"arith.cmpf ord, %a, %b": lambda a, b: ~is_unordered(a, b), "arith.cmpf uno, %a, %b": is_unordered}
    for name in ("eq", "ne", "lt", "le", "gt", "ge"):
        test = getattr(operator, name)
        references[f"arith.cmpf o{name}, %a, %b"] = lambda a, b, test=test: test(a, b) & ~is_unordered(a, b)
        references[f"arith.cmpf u{name}, %a, %b"] = lambda a, b, test=test: test(a, b) | is_unordered(a, b)
    return references | {
        f"math.{name} %a": lambda a, _, name=name: getattr(np, name)(a) for name in ("isnan", "isinf", "isfinite")
    }


@pytest.mark.parametrize("bits", [16, 32, 64])
@np.errstate(all="ignore")
def test_float_ops(bits):
    t, info, tests = f"f{bits}", np.finfo(f"float{bits}"), create_float_comparisons()
    numbers = [0.0, -0.0, 1, -1.5, 2.5, 0.1, 1 / 3, 7, math.inf, -math.inf, math.nan, info.max, info.smallest_subnormal]
    pairs = np.array(list(itertools.product(numbers, repeat=2)), info.dtype)
    widen = "%r = arith.extf %v : {} to f64" if bits < 64 else "%r = math.copysign %v, %v : {}"
    bodies = [f"%v = {op} : {t}\n {widen.format(t)}" for op in (*EXACT_OPS, *APPROXIMATE_OPS)]
    bodies += [f"%v = {op} : {t}\n %r = arith.uitofp %v : i1 to f64" for op in tests]
    rows = run_elementwise(t, bodies, pairs, np.float64)
    for (op, reference), row in zip((EXACT_OPS | APPROXIMATE_OPS | tests).items(), rows, strict=True):
        expected = reference(*pairs.T).astype(float)
        np.testing.assert_allclose(row, expected, rtol=4 * float(info.eps) * (op in APPROXIMATE_OPS), err_msg=op)
        if op in EXACT_OPS:
            assert (np.signbit(row) == np.signbit(expected))[expected == 0].all(), op


@np.errstate(all="ignore")
def test_narrow_floats_round_to_nearest_even():
    random = np.random.default_rng(1)
    halves = random.integers(0, 0x7BFF, 300).astype(np.uint16)
    ties = (halves.view(np.float16).astype("f4") + (halves + 1).view(np.float16).astype("f4")) / 2
    others = random.integers(0, 0x7F7FFFFF, 300).astype(np.uint32) & 0xFFFFC000
    numbers = np.concatenate([ties, -np.nextafter(ties, 0), others.view("f4"), np.float32([65519, 65520, 3.4e38])])
    bodies = [f"%v = arith.truncf %a : f32 to {t}\n %r = arith.extf %v : {t} to f64" for t in ("f16", "bf16")]
    half, bfloat = run_elementwise("f32", bodies, np.stack([numbers, numbers], axis=1), np.float64)
    words = numbers.view(np.uint32)
    np.testing.assert_array_equal(half, numbers.astype(np.float16))
    np.testing.assert_array_equal(bfloat, ((words + 0x7FFF + (words >> 16 & 1)) & 0xFFFF0000).view("f4"))


def test_float_constants_are_exact():
    singles = [0x7F800000, 0xFF800000, 0x7FC00000, 0x80000000, 1, 0x7F7FFFFF, 0x3DCCCCCD, 0x15AE43FD, 0x4B800001]
    doubles = [0x7FF0 << 48, 0x7FF8 << 48 | 5, 1, 0x7FEFFFFFFFFFFFFF, 0x3FB999999999999A, 0x4340000000000001]
    bodies = [
        f"""%c = arith.constant {word:#010x} : f32
            %v = arith.bitcast %c : f32 to i32
            %r = arith.extui %v : i32 to i64"""
        for word in singles
    ]
    bodies += [f"%c = arith.constant {word:#018x} : f64\n %r = arith.bitcast %c : f64 to i64" for word in doubles]
    assert run_elementwise("i8", bodies, np.zeros((1, 2), np.int8), np.int64)[:, 0].tolist() == singles + doubles


def test_powers_by_integers():
    pairs = np.array(list(itertools.product([2.0, -1.5, 0.5], [0.0, 1, 5, -3])))
    body = "%n = arith.fptosi %b : f64 to i32\n %r = math.fpowi %a, %n : f64, i32"
    np.testing.assert_allclose(run_elementwise("f64", [body], pairs, np.float64)[0], np.power(*pairs.T), rtol=1e-15)


def test_complex_ops():
    unary = {name: getattr(np, name) for name in "exp expm1 log log1p sqrt sin cos tan tanh conj sign".split()}  # noqa: SIM905
    unary |= {"neg": np.negative, "rsqrt": lambda z: 1 / np.sqrt(z)}
    binary = {"add": np.add, "sub": np.subtract, "mul": np.multiply, "div": np.divide, "pow": np.power}
    pairs = np.array(list(itertools.product([1 + 2j, -3 + 0.5j, -4 - 1j, 0.25 - 0.125j, -2 + 0j, 30 + 1j], repeat=2)))
    bodies = [f"%r = complex.{name} %a : complex<f64>" for name in unary]
    bodies += [f"%r = complex.{name} %a, %b : complex<f64>" for name in binary]
    bodies.append(
        """%x = complex.abs %a : complex<f64>
           %y = complex.angle %a : complex<f64>
           %r = complex.create %x, %y : complex<f64>"""
    )
    bodies.append("%n = arith.constant -3 : i32\n %r = complex.powi %a, %n : complex<f64>, i32")
    bodies.append("%r = complex.constant [1.5, -2.0] : complex<f64>")
    a, b = pairs.T
    expected = [f(a) for f in unary.values()] + [f(a, b) for f in binary.values()] + [abs(a) + 1j * np.angle(a)]
    expected += [a**-3, np.full_like(a, 1.5 - 2j)]
    np.testing.assert_allclose(run_elementwise("complex<f64>", bodies, pairs, np.complex128), expected, rtol=1e-12)
