"""`accforge-opt`, in process."""

from dataclasses import dataclass
from io import BytesIO, StringIO

from accforge.cli.opt import main


@dataclass
class OptResult:
    status: int
    stdout: str
    stderr: str


def try_opt(source, *flags):
    stdout, stderr = BytesIO(), StringIO()
    status = main.run_opt(flags, BytesIO(source if isinstance(source, bytes) else source.encode()), stdout, stderr)
    return OptResult(status, stdout.getvalue().decode(), stderr.getvalue())


def run_opt(source, *flags):
    """The output of a run that must succeed."""
    result = try_opt(source, *flags)
    assert result.status == 0, result.stderr
    return result.stdout


def get_opt_error(source, *flags):
    """The diagnostics of a run that must fail."""
    result = try_opt(source, *flags)
    assert result.status == 1, result.stdout
    return result.stderr
