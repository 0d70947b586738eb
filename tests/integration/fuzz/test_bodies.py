"""Compressed, deep and long request bodies."""

import gzip
import json
import zlib

import pytest

from support.jobs import FAST_REQUEST

BODY = json.dumps(FAST_REQUEST).encode()
COMPRESSED_BODY = gzip.compress(BODY)


def post_encoded(server, content, encoding="gzip", path="/v1/jobs?wait=60"):
    headers = {"Content-Type": "application/json", "Content-Encoding": encoding}
    return server.http.post(path, content=content, headers=headers)


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        (COMPRESSED_BODY, "gzip"),
        (COMPRESSED_BODY, "identity, X-GZIP"),
        (BODY, "identity"),
        (gzip.compress(BODY[:9]) + gzip.compress(b"") * 500 + gzip.compress(BODY[9:]), "gzip"),
        ([COMPRESSED_BODY[start : start + 7] for start in range(0, len(COMPRESSED_BODY), 7)], "gzip"),
    ],
    ids=["gzip", "other spelling", "identity", "many members", "chunked"],
)
def test_an_encoded_job_is_the_same_job(server, content, encoding):
    job = post_encoded(server, content, encoding).raise_for_status().json()
    assert job["status"] == "succeeded"
    assert server.fetch(f"/v1/jobs/{job['id']}/source").decode() == FAST_REQUEST["source"]


def test_raw_mlir_may_be_compressed(server):
    assert (
        post_encoded(server, gzip.compress(b"module @m {}"), path="/v1/compile?pipeline=").text == "module @m {\n}\n\n"
    )


@pytest.mark.parametrize(
    ("content", "encoding", "status", "words"),
    [
        (gzip.compress(bytes(1 << 20)) * 1000, "gzip", 413, "inflates to over the limit of 16777216"),
        (gzip.compress(bytes(17 << 20), 1), "gzip", 413, "inflates to over the limit of 16777216"),
        (BODY, "gzip", 400, "not valid gzip"),
        (COMPRESSED_BODY[:-3], "gzip", 400, "is truncated"),
        (COMPRESSED_BODY[:-8] + bytes(8), "gzip", 400, "incorrect data check"),
        (COMPRESSED_BODY + b"more", "gzip", 400, "not valid gzip"),
        (zlib.compress(BODY), "deflate", 415, "'deflate' is not supported"),
        (gzip.compress(COMPRESSED_BODY), "gzip, gzip", 415, "send gzip, once"),
    ],
    ids=["many members", "one member", "plain", "cut", "checksum", "trailing bytes", "deflate", "twice"],
)
@pytest.mark.parametrize("path", ["/v1/jobs", "/v1/compile"])
def test_a_bad_encoding_is_refused(server, path, content, encoding, status, words):
    reply = post_encoded(server, content, encoding, path)
    assert (reply.status_code, reply.headers["content-type"]) == (status, "application/problem+json")
    assert words in reply.json()["detail"]


def format_body_with_argument(text):
    return f'{{"source": "", "run": {{"entry": "f", "args": [{text}]}}}}'


def test_the_deepest_argument_is_stored_and_read_back(server):
    job = (
        post_encoded(server, format_body_with_argument("[" * 197 + "1" + "]" * 197), "identity")
        .raise_for_status()
        .json()
    )
    assert job["failure"] == "input"
    assert server.http.post(f"/v1/jobs/{job['id']}/replay?wait=60").json()["failure"] == "input"
    assert server.http.get(f"/v1/jobs/{job['id']}/request").status_code == 200


@pytest.mark.parametrize("depth", [198, 250, 900, 100_000])
def test_deep_json_is_a_bad_request(server, depth):
    reply = post_encoded(server, format_body_with_argument("[" * depth + "]" * depth), "identity")
    assert reply.status_code in (400, 422)
    assert "nested" in reply.json()["detail"]


def test_a_number_of_many_digits_is_a_bad_request(server):
    reply = post_encoded(server, format_body_with_argument("9" * 100_000), "identity")
    assert reply.status_code == 400
    assert "digits" in reply.json()["detail"]


def test_the_flags_reach_the_workers(start_server):
    server = start_server("--max-steps=2", "--max-expansion=1KiB")
    assert "limit of 2 steps" in server.submit(source="", pipeline="cse,cse,cse")["log"]
    splat = server.submit(source="%c = arith.constant dense<1> : tensor<2000xi8>", pipeline="")
    assert (splat["failure"], "limit of 1 KiB" in splat["log"]) == ("limit", True)
