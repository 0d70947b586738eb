"""Compiler Explorer's API, as used by its instances, its editor plug-ins and curl."""

import re

import httpx
import pytest

from support.jobs import SLOW_REQUEST, UNDEFINED_VALUE
from support.opt import run_opt
from support.server import wait_until
from support.tools import ROOT

JSON = {"Accept": "application/json"}
SMOOTH = (ROOT / "examples/smooth.mlir").read_text()
DIVISION = SMOOTH[: SMOOTH.index("arith.divf")].count("\n") + 1


def compile_json(server, source=SMOOTH, arguments="", compiler="accforge", **options):
    body = {"source": source, "lang": "mlir", "options": {"userArguments": arguments, "tools": {}, **options}}
    return server.http.post(f"/api/compiler/{compiler}/compile", json=body, headers=JSON).raise_for_status().json()


def join_lines(lines):
    return "\n".join(line["text"] for line in lines)


def test_list_routes_return_languages_and_compilers(server):
    def get_json(path):
        return server.http.get(f"/api/{path}", headers=JSON).raise_for_status().json()

    assert get_json("languages") == [{"id": "mlir", "name": "MLIR", "extensions": [".mlir"], "monaco": "mlir"}]
    assert set(get_json("compilers")[0]) == {"id", "name", "lang", "compilerType", "semver", "instructionSet"}
    ids = ["accforge", "accforge-cuda", "accforge-ptx"]
    assert get_json("compilers/mlir?fields=id,absent&fields=lang") == [{"id": item, "lang": "mlir"} for item in ids]
    assert (
        get_json("compilers/rust") == get_json("libraries/mlir") == get_json("tools/mlir") == get_json("formats") == []
    )
    described = get_json("compilers/?fields=all")[0]
    assert (described["alias"], described["optPipeline"]["monacoLanguage"]) == ([], "mlir")
    assert server.http.get("/api/languages").text == "Id   | Name\nmlir | MLIR\n"


@pytest.mark.parametrize(
    ("accept", "media_type"),
    [
        ("*/*", "text/plain"),
        ("", "text/plain"),
        ("application/json, text/javascript, */*; q=0.01", "application/json"),
        ("application/json, text/plain, */*", "application/json"),
        ("*/*, application/json", "application/json"),
        ("application/json;q=0.5, text/*", "text/plain"),
        ("application/json;q=0", "text/plain"),
    ],
)
def test_accept_header_selects_media_type(server, accept, media_type):
    assert server.http.get("/api/compilers", headers={"Accept": accept}).headers["content-type"].startswith(media_type)


@pytest.mark.parametrize(
    "flags",
    [
        ["--acc-implicit-data", "-cse", "--mlir-print-op-generic"],
        ["--pass-pipeline", "builtin.module(func.func(cse))", "--syntax=keyword", "--mlir-disable-threading"],
        ["--canonicalize=max-iterations=2 top-down=false"],
    ],
)
def test_arguments_are_those_of_mlir_opt(server, flags):
    result = compile_json(server, arguments=" ".join(f'"{flag}"' for flag in flags))
    assert (result["code"], result["stderr"]) == (0, [])
    assert join_lines(result["asm"]) == run_opt(SMOOTH, *flags).strip()


@pytest.mark.parametrize(
    ("compiler", "division"), [("accforge", "arith.divf"), ("accforge-cuda", " / 3.0f"), ("accforge-ptx", r"div\.rn")]
)
def test_output_lines_point_into_the_source(server, compiler, division):
    asm = compile_json(server, compiler=compiler)["asm"]
    sources = [line["source"] for line in asm if re.search(division, line["text"])]
    assert sources and all(source == {"file": None, "line": DIVISION, "mainsource": True} for source in sources)


def test_ptx_is_filtered_and_its_labels_are_linked(server):
    result = compile_json(server, arguments="--target=sm_80", compiler="accforge-ptx")
    assert ".entry" in join_lines(result["asm"]) and not re.search(
        r"(?m)^\s*(//|\.loc\s|\.target)", join_lines(result["asm"])
    )
    uses = [(line["text"], label) for line in result["asm"] for label in line["labels"]]
    assert {label["name"] for _, label in uses} == set(result["labelDefinitions"]) != set()
    for text, label in uses:
        assert text[label["range"]["startCol"] - 1 : label["range"]["endCol"] - 1] == label["name"]
        assert result["asm"][result["labelDefinitions"][label["name"]] - 1]["text"] == f"{label['name']}:"
    filters = {"directives": False, "commentOnly": False, "trim": True}
    unfiltered = join_lines(
        compile_json(server, arguments="--target=sm_80", compiler="accforge-ptx", filters=filters)["asm"]
    )
    assert ".target sm_80" in unfiltered and "\n  .loc " in unfiltered and unfiltered.startswith("//")


