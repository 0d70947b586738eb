"""A job's result depends on no earlier job, and nothing of a job stays in the process that did it."""

import gc
import random
import uuid
from pathlib import Path

import pytest

from accforge.executor.job import execute_job
from accforge.jobs import sample
from accforge.jobs.request import JobRequest
from accforge.scheduler.workers.heap import release_garbage
from support.jobs import GPU_MODULE_REQUEST, OPENACC_REQUEST, UNDEFINED_VALUE, generate_addition_chain

UNREGISTERED = {"allow_unregistered_dialect": True}


def declare_record(members, prefix=""):
    return f"{prefix}func.func private @f(!fir.ref<!fir.type<t{{{members}}}>>)\n"


def nest_records(depth, innermost="i32"):
    return "".join(f"!fir.type<t{level}{{a:" for level in range(depth)) + innermost + "}>" * depth


def serialize_result(request):
    result = execute_job(JobRequest(**{"pipeline": ""} | request))
    return result.model_dump_json(exclude={"steps": {"__all__": {"seconds"}}}), result.blobs


def test_a_record_that_another_job_was_allowed_to_read_is_still_refused():
    request = {"source": declare_record("a:!foo.bar"), "pipeline": ""}
    failures = [execute_job(JobRequest(**request, options=options)).failure for options in ({}, UNREGISTERED, {})]
    assert failures == ["input", None, "input"]


def test_a_record_counts_its_nesting_each_time_it_occurs():
    record = nest_records(10)
    source = (
        f"func.func private @f({record})\nfunc.func private @g({'!fir.array<2x!fir.type<u{a:' * 5}{record}{'}>>' * 5})"
    )
    assert [execute_job(JobRequest(source=source, pipeline=""), limit).failure for limit in (32, 16)] == [None, "limit"]


def test_shuffled_orders_give_equal_bytes():
    sources = [
        declare_record("a:!foo.bar"),
        declare_record("a:i32"),
        declare_record("a:i32,next:!fir.box<!fir.ptr<!fir.type<t>>>"),
        declare_record("a:!alias", "!alias = i32\n"),
        declare_record("a:!alias", "!alias = f64\n"),
        declare_record("a:!alias"),
        '"foo.op"() {a = #foo.bar<1>} : () -> ()',
        '"foo.op"() ({}) : () -> !foo.bar',
        *(f"%0 = arith.constant {value}" for value in ("0.0 : f32", "-0.0 : f32", "0.0 : f64", "true", "1 : i1")),
    ]
    requests = [{"source": source, "options": options} for source in sources for options in ({}, UNREGISTERED)]
    requests += [GPU_MODULE_REQUEST, UNDEFINED_VALUE, OPENACC_REQUEST | {"pipeline": "acc-to-gpu"}]
    requests += [
        {"source": sample.SOURCE, "pipeline": "acc-implicit-data", "options": {option: value}}
        for option, value in [("syntax", "keyword"), ("print_generic", True), ("print_debuginfo", True)]
    ]
    expected = list(map(serialize_result, requests))
    for seed in range(4):
        for index in random.Random(seed).sample(range(len(requests)), len(requests)):
            assert serialize_result(requests[index]) == expected[index], (seed, requests[index])


def find_reachable_strings(marker):
    """Also looks into the tuples and dictionaries that the collector does not track."""
    release_garbage()
    pending, visited, matches = gc.get_objects(), set(), set()
    while pending:
        item = pending.pop()
        if type(item) is str and marker in item and item is not marker:
            matches.add(item[:200])
        elif id(item) not in visited and item is not matches:
            visited.add(id(item))
            pending += gc.get_referents(item)
            pending += item if type(item) is dict else ()
    return matches


def test_no_text_of_a_job_is_reachable_after_it():
    templates = [
        (declare_record("MARK:!MARK.type<MARK>") + '"MARK.op"() {MARK = #MARK.attr} : () -> () loc("MARK":1:1)', "cse"),
        (
            sample.SOURCE.replace("@scale", "@MARK") + 'func.func private @MARK2()\n"test.MARK"() : () -> ()',
            "acc-to-gpu",
        ),
        ("func.func private @MARK()\nfunc.func @f() {\n  call @MARK() : () -> ()\n  return\n}", "acc-to-host"),
        (UNDEFINED_VALUE["source"].replace("%x", "%MARK"), ""),
        (generate_addition_chain(1), "MARK.op(cse)"),
    ]
    marker = f"m{uuid.uuid4().hex}"

    def do_marked_job(source, pipeline):
        source, pipeline = source.replace("MARK", marker), pipeline.replace("MARK", marker)
        request = JobRequest(source=source, pipeline=pipeline, filename=f"{marker}.mlir", options=UNREGISTERED)
        return execute_job(request).failure

    assert [do_marked_job(*template) for template in templates] == [None, None, None, "input", None]
    assert find_reachable_strings(marker) == set()


@pytest.mark.parametrize("template", [declare_record("NAME:i32"), '"foo.NAME"() : () -> ()'], ids=["type", "op"])
def test_a_workers_memory_does_not_grow_with_distinct_large_inputs(server, template):
    def submit_and_measure(indices):
        for index in indices:
            source = template.replace("NAME", f"n{index}{'x' * (1 << 20)}").replace("<t{", f"<t{index}{{")
            job = server.submit(source=source, pipeline="", options=UNREGISTERED)
            assert job["status"] == "succeeded"
            server.http.delete(f"/v1/jobs/{job['id']}").raise_for_status()
        [worker] = server.workers()
        return int(Path(f"/proc/{worker}/status").read_text().partition("VmData:")[2].split()[0]) << 10

    baseline = submit_and_measure(range(4))
    assert submit_and_measure(range(4, 24)) - baseline < 16 << 20
