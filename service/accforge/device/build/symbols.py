"""The external symbols that generated code may use in a run: the runtime's, and these from the C library."""

_MATH_FUNCTIONS = """
    acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp10 exp2 expm1 fabs fdim floor
    fma fmax fmin fmod frexp hypot ilogb j0 j1 jn ldexp lgamma llrint llround log log10 log1p log2 logb lrint lround
    nearbyint nextafter pow remainder rint round roundeven scalbn sin sincos sinh sqrt tan tanh tgamma trunc y0 y1 yn
"""
_MEMORY_FUNCTIONS = ("malloc", "calloc", "free", "memcpy", "memmove", "memset", "memcmp", "__tls_get_addr")
_OUTPUT_FUNCTIONS = ("printf", "snprintf", "puts", "putchar")
_C_LIBRARY = frozenset(
    (
        *(name + suffix for name in _MATH_FUNCTIONS.split() for suffix in ("", "f")),
        *_MEMORY_FUNCTIONS,
        *_OUTPUT_FUNCTIONS,
    )
)


def is_allowed_symbol(symbol: str) -> bool:
    return symbol in _C_LIBRARY or symbol.startswith("accforge_")
