"""Runs the RUN lines of every file under filecheck/, with `accforge-opt` in process."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from accforge.passes.manager.table import PASS_LOADERS
from support.opt import try_opt

FILECHECK_DIRECTORY = Path(__file__).parent
FILES = sorted(path for path in FILECHECK_DIRECTORY.rglob("*") if path.suffix in (".mlir", ".fir"))


def read_run_lines(path):
    return "\n".join(re.findall(r"^// *RUN: *(.*)$", path.read_text(), re.MULTILINE)).replace("\\\n", " ")


def run_stage(argv, text):
    """One command of a RUN line's pipe; `not` in front demands failure and `2>&1` adds standard error."""
    must_fail = argv[0] == "not"
    tool, *flags = (argument for argument in argv[must_fail:] if argument != "2>&1")
    if tool == "accforge-opt":
        result = try_opt(text, *flags)
        status, stdout, stderr = result.status, result.stdout, result.stderr
    else:
        assert tool == "filecheck", f"unknown tool {tool}"
        command = [Path(sys.executable).with_name("filecheck"), *flags]
        done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
        status, stdout, stderr = done.returncode, done.stdout, done.stderr
    assert bool(status) == must_fail, stdout + stderr
    return stderr + stdout if "2>&1" in argv else stdout


@pytest.mark.parametrize("path", FILES, ids=lambda path: str(path.relative_to(FILECHECK_DIRECTORY)))
def test_run_lines(path):
    lines = read_run_lines(path)
    assert lines, "no RUN line"
    for line in lines.replace("%s", shlex.quote(str(path))).splitlines():
        text = ""
        for stage in line.split(" | "):
            text = run_stage(shlex.split(stage), text)


def test_every_pass_has_a_filecheck_test():
    tested_names = {name for path in FILES for name in re.findall(r"\w[\w-]*", read_run_lines(path))}
    assert sorted(PASS_LOADERS.keys() - tested_names) == []