def test_diagnostic_is_tagged_with_location(server):
    result = compile_json(server, UNDEFINED_VALUE["source"])
    error, excerpt, _caret = result["stderr"]
    assert (result["code"], join_lines(result["asm"])) == (1, "<Compilation failed>")
    assert error["text"] == f"<source>:2:10: {error['tag']['text']}"
    assert (error["tag"]["line"], error["tag"]["column"], error["tag"]["severity"]) == (2, 10, 3)
    assert excerpt == {"text": "  return %x : i32"}


def test_remarks_are_returned_on_request(server):
    result = compile_json(server, arguments="--remarks", compilerOptions={"produceOptInfo": True, "skipAsm": True})
    remark, tag = result["optOutput"][-1], result["stderr"][-1]["tag"]
    assert (remark["displayString"], remark["DebugLoc"]["Line"]) == ("Loop runs on gang, vector", 10)
    assert (tag["line"], tag["severity"], result["asm"]) == (10, 1, [])


def test_the_opt_pipeline_has_the_ir_around_each_pass(server):
    compiler_options = {"produceOptPipeline": {}}
    result = compile_json(server, arguments="--cse --acc-implicit-data", compilerOptions=compiler_options)
    cse, data = result["optPipelineOutput"]["results"]["module"]
    assert [(item["name"], item["irChanged"]) for item in (cse, data)] == [("cse", False), ("acc-implicit-data", True)]
    assert (
        join_lines(cse["before"]) == join_lines(cse["after"]) == join_lines(data["before"]) == run_opt(SMOOTH).strip()
    )
    assert join_lines(data["after"]) == join_lines(result["asm"])

    parts = f"func.func private @first()\n// -----\nbad\n// -----\n{SMOOTH}"
    split = compile_json(server, parts, "--split-input-file --cse", compilerOptions=compiler_options)[
        "optPipelineOutput"
    ]
    names = {group: re.findall(r"@\w+", join_lines(passes[0]["before"])) for group, passes in split["results"].items()}
    assert names == {"module 1": ["@first"], "module 3": ["@smooth"]}
    assert compile_json(server, "bad", compilerOptions=compiler_options)["optPipelineOutput"]["error"]


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("--acc-implicit-dat", "did you mean 'acc-implicit-data'"),
        ("input.mlir", "not a flag"),
        ("--cse -p cse", "cannot be used with"),
        ("--target", "needs a value"),
        ("--target=sm_20", "sm_20"),
        ("--syntax=old", "attr-dict"),
        ("'--cse", "no closing quotation"),
        ("--split-input-file", "cannot be split"),
        ("--cse=fast", "fast"),
    ],
)
def test_a_bad_argument_fails_the_compilation(server, arguments, reason):
    result = compile_json(server, arguments=arguments, compiler="accforge-ptx")
    assert result["code"] == 1 and reason in join_lines(result["stderr"])


def test_unsupported_actions_are_reported(server):
    result = compile_json(server, "", compiler="accforge-ptx", filters={"execute": True}, compilerOptions=[])
    assert "no kernel" in join_lines(result["asm"]) and "runs nothing" in join_lines(result["stderr"])


def test_text_and_form_bodies_create_draft(server):
    path, expected = "/api/compiler/accforge/compile", run_opt(SMOOTH, "--cse").strip() + "\n"
    like_curl = {"Content-Type": "application/x-www-form-urlencoded"}
    bare = server.http.post(path, params={"options": "--cse"}, content=SMOOTH, headers=like_curl)
    form = server.http.post(path, data={"compiler": "accforge", "source": SMOOTH, "userArguments": "--cse"})
    assert bare.text == form.text == expected
    assert server.job({"id": bare.headers["Accforge-Job"]})["draft"]
    failed = server.http.post(path, content=UNDEFINED_VALUE["source"]).text
    assert "# Compiler exited with result code 1\nStandard error:\n<source>:2:10: error" in failed
    ptx = server.http.post("/api/compiler/accforge-ptx/compile?removeFilters=directives", content=SMOOTH).text
    assert ".target sm_90" in ptx and not ptx.startswith("//")


def test_bad_requests(server):
    path = "/api/compiler/accforge/compile"
    assert server.http.post("/api/compiler/g132/compile", content="").status_code == 404
    assert server.http.post(path, json={"options": {}}).json()["detail"] == "source: Field required"
    for body in (b"{", b"[]", b'{"source": "\\ud800"}', b"\xff"):
        assert server.http.post(path, content=body, headers={"Content-Type": "application/json"}).status_code == 422
    assert "result code 1" in server.http.post(path, content=b"\xff").text


def test_client_disconnect_cancels_compilation(server):
    pipeline = SLOW_REQUEST["pipeline"][: 18 * 5000 - 1]
    body = {"source": SLOW_REQUEST["source"], "options": {"userArguments": f"-p {pipeline}"}}
    with pytest.raises(httpx.ReadTimeout):
        server.http.post("/api/compiler/accforge/compile", json=body, timeout=httpx.Timeout(60, read=0.3))
    query = {"drafts": True, "filename": "<source>", "status": "cancelled"}
    (job,) = wait_until(lambda: server.http.get("/v1/jobs", params=query).json()["items"])
    assert job["pipeline"] == pipeline
