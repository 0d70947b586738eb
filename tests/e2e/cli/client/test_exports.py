"""Each export, used as its reader would use it."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from accforge.cli.opt.flags import parse_flags
from accforge.history.opt_arguments import BOOLEAN_FLAGS, format_opt_flags, parse_request_fields
from accforge.jobs.request import JobOptions
from accforge.passes.manager.table import PASS_LOADERS
from support.jobs import FAST_REQUEST, SLOW_REQUEST, UNDEFINED_VALUE
from support.opt import try_opt
from support.tools import ROOT, find_llvm_tool

SMOOTH = (ROOT / "examples/smooth.mlir").read_text()
NESTED_GANGS = (ROOT / "examples/nested_gangs.mlir").read_text()
JACOBI = (ROOT / "examples/jacobi.f90.mlir").read_text()

SOURCE_WITH_LIT_DIRECTIVES = """\
// RUN: false
// CHECK: never printed
func.func @f(%x: i32 {a.b = [[1], [{c = 2}]]}) -> i32 attributes {s = "RUN: false {{.*}} [[X]] %0 CHECK: no"} {
  // CHECK-NEXT: nor this
  %y = arith.addi %x, %x : i32 // CHECK: nor this
  return %y : i32
}
"""


def fetch_export(server, job, kind):
    return server.fetch(f"/v1/jobs/{job['id']}/export/{kind}").decode()


def expand_run_line(text, path):
    """Return the RUN command with lit's substitutions applied."""
    (command,) = re.findall(r"^// RUN: (.*)", text, re.MULTILINE)
    return re.sub("%([s%])", lambda match: str(path) if match[1] == "s" else "%", command)


def get_opt_output(test, path):
    """What the RUN line pipes to FileCheck, from `accforge-opt` in this process."""
    path.write_text(test)
    argv = shlex.split(expand_run_line(test, path).rpartition(" | ")[0])
    must_fail = argv[0] == "not"
    result = try_opt("", *(argv[2:-1] if must_fail else argv[1:]))
    assert result.status == must_fail, result.stderr
    return result.stderr + result.stdout if must_fail else result.stdout


def run_filecheck(output, path):
    flags = shlex.split(expand_run_line(path.read_text(), path).rpartition(" | ")[2])[1:]
    return subprocess.run([find_llvm_tool("FileCheck"), *flags], input=output, capture_output=True, text=True)


def test_curl_export_resubmits_identical_request(server, tmp_path):
    text = 'it\'s "$(touch made)" `touch made` \\ !! ${HOME} \x1b[0m \u202e é 🙂\nJSON\ntouch made\n'
    request = {
        "source": f"{text}\0{'x' * 200_000}",
        "filename": text,
        "pipeline": text,
        "targets": ["sm_80"],
        "labels": {"'": text},
        "files": {text: text},
        "options": {"print_generic": True},
        "run": {"entry": text, "args": [1.5, ["nan"]]},
    }
    job = server.submit(**request, draft=True)
    command = fetch_export(server, job, "curl")
    assert command.isascii() and command.replace("\n", "").isprintable()
    resubmitted = json.loads(subprocess.run(["sh"], input=command.encode(), cwd=tmp_path, capture_output=True).stdout)
    first, second = (server.http.get(f"/v1/jobs/{item['id']}/request").json() for item in (job, resubmitted))
    assert second == first | {"draft": False}
    assert resubmitted["finished_at"] and not list(tmp_path.iterdir())


def test_the_run_line_works_in_a_shell(server, tmp_path):
    job = server.submit(source=SMOOTH, pipeline="acc-emit-remarks-loop{gpu-dim-separator='%s'},\nacc-implicit-data")
    assert job["status"] == "succeeded", job["log"]
    test, path = fetch_export(server, job, "filecheck"), tmp_path / "test.mlir"
    assert test.startswith("// RUN: accforge-opt %s ") and "%%s" in test
    path.write_text(test)
    tools = f"{Path(sys.executable).parent}:{Path(find_llvm_tool('FileCheck')).resolve().parent}"
    subprocess.run(["bash", "-o", "pipefail", "-c", f"PATH={tools}; {expand_run_line(test, path)}"], check=True)


