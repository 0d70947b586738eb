"""Names and arguments that are not UTF-8, as a Latin-1 file system or terminal gives them."""

import json
import os
import subprocess

import pytest

from accforge.cli.client import Client
from support.jobs import FAST_REQUEST, OPENACC_REQUEST, UNDEFINED_VALUE, generate_addition_chain
from support.server import ACCFORGE
from support.tools import find_llvm_tool

LATIN_1 = os.fsdecode("café".encode("latin-1"))
REPLACED = "caf\ufffd"


def run_accforge(*arguments):
    return subprocess.run([ACCFORGE, *arguments], capture_output=True, text=True, errors="surrogateescape")


def post_json(server, request):
    headers = {"Content-Type": "application/json"}
    return server.http.post("/v1/jobs?wait=100", content=json.dumps(request), headers=headers)


def test_a_file_is_compiled_run_and_found(server, tmp_path):
    file = tmp_path / f"{LATIN_1}.mlir"
    file.write_text(generate_addition_chain(1))
    assert "result 0: 6" in run_accforge("run", file, "--entry=f", "--arg=3").stdout
    file.write_text(UNDEFINED_VALUE["source"])
    assert f"{REPLACED}.mlir:2:10: error: " in run_accforge("compile", file, f"--server={server.url}").stderr
    listing = run_accforge("jobs", "list", "--json", f"--filename={file}", f"--server={server.url}")
    assert [job["filename"] for job in json.loads(listing.stdout)["items"]] == [f"{tmp_path}/{REPLACED}.mlir"]


def test_a_fortran_file_gives_a_cubin(tmp_path):
    find_llvm_tool("flang")
    file = tmp_path / f"{LATIN_1}.f90"
    file.write_text("subroutine s(a)\nreal a(9)\n!$acc parallel loop\ndo i = 1, 9\na(i) = i\nend do\nend\n")
    result = run_accforge("compile", file, "-o", tmp_path / f"{LATIN_1}.cubin")
    assert (result.returncode, "Generating implicit" in result.stderr) == (0, True), result.stderr
    assert (tmp_path / f"{LATIN_1}.cubin").read_bytes().startswith(b"\x7fELF")


def test_all_routes_give_a_file_the_same_name(server):
    post_json(server, FAST_REQUEST | {"filename": f"{LATIN_1}.1"}).raise_for_status()
    server.http.post("/v1/compile?filename=caf%E9.1", content="").raise_for_status()
    with Client(server.url) as client:
        client.compile("", filename=f"{LATIN_1}.1")
    assert len(server.list_job_ids(filename=f"{REPLACED}.1")) == 3


def test_a_location_finds_its_attached_file(server):
    source = '%0 = arith.constant 1 : i32\n"arith.addi"(%0) : (i32) -> i32 loc("caf\\E9.f90":1:1)'
    job = post_json(server, {"source": source, "files": {f"{LATIN_1}.f90": "quoted line"}}).json()
    assert (job["diagnostics"][0]["file"], "quoted line" in job["log"]) == (f"{REPLACED}.f90", True)
    assert f"{REPLACED}.f90" in server.http.get(f"/v1/jobs/{job['id']}/source/lines").json()["files"]


def test_every_file_of_a_job_with_such_a_location_is_served(server):
    source = OPENACC_REQUEST["source"]
    lines = [f'{line} loc("caf\\E9.f90":3:1)' if "memref.store" in line else line for line in source.splitlines()]
    job = server.submit(**OPENACC_REQUEST | {"source": "\n".join(lines)})
    artifacts = job["kernels"][0]["artifacts"]
    for path in (f"/v1/jobs/{job['id']}/output", artifacts["cuda"]):
        assert f"{REPLACED}.f90" in server.http.get(f"{path}/lines").json()["files"]
    for path in (*artifacts.values(), f"{artifacts['ptx']}/lines", f"/v1/jobs/{job['id']}/export/curl"):
        assert server.fetch(path)


@pytest.mark.parametrize(
    "fields",
    [
        {"source": LATIN_1},
        {"pipeline": LATIN_1},
        {"labels": {"a": LATIN_1}},
        {"labels": {LATIN_1: "a"}},
        {"files": {"a": LATIN_1}},
        {"run": {"entry": LATIN_1}},
        {"run": {"entry": "f", "args": [LATIN_1]}},
        {LATIN_1: 1},
    ],
)
def test_other_fields_are_refused_with_the_cause(server, fields):
    reply = post_json(server, FAST_REQUEST | fields)
    assert (reply.status_code, "is not UTF-8 text" in reply.json()["detail"]) == (422, True)


@pytest.mark.parametrize(
    "arguments",
    [["compile", "/dev/null", f"--label=a={LATIN_1}"], ["jobs", "list", "-q", LATIN_1], ["jobs", "show", LATIN_1]],
)
def test_other_arguments_are_refused_with_the_cause(server, arguments):
    result = run_accforge(*arguments, f"--server={server.url}")
    assert (result.returncode, result.stderr.count("\n"), "UTF-8" in result.stderr) == (2, 1, True), result.stderr


def test_a_data_directory_is_refused_with_the_cause(tmp_path):
    result = run_accforge("migrate", f"--data-dir={tmp_path / LATIN_1}")
    assert (result.returncode, "is not UTF-8; choose another --data-dir" in result.stderr) == (1, True)
    assert list(tmp_path.iterdir()) == []
