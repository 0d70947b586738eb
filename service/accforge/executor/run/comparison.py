"""Compare a parallel run's values with a sequential run's."""

from collections.abc import Sequence

import numpy as np

from accforge.executor.run.arguments import Argument
from accforge.executor.run.json_arrays import Array, to_json
from accforge.jobs.models import Comparison, Difference


def compare_runs(parallel: Sequence[Array], sequential: Sequence[Array], arguments: Sequence[Argument]) -> Comparison:
    """Each list holds the values of the arguments, and then the results."""
    differences = []
    for value_index, (parallel_value, sequential_value) in enumerate(zip(parallel, sequential, strict=True)):
        if (difference := _find_first_difference(parallel_value, sequential_value)) is None:
            continue
        if value_index < len(arguments):
            difference.argument, difference.name = value_index, arguments[value_index].name
            difference.unchanged = np.array_equal(parallel_value, arguments[value_index].array, equal_nan=True)
        else:
            difference.result = value_index - len(arguments)
        differences.append(difference)
    first = min(differences, key=lambda difference: difference.unchanged, default=None)
    return Comparison(equal=first is None, first_difference=first)


def _find_first_difference(parallel: Array, sequential: Array) -> Difference | None:
    if parallel.shape != sequential.shape:
        return Difference(index=None, parallel=list(parallel.shape), sequential=list(sequential.shape))
    is_close = _compare_elements(parallel, sequential)
    if is_close.all():
        return None
    index = tuple(map(int, np.unravel_index(np.argmin(is_close), parallel.shape)))
    parallel_value, sequential_value = (to_json(np.asarray(array[index])) for array in (parallel, sequential))
    return Difference(index=list(index), parallel=parallel_value, sequential=sequential_value)


def _compare_elements(parallel: Array, sequential: Array) -> Array:
    """Floats must agree in half of their digits, because a reduction adds in another order.

    Cancellation leaves an error that scales with the operands, so elements near zero get some room too.
    """
    if parallel.dtype.kind not in "fc":
        return np.asarray(parallel == sequential)
    epsilon = float(np.finfo(parallel.dtype).eps)
    with np.errstate(all="ignore"):
        scale = float(np.abs(sequential[np.isfinite(sequential)]).max(initial=0))
        return np.asarray(np.isclose(parallel, sequential, epsilon**0.5, epsilon * scale, equal_nan=True))
