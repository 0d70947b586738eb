import pytest

from support.jobs import GPU_MODULE_REQUEST, UNDEFINED_VALUE


def post_compile(server, query, source):
    form = {"Content-Type": "application/x-www-form-urlencoded"}  # What `curl --data-binary` says.
    return server.http.post(f"/v1/compile?{query}", content=source, headers=form)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("", b"gpu.func @fill"),
        ("print_generic=true", b'"gpu.func"'),
        ("emit=cuda", b"__global__"),
        ("emit=ptx&target=sm_80", b".target sm_80"),
        ("emit=cubin", b"\x7fELF"),
    ],
)
def test_emit_parameter_selects_output(server, query, expected):
    reply = post_compile(server, f"pipeline=&{query}", GPU_MODULE_REQUEST["source"])
    assert reply.status_code == 200
    assert expected in reply.content
    assert server.job({"id": reply.headers["Accforge-Job"]})["steps"] == []


@pytest.mark.parametrize(
    ("query", "source", "expected"),
    [
        ("", UNDEFINED_VALUE["source"], "x.mlir:2:10: error: "),
        ("", b"// a\n//\xff", "x.mlir:2:3: error: the input is not UTF-8"),
        ("", b"ML\xefR\x0d", "x.mlir:1:1: error: this is MLIR bytecode"),
        ("emit=ptx", "module {}", "x.mlir: error: the pipeline's output holds no kernel"),
    ],
)
def test_bad_input_gets_its_diagnostics_as_text(server, query, source, expected):
    reply = post_compile(server, f"filename=x.mlir&{query}", source)
    assert (reply.status_code, reply.headers["Content-Type"]) == (422, "text/plain; charset=utf-8")
    assert reply.text.startswith(expected)
