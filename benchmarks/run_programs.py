"""Time a warm server from POST to the values of a finished run, uncached, with a cubin for each kernel."""

import argparse
import runpy
import sys
import tempfile
from pathlib import Path
from statistics import median

import numpy as np
from comparison import measure_seconds
from server_process import start_server

from accforge.cli.client import Client
from accforge.cli.commands.job_options import read_input
from accforge.executor.run.json_arrays import to_json
from accforge.jobs.request import JobOptions, JobRequest, RunRequest


def measure_program(client: Client, path: Path, run: RunRequest, rounds: int) -> list[float]:
    filename, source, _ = read_input(path, None, [])
    request = JobRequest(source=source, filename=filename, targets=["sm_90"], options=JobOptions(cache=False), run=run)

    def submit_job() -> None:
        if (job := client.submit(request)).status != "succeeded":
            sys.exit(f"{path} did not run\n{job.log}")

    return [measure_seconds(submit_job) for _ in range(rounds)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "directory",
        type=Path,
        help="programs, and a cases.py whose CASES maps each file's name to a function "
        "from a NumPy generator to an object with `entry` and `args`",
    )
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    cases = runpy.run_path(str(arguments.directory / "cases.py"))["CASES"]
    with tempfile.TemporaryDirectory() as temporary_directory, start_server(Path(temporary_directory)) as client:
        print(f"{'file':<24}{'median':>10}{'slowest':>10}")
        for name, make_case in cases.items():
            case = make_case(np.random.default_rng(0))
            run = RunRequest(entry=case.entry, args=[to_json(np.asarray(value)) for value in case.args])
            times = measure_program(client, arguments.directory / name, run, arguments.rounds)
            print(f"{name:<24}{median(times):>8.2f} s{max(times):>8.2f} s", flush=True)


if __name__ == "__main__":
    main()
