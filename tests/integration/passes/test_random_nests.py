import random

import numpy as np
import pytest

from support.devices import DEVICES
from support.nests import ROWS, format_program, generate_nest
from support.run import run_program

NESTS_IN_A_RUN = 8


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("seed", range(8))
def test_parallel_results_equal_sequential_python(seed, device):
    rng = random.Random(seed)
    nests = [generate_nest(rng) for _ in range(NESTS_IN_A_RUN)]
    outputs = [np.arange(ROWS * nest.cells).reshape(ROWS, -1) for nest in nests]
    totals = [rng.randint(-999, 999) for _ in nests]
    arguments = [item for pair in zip(outputs, totals, strict=True) for item in pair]

    run = run_program(format_program(nests), "all", [*arguments, 0], seed=seed, device=device)

    for index, (nest, output, total) in enumerate(zip(nests, outputs, totals, strict=True)):
        assert run.args[2 * index + 1] == nest.expected(output, total), nest
        assert np.array_equal(run.args[2 * index], output), nest
