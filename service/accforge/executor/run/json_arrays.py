"""NumPy arrays as the JSON of a run's arguments and results."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import JsonValue

Array = NDArray[Any]
NON_FINITE = {"nan": math.nan, "inf": math.inf, "-inf": -math.inf}


def to_json(array: Array) -> JsonValue:
    """A complex number is the pair [real, imaginary]."""
    if array.dtype.kind == "c":
        array = np.stack([array.real, array.imag], axis=-1)
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        numbers, array = array, array.astype(object)
        for name, number in NON_FINITE.items():
            array[np.isnan(numbers) if math.isnan(number) else numbers == number] = name
    value: JsonValue = array.tolist()
    return value
