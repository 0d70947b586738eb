"""Compare the output of two builds of a Fortran program. The GPU archive runs this file on Python 3.10 or newer."""

import math
import re
from itertools import zip_longest

_REAL = re.compile(r"-?\d*\.\d+([DE][-+]?\d+)?")


def find_output_difference(actual, expected, tolerance):
    """Describe the first token that differs, or return None. Reals are compared to the relative `tolerance`."""
    for index, (left, right) in enumerate(zip_longest(actual.split(), expected.split(), fillvalue="")):
        if left != right and not _are_close_reals(left, right, tolerance):
            return f"token {index} is {left!r}, expected {right!r}"
    return None


def _are_close_reals(left, right, tolerance):
    if not (_REAL.fullmatch(left) and _REAL.fullmatch(right)):
        return False
    values = (float(token.replace("D", "E")) for token in (left, right))
    return math.isclose(*values, rel_tol=tolerance, abs_tol=tolerance * 1e-4)
