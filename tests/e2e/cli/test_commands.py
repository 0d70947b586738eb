import json

import pytest
from typer.testing import CliRunner

from accforge.cli.client import Client, ClientError
from accforge.cli.main import app
from accforge.jobs.request import JobRequest
from support.jobs import FAST_REQUEST, GPU_MODULE_REQUEST, OPENACC_REQUEST, UNDEFINED_VALUE
from support.tools import find_llvm_tool

FORTRAN = """\
module sizes
  integer, parameter :: n = SIZE
end module

subroutine clear(x)
  use sizes
  real :: x(n)
  integer :: i
  !$acc parallel loop
  do i = 1, n
    x(i) = 0
  end do
end subroutine
"""


@pytest.fixture(autouse=True)
def in_empty_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("ACCFORGE_SERVER", raising=False)


def run_accforge(command, stdin=None):
    return CliRunner().invoke(app, command.split(), input=stdin, catch_exceptions=False)


def test_a_cubin_is_the_same_in_process_and_from_a_server(server, tmp_path):
    (tmp_path / "scale.mlir").write_text(OPENACC_REQUEST["source"])
    local = run_accforge("compile scale.mlir -o here.cubin -v")
    remote = run_accforge(f"compile scale.mlir --emit cubin --server {server.url}")
    assert (local.exit_code, local.stdout, remote.exit_code, remote.stderr) == (0, "", 0, "")
    assert "(sm_90, nvrtc)" in local.stderr
    assert remote.stdout_bytes.startswith(b"\x7fELF")
    assert remote.stdout_bytes == (tmp_path / "here.cubin").read_bytes()


def test_standard_input_to_a_manifest():
    result = run_accforge("compile - --pipeline= --emit manifest -t sm_80", GPU_MODULE_REQUEST["source"])
    assert [(item["name"], item["target"]) for item in json.loads(result.stdout)] == [("fill", "sm_80")]


def test_invalid_ir_writes_a_diagnostic_and_no_file(tmp_path):
    result = run_accforge("compile - -o out.mlir", UNDEFINED_VALUE["source"])
    assert result.exit_code == 1
    assert result.stderr.startswith("<stdin>:2:10: error: ")
    assert list(tmp_path.iterdir()) == []


def test_fortran_goes_through_flang_and_keeps_its_lines(tmp_path):
    find_llvm_tool("flang")
    (tmp_path / "clear.f90").write_text(FORTRAN)
    result = run_accforge("compile clear.f90 -cpp -DSIZE=1000 --emit cuda")
    assert result.exit_code == 0, result.stderr
    assert f' "{tmp_path}/clear.f90"\n' in result.stdout
    assert "#line 11\n" in result.stdout
    assert [path.name for path in tmp_path.iterdir()] == ["clear.f90"]


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("compile missing.mlir", 1, "missing.mlir: No such file or directory"),
        ("compile - -t sm_1", 2, "unknown target 'sm_1'"),
        ("compile - --label bare", 2, "KEY=VALUE"),
        ("compile - --pipeline= --emit ptx", 1, "holds no kernel"),
        ("compile - --server no-scheme", 1, "no answer from"),
        ("serve --workers 0", 2, "workers: must be greater than 0"),
        ("serve --max-body much", 2, "max_body: "),
    ],
)
def test_usage_errors_print_one_line(command, status, message):
    result = run_accforge(command, "")
    [line] = result.stderr.splitlines()
    assert result.exit_code == status
    assert message in line


def test_jobs_commands_list_show_and_replay(server, monkeypatch):
    monkeypatch.setenv("ACCFORGE_SERVER", server.url)
    job = server.submit(**FAST_REQUEST, filename="\x1b[2J.mlir", labels={"suite": "cli"})

    header, row = run_accforge("jobs list --label suite=cli --since 2020-01-01").stdout.splitlines()
    assert header.split() == ["ID", "CREATED", "STATUS", "FILE", "PIPELINE"]
    assert row.startswith(job["id"])
    assert row.split()[-3:] == ["succeeded", "\\x1b[2J.mlir", "acc-implicit-data"]
    assert json.loads(run_accforge(f"jobs show {job['id']} --json").stdout) == job
    assert "0  acc-implicit-data" in run_accforge(f"jobs show {job['id']}").stdout
    assert f"The output equals that of {job['id']}" in run_accforge(f"jobs replay {job['id']}").stdout
    assert run_accforge("jobs show none").stderr == "accforge: error: there is no job 'none'\n"


def test_client_submits_reads_and_deletes_job(server):
    with Client(server.url) as client:
        job = client.job(client.submit(JobRequest(**FAST_REQUEST), wait=False).id, wait=True)
        assert (client.source(job.id), client.ir_after_step(job.id, 0)) == (FAST_REQUEST["source"], job.output)
        assert job.steps[0].pass_name in [item.name for item in client.passes()]
        assert client.cancel(job.id) == job
        client.delete(job.id)
        with pytest.raises(ClientError, match="no job"):
            client.job(job.id)
