"""Schemathesis sends valid and invalid requests to every route of a real server. None may get a 5xx."""

import os
import subprocess
import sys
from pathlib import Path

from support.jobs import OPENACC_REQUEST

EXAMPLES = os.environ.get("FUZZ_EXAMPLES", "8")
SEED = os.environ.get("FUZZ_SEED", "1")
# The coverage phase takes four times as long as the sample that CI runs.
PHASES = "coverage,fuzzing" if "FUZZ_EXAMPLES" in os.environ else "fuzzing"
# A made-up id is always a 404, so requests name a job that has steps and kernels.
CONFIG = """
[dictionaries.indices]
values = [0, 1, 5]
[parameters]
"path.index" = {{ dictionary = "indices", probability = 0.6 }}
[[operations]]
exclude-method = "DELETE"
parameters = {{ "path.job_id" = "{job}" }}
[[operations]]
include-method = "DELETE"
parameters = {{ "path.job_id" = "{spare}" }}
"""


def test_no_request_gets_a_server_error(start_server, tmp_path):
    server = start_server()
    job, deletable_job = server.submit(**OPENACC_REQUEST), server.submit(source="")
    (tmp_path / "schemathesis.toml").write_text(CONFIG.format(job=job["id"], spare=deletable_job["id"]))
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json", "--no-color"]
    command += ["--checks=not_a_server_error", f"--seed={SEED}", f"--max-examples={EXAMPLES}", "--mode=all"]
    command += [f"--phases={PHASES}", "--generation-database=none", "--suppress-health-check=all"]
    environment = os.environ | {"NO_PROXY": "127.0.0.1"}
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    assert server.job(job)["status"] == "succeeded"
    operations = sum(map(len, server.http.get("/openapi.json").json()["paths"].values()))
    assert f"Tested: {operations}\n" in result.stdout
