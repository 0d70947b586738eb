import shlex

import pytest
from typer.testing import CliRunner

from accforge.cli.main import app
from support.jobs import UNDEFINED_VALUE


@pytest.fixture
def jobs(server):
    return lambda arguments: CliRunner().invoke(app, ["jobs", *shlex.split(arguments), "--server", server.url])


def test_a_draft_is_found_kept_exported_and_deleted(server, jobs):
    job_id = server.submit(**UNDEFINED_VALUE | {"filename": "sketch.mlir"}, draft=True)["id"]
    search = "list -q 'SKETCH undecl' --status failed --filename sketch.mlir --pass acc-to-gpu --until 2999-01-01"
    assert job_id not in jobs(search).stdout
    assert "failed (input, draft)" in jobs(f"{search} --drafts").stdout
    jobs(f"keep {job_id}")
    assert job_id in jobs(search).stdout
    assert jobs(f"export {job_id} curl").stdout_bytes == server.fetch(f"/v1/jobs/{job_id}/export/curl")

    deletion = jobs(f"delete {job_id} none")
    assert (deletion.exit_code, deletion.stdout) == (1, f"Deleted {job_id}.\n")
    assert "there is no job 'none'" in deletion.stderr
    assert job_id not in jobs(search).stdout


def test_prune(jobs):
    assert jobs("prune --older-than 52w --max-size 1TiB").stdout.startswith("Deleted 0 jobs; ")
    for arguments, message in [
        ("", "give --older-than"),
        ("--older-than 30", "as in 30d"),
        ("--max-size x", "max_size"),
    ]:
        result = jobs(f"prune {arguments}")
        assert (result.exit_code, message in result.stderr) == (2, True)
