"""Typical scientific programs compute the same values as flang's build without OpenACC."""

import re

import numpy as np
import pytest

from support.fortran import SCIENCE_PROGRAMS, generate_inputs, get_flang_output, read_program
from support.opt import run_opt
from support.run import run_program
from support.tools import lower_fortran, run_fir_opt

COUNT = 240
FORMS = ["-emit-hlfir", "-emit-fir"]
# The programs declare their arrays in many shapes.
ENTRY = "subroutine entry(n, x, y, k)\ninteger k(n)\nreal(8) x(n), y(n)\ncall {}(n, x, y, k)\nend\n"


def tokenize_output(text):
    """List-directed output may choose its number of digits."""
    return [pytest.approx(float(word), 1e-6) if re.fullmatch(r"-?\d+\.\d+", word) else word for word in text.split()]


def lower_program(name, form):
    return lower_fortran(read_program(name) + ENTRY.format(name), form)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", SCIENCE_PROGRAMS)
def test_values(name, form):
    values, printed = get_flang_output(tuple(SCIENCE_PROGRAMS), COUNT)[name]
    outcome = run_program(lower_program(name, form), "_QPentry", [COUNT, *generate_inputs(COUNT)], seed=3)
    assert outcome.launches
    np.testing.assert_allclose(np.concatenate(outcome.args[1:]), values, rtol=1e-6, atol=1e-9)
    assert tokenize_output(outcome.stdout) == tokenize_output(printed)


@pytest.mark.parametrize("form", FORMS)
def test_round_trip(form):
    source = lower_fortran("".join(map(read_program, SCIENCE_PROGRAMS)), form)
    assert run_fir_opt(run_opt(source)) == run_fir_opt(source)