@pytest.mark.parametrize(
    "request_",
    [
        {"source": SMOOTH},
        {"source": SMOOTH, "pipeline": "", "options": {"print_generic": True, "syntax": "keyword"}},
        {"source": SMOOTH, "pipeline": "cse", "filename": 'a "b" é\\.mlir', "options": {"print_debuginfo": True}},
        {"source": SMOOTH, "pipeline": "", "options": {"print_debuginfo": True, "pretty_debuginfo": True}},
        {"source": JACOBI, "pipeline": "acc-implicit-data", "options": {"print_debuginfo": True}},
        {
            "source": SOURCE_WITH_LIT_DIRECTIVES,
            "pipeline": "",
            "options": {"print_debuginfo": True, "local_scope": True},
        },
        {"source": f"{SMOOTH}// -----\n{SMOOTH}", "pipeline": "cse", "options": {"split_input_file": True}},
        {"source": '"a.b"(%0, %0) : (i1, i1) -> ()\n%0 = "a.c"() : () -> i1', "pipeline": ""}
        | {"options": {"allow_unregistered_dialect": True}},
        {"source": SMOOTH, "run": {"entry": "absent"}},
    ],
    ids=["gpu", "generic", "locations", "pretty", "flang", "directives", "split", "use-first", "failed-run"],
)
def test_exported_test_passes_and_detects_change(server, tmp_path, request_):
    path = tmp_path / "test.mlir"
    output = get_opt_output(fetch_export(server, server.submit(**request_), "filecheck"), path)
    passed = run_filecheck(output, path)
    assert passed.returncode == 0, passed.stderr
    changed = re.sub(r"arith\.add|a\.c", "arith.sub", output, count=1)
    assert run_filecheck(changed, path).returncode == 1


def test_exported_test_is_independent_of_value_names(server, tmp_path):
    path = tmp_path / "test.mlir"
    output = get_opt_output(fetch_export(server, server.submit(source=SMOOTH), "filecheck"), path)
    kernel = output.index("gpu.module")
    renamed = output[:kernel] + re.sub(
        r"%(arg|)(\d+)", lambda match: f"%{match[1]}{int(match[2]) + 50}", output[kernel:]
    )
    assert run_filecheck(renamed, path).returncode == 0
    swapped = re.sub(r"divf (%\w+), (%\w+)", r"divf \2, \1", output)
    assert run_filecheck(swapped, path).returncode == 1


def test_lit_reads_no_command_from_the_source(server):
    test = fetch_export(server, server.submit(source=SOURCE_WITH_LIT_DIRECTIVES, pipeline=""), "filecheck")
    assert test.split("\n")[1] == "// END."
    assert "never printed" not in test


@pytest.mark.parametrize(
    "request_",
    [
        UNDEFINED_VALUE,
        {"source": "// RUN: true\n" + NESTED_GANGS},
        {"source": SMOOTH, "pipeline": "no-such-pass"},
        {"source": f"{SMOOTH}// -----\n{NESTED_GANGS}", "options": {"split_input_file": True}},
        {"source": JACOBI.replace("arith.cmpf ogt, %1, %0", "arith.addi %1, %0")},
    ],
    ids=["reading", "pass", "pipeline", "split", "flang"],
)
def test_a_failed_job_exports_a_test_of_its_diagnostics(server, tmp_path, request_):
    path = tmp_path / "test.mlir"
    errors = get_opt_output(fetch_export(server, server.submit(**request_), "filecheck"), path)
    passed = run_filecheck(errors, path)
    assert passed.returncode == 0, passed.stderr
    assert run_filecheck(errors.replace("error: ", "error: not "), path).returncode == 1
    assert run_filecheck(re.sub(r":(\d+):(\d+): ", r":\g<1>0:\2: ", errors), path).returncode == 1


def test_the_reproducer_fails_in_the_same_way_with_one_pass(server, tmp_path):
    job = server.submit(source=NESTED_GANGS, filename="nest.mlir")
    text, path = fetch_export(server, job, "reproducer"), tmp_path / "reproducer.mlir"
    path.write_text(text)
    _, *flags = shlex.split(expand_run_line(text, path))
    assert re.findall(r"acc-[\w-]+", flags[1]) == ["acc-assign-levels"]
    result = try_opt("", *flags)
    assert (result.status, result.stderr.split("\n")[0]) == (1, job["log"].split("\n")[0])


def test_invalid_export_is_rejected_with_reason(server):
    cancelled = server.submit(wait=0, **SLOW_REQUEST)
    server.http.post(f"/v1/jobs/{cancelled['id']}/cancel")
    for job, kind, status, reason in [
        (server.submit(**FAST_REQUEST), "reproducer", 409, "no failed pass"),
        (cancelled, "filecheck", 409, "cancelled"),
        (cancelled, "wget", 422, "curl"),
        ({"id": "absent"}, "curl", 404, "no job"),
    ]:
        reply = server.http.get(f"/v1/jobs/{job['id']}/export/{kind}")
        assert reply.status_code == status and reason in reply.json()["detail"]


@pytest.mark.parametrize("change", [*({option: True} for option in BOOLEAN_FLAGS.values()), {"syntax": "keyword"}])
def test_exported_flags_match_accforge_opt(change):
    options = JobOptions(**change)
    flags = format_opt_flags("cse,canonicalize", options)
    invocation, fields = parse_flags(flags), parse_request_fields(flags, PASS_LOADERS)
    assert JobOptions(**fields["options"]) == options
    assert fields["pipeline"] == invocation.pipeline == "cse,canonicalize"
    shared = options.model_dump(exclude={"compiler", "cache"})
    assert {name: getattr(invocation.options, name) for name in shared} == shared
