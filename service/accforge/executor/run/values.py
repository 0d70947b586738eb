"""Numbers between JSON, NumPy and the bytes that a run reads and writes."""

import json
import math
from typing import Any

import numpy as np
from pydantic import JsonValue

from accforge.codegen.host.passing_conventions import BufferLayout, ElementType
from accforge.executor.run.json_arrays import NON_FINITE, Array

_BUFFER_ALIGNMENT = 16
_BFLOAT_SHIFT = 16


class InvalidValueError(Exception):
    """The message is a predicate, to be appended to the name of the argument."""


def _get_dtype(element: ElementType) -> np.dtype[Any]:
    letter = {"float": "f", "complex": "c", "unsigned": "u", "bfloat": "u"}.get(element.kind, "i")
    return np.dtype(f"<{letter}{element.size}")


def _describe_value(value: JsonValue) -> str:
    return "a list" if isinstance(value, list) else "an object" if isinstance(value, dict) else json.dumps(value)[:40]


def _flatten_array(value: JsonValue, shape: tuple[int | None, ...]) -> tuple[list[JsonValue], tuple[int, ...]]:
    items, sizes = [value], []
    for axis, expected in enumerate(shape):
        rows = [item for item in items if isinstance(item, list)]
        if len(rows) < len(items):
            actual = f"has {axis}" if axis else f"is {_describe_value(value)}"
            raise InvalidValueError(f"must be an array of {len(shape)} dimension{'s' * (len(shape) > 1)}, but {actual}")
        lengths = sorted(set(map(len, rows)))
        if len(lengths) > 1:
            raise InvalidValueError(
                f"is ragged: dimension {axis + 1} has lists of {lengths[0]} and {lengths[-1]} elements"
            )
        sizes.append(lengths[0] if lengths else expected or 0)
        if expected not in (None, sizes[-1]):
            raise InvalidValueError(f"must have {expected} elements in dimension {axis + 1}, but has {sizes[-1]}")
        items = [item for row in rows for item in row]
    return items, tuple(sizes)


def _parse_real(item: JsonValue, max_magnitude: float) -> float:
    number = NON_FINITE.get(item) if isinstance(item, str) else item
    if isinstance(number, bool) or not isinstance(number, int | float):
        raise InvalidValueError(f"must be a number, but is {_describe_value(item)}")
    if max_magnitude < abs(number) != math.inf:
        raise InvalidValueError(f"must be at most {max_magnitude:.4g} in size, but is {_describe_value(item)}")
    return number


def _parse_integer(item: JsonValue, element: ElementType) -> int:
    number = int(item) if isinstance(item, float) and item.is_integer() and abs(item) <= 2**53 else item
    if element.kind == "boolean":
        if not isinstance(number, int) or number not in (0, 1):
            raise InvalidValueError(f"must be true or false, but is {_describe_value(item)}")
        return number
    if isinstance(number, bool) or not isinstance(number, int):
        raise InvalidValueError(f"must be an integer, but is {_describe_value(item)}")
    half = 1 << (element.bits - 1)
    lower_bound, upper_bound = (
        0 if element.kind == "unsigned" else -half,
        (half if element.kind == "signed" else 2 * half) - 1,
    )
    if not lower_bound <= number <= upper_bound:
        raise InvalidValueError(f"must be from {lower_bound} to {upper_bound}, but is {_describe_value(item)}")
    return number - 2 * half if number >= half and element.kind == "integer" else number


def _parse_complex(item: JsonValue, max_magnitude: float) -> complex:
    if isinstance(item, list) and len(item) != 2:
        raise InvalidValueError(f"must be a pair [real, imaginary], but is a list of {len(item)}")
    return complex(*(_parse_real(part, max_magnitude) for part in (item if isinstance(item, list) else [item])))


def _get_max_magnitude(element: ElementType) -> float:
    """Anything above this would round to infinity."""
    if element.kind not in ("float", "bfloat", "complex"):
        return math.inf
    float_info = np.finfo(np.float32 if element.kind == "bfloat" else _get_dtype(element))
    return float(float_info.max) * (1 + float(float_info.eps) / 4) if float_info.bits < 64 else float(float_info.max)


def from_json(value: JsonValue, element: ElementType, shape: tuple[int | None, ...]) -> Array:
    """The value as it lies in memory. Raises BadValueError."""
    items, sizes = _flatten_array(value, shape)
    numbers: list[complex] = []
    max_magnitude = _get_max_magnitude(element)
    try:
        for item in items:
            if element.kind in ("float", "bfloat"):
                numbers.append(_parse_real(item, max_magnitude))
            else:
                numbers.append(
                    _parse_complex(item, max_magnitude) if element.kind == "complex" else _parse_integer(item, element)
                )
    except InvalidValueError as error:
        index = "".join(f"[{subscript}]" for subscript in np.unravel_index(len(numbers), sizes))
        raise InvalidValueError(f"at {index} {error}" if index else error) from None
    if element.kind != "bfloat":
        return np.array(numbers, _get_dtype(element)).reshape(sizes)
    bits = np.array(numbers, np.float32).view(np.uint32).astype(np.uint64)
    nearest_even = (bits + 0x7FFF + ((bits >> _BFLOAT_SHIFT) & 1)) >> _BFLOAT_SHIFT
    return nearest_even.astype(np.uint16).reshape(sizes)


def to_buffer(array: Array, placement: BufferLayout) -> bytes:
    """Padded in front, so that the data ends where the run's buffer does."""
    buffer = np.zeros(placement.element_count, array.dtype)
    strides = [stride * array.itemsize for stride in placement.strides]
    if array.size:
        np.lib.stride_tricks.as_strided(buffer[placement.first_index :], array.shape, strides)[...] = array
    return bytes(-buffer.nbytes % _BUFFER_ALIGNMENT) + buffer.tobytes()


def from_output(shape: bytes, data: bytes, element: ElementType) -> Array:
    array = np.frombuffer(data, _get_dtype(element))
    if element.kind == "boolean":
        array = array != 0
    elif element.kind == "bfloat":
        array = (array.astype(np.uint32) << _BFLOAT_SHIFT).view(np.float32)
    return array.reshape(np.frombuffer(shape, "<i8").tolist())
