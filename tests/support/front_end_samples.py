"""The Fortran samples that need the front end's repairs, and what they must give."""

import re

from support.tools import ROOT

SAMPLE_DIRECTORY = ROOT / "tests" / "integration" / "fortran" / "front_end"
SAMPLES = ("free_form.f90", "fixed_form.f")
ARGUMENT, EXPECTED_RESULT = [1, 2, 9000, 4], [1, 20, 7003, 4]


def assert_is_repaired(ir):
    """The constants 7001 and 7002 appear only in the two masks."""
    assert "constant 7001" in ir
    assert "constant 7002" in ir
    assert re.search(r"call @_QPreplacement", ir)
