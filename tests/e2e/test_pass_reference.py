import subprocess
import sys

from support.tools import ROOT


def test_the_pass_reference_is_current():
    script = ROOT / "scripts" / "pass_reference.py"
    page = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True).stdout
    assert page == (ROOT / "docs" / "users" / "passes.md").read_text(), "run `make docs`"
