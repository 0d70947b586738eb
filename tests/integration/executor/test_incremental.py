"""The function cache gives the same result as an uncached job, and parses only what changed."""

import os
import re
import signal
from collections import Counter

import fortran_generator
import pytest

from accforge.common.run_limits import Limits
from accforge.common.size_limits import SizeLimits
from accforge.executor.function_cache import cached_job
from accforge.executor.function_cache.cache import CacheScope, MemoryFunctionCache
from accforge.executor.job import execute_job
from accforge.jobs.line_maps import read_ir_line_map
from accforge.jobs.request import JobOptions, JobRequest
from support.edited_modules import EditedModule, Function, RawOp, create_recipe
from support.keys import start_authenticated_server

PASS = "acc-implicit-data"
ALL_PASSES = (
    f"func.func(canonicalize),{PASS},acc-emit-remarks-data{{at-constructs=true}},acc-emit-remarks-private,"
    "openacc-legalize-data-values,acc-legalize-serial,acc-loop-tiling,acc-emit-remarks-loop,cse"
)


def get_observable_result(result):
    """Texts are compared by their digests."""
    fields = result.model_dump(exclude={"line_maps": True, "steps": {"__all__": {"seconds"}}})
    texts = ("source", "parsed", "output", *range(len(result.steps)))
    return fields | {text: read_ir_line_map(result, text, result.read_blob) for text in texts}


class Cache:
    def __init__(self):
        self.function_cache, self.compiled = MemoryFunctionCache(1 << 24), []

    def check(self, source, pipeline=PASS, owner=None, limits=None, **fields):
        """Return the fraction of the input that was compiled."""
        request, limits, steps = JobRequest(source=source, pipeline=pipeline, **fields), limits or Limits(), []
        self.compiled.clear()
        self.result = cached_job.execute_job_incrementally(
            request, 256, steps.append, limits, self.function_cache, CacheScope(owner)
        )
        assert get_observable_result(self.result) == get_observable_result(execute_job(request, limits=limits))
        assert steps == self.result.steps
        return sum(map(len, self.compiled)) / len(source)


@pytest.fixture
def cache(monkeypatch, caplog):
    cache = Cache()

    def record_and_do_job(request, *rest):
        cache.compiled.append(request.source)
        return execute_job(request, *rest)

    monkeypatch.setattr(cached_job, "execute_job", record_and_do_job)
    monkeypatch.setattr(cached_job, "MIN_SOURCE_LENGTH", 0)
    yield cache
    assert not [record for record in caplog.get_records("call") if record.exc_info]


@pytest.mark.parametrize(("seed", "pipeline"), list(enumerate([PASS, PASS, "", ALL_PASSES])))
def test_an_edited_module_gives_the_same_result_as_without_the_cache(cache, seed, pipeline):
    module, outcomes = EditedModule(seed, located=seed % 2 == 1), Counter()
    assert cache.check(module.text(), pipeline) == 1
    for edit in module.chance.sample(module.EDITS, len(module.EDITS)):
        before = list(module.ops)
        edit(module)
        compiled_fraction = cache.check(module.text(), pipeline)
        outcomes[cache.result.failure or ("hit" if compiled_fraction < 1 else "miss")] += 1
        if cache.result.failure:
            module.ops = before
    assert outcomes["hit"] >= 6
    assert outcomes["input"] >= 2


@pytest.mark.parametrize("locations", [False, True])
def test_of_flangs_output_only_the_changed_subroutine_is_compiled(cache, locations):
    subroutines = [fortran_generator.generate_subroutine(number) for number in range(5)]
    shared = "module m\nreal :: g(4)\n!$acc declare create(g)\ncontains\nsubroutine r\n!$acc routine seq\nend\nend\n"
    main = "subroutine main(n)\nuse m\n!$acc serial\ncall r\ng(1) = n\n!$acc end serial\ncall callee\nend\n"
    callee = "subroutine callee\ntype t\nsequence\nreal :: p(9)\nend type\ntype(t) :: x\nx%p(2) = (8)\nend\n"
    cache.check(
        fortran_generator.lower_source("".join([shared, *subroutines, callee, main]), locations=locations), ALL_PASSES
    )
    subroutines[0] = "! a new line\n" + fortran_generator.generate_subroutine(0, seed=1)
    callee = callee.replace("(8)\nend", "(9)\nend")
    source = fortran_generator.lower_source("".join([shared, *subroutines, callee, main]), locations=locations)
    assert cache.check(source, ALL_PASSES) < 0.5
    assert "@_QPupdate_0" in cache.compiled[0]
    assert not any("@_QPmain" in text or "@_QPcolumns_4" in text for text in cache.compiled)


def format_module_with_ops(*ops, located=True):
    module = EditedModule(0, located=located, functions=0)
    module.ops += [*ops, *(Function(f"filler{n}", ("i64",), ("kernels",), n, "table3", None) for n in range(8))]
    return module.text()


def create_caller_function(name, scalar="f32", callee=None):
    return Function(name, (scalar,), ("parallel",), 1, "table0", callee)


def test_a_recipe_moves_to_the_locations_of_its_new_first_user(cache):
    cache.check(format_module_with_ops(create_caller_function("first"), create_caller_function("second")))
    assert cache.check(format_module_with_ops(create_caller_function("second"))) < 0.5
    assert "@second" in cache.compiled[-1]


def test_a_global_that_becomes_constant_changes_its_users(cache):
    source = format_module_with_ops(create_caller_function("f"))
    cache.check(source)
    assert cache.check(source.replace('"private"  @table0', '"private" constant @table0')) < 0.5
    assert any("implicit copyin" in message.message for message in cache.result.diagnostics)


@pytest.mark.parametrize(
    "versions",
    [
        [create_recipe("f64", "firstprivatization_memref_f32_"), create_recipe("f32")],
        [RawOp("s", f'func.func private @s() attributes {{a = "x {text}"}}') for text in ("#loc1", "#loc2")],
        [RawOp("s", f'func.func private @s() loc("made.f90" : {line} : 1)') for line in (3, 4)],
        [RawOp("s", f'func.func private @s() loc("input.mlir":{line}:1)') for line in (3, 4)],
        [RawOp("s", f"func.func private @s() attributes {{a = affine_map<(d) -> (d + {n})>}}") for n in (3, 4)],
        [RawOp("s", f"func.func private @s()\n  func.func private @{name}()") for name in ("t", "f")],
        [
            RawOp("s", f"func.func private @s() attributes {{a = @{n}}}")
            for n in ("x", "firstprivatization_memref_f32_")
        ],
        [RawOp("s", f"module @s {{\nfunc.func private @{name}()\n}}") for name in ("t", "f")],
    ],
)
def test_unusual_ops_give_the_same_result(cache, versions):
    for op in (*versions, versions[0]):
        cache.check(format_module_with_ops(op, create_caller_function("f")))


def test_one_function_in_keyword_syntax_switches_the_others(cache):
    text = 'func.func @k(%a: memref<f32>) {\n  %0 = acc.copyin varPtr(%a : memref<f32>) name("a") -> memref<f32>\n'
    cache.check(format_module_with_ops(create_caller_function("f")))
    cache.check(format_module_with_ops(create_caller_function("f"), RawOp("k", text + "  return\n}")))
    assert b"implicit(true)" in cache.result.read_blob(cache.result.output)
    assert cache.check(format_module_with_ops(create_caller_function("f"))) < 0.5


@pytest.mark.parametrize("limit", [{"max_diagnostics": 25}, {"max_output": 9000}, {"max_stored": 15000}])
def test_limits_count_the_cached_functions(cache, limit):
    cache.check(format_module_with_ops(create_caller_function("f")))
    cache.check(format_module_with_ops(create_caller_function("g")), limits=Limits(sizes=SizeLimits(**limit)))
    assert cache.result.failure == "limit"


def test_constants_that_expand_count_together(cache):
    big = [RawOp(name, f"memref.global @{name} : memref<600xi32> = dense<0>") for name in "ab"]
    limits = Limits(sizes=SizeLimits(max_expansion=4000))
    cache.check(format_module_with_ops(big[0], located=False), limits=limits)
    assert cache.result.failure is None
    cache.check(format_module_with_ops(*big, located=False), limits=limits)
    assert cache.result.failure == "limit"


def test_examples_share_one_limit(cache):
    wide = [RawOp("", f"func.func @w{n}(%a: memref<4096xi8>) {{\n  return\n}}") for n in range(17)]
    cache.check(format_module_with_ops(*wide[:9]), "")
    cache.check(format_module_with_ops(*wide[9:]), "")
    cache.check(format_module_with_ops(*wide), "")
    assert cache.result.entries[16].arguments[0].example is None


@pytest.mark.parametrize(
    "fields",
    [
        {"owner": "another key"},
        {"options": JobOptions(cache=False)},
        {"options": JobOptions(print_debuginfo=True)},
        {"options": JobOptions(print_generic=True)},
        {"options": JobOptions(syntax="keyword")},
        {"pipeline": f"{PASS}{{remarks=false}}"},
        {"pipeline": f"{PASS},symbol-dce"},
        {"pipeline": "no-such-pass"},
    ],
)
def test_different_request_misses_function_cache(cache, fields):
    cache.check(format_module_with_ops(create_caller_function("f")))
    assert cache.check(format_module_with_ops(create_caller_function("g")), **fields) == 1


def test_function_cache_evicts_least_recently_used():
    function_cache = MemoryFunctionCache(25_000)
    function_cache.put({b"a": bytes(10_000), b"b": bytes(10_000)})
    function_cache.get([b"a"])
    function_cache.put({b"c": bytes(10_000)})
    assert [value is not None for value in function_cache.get([b"a", b"b", b"c"])] == [True, False, True]
    function_cache.put({b"d": bytes(30_000)})
    assert function_cache.used_bytes == 0


def test_cache_is_shared_by_workers_but_not_by_keys(tmp_path):
    module = EditedModule(0, located=True, functions=25)
    with start_authenticated_server(tmp_path) as server:
        one, other = server.create_client(), server.create_client()

        def count_reused_ops(job):
            assert (job["status"], job["cached"]) == ("succeeded", False)
            lines = [line for line in server.log.read_text().splitlines() if job["id"] in line]
            return sum(map(int, re.findall(r"(\d+) of \d+ top-level ops came from the cache", "".join(lines))))

        def submit_edited_module(client, **fields):
            module.add_function()
            return client.submit(source=module.text(), pipeline=PASS, **fields)

        assert count_reused_ops(submit_edited_module(one)) == 0
        os.kill(server.workers()[0], signal.SIGKILL)
        job = submit_edited_module(one)
        assert count_reused_ops(job) == len(module.ops) - 1
        replay = one.http.post(f"/v1/jobs/{job['id']}/replay", params={"wait": 100}).json()
        assert count_reused_ops(replay) == 0
        for field in ("output", "diagnostics", "entries"):
            assert job[field] == replay[field]
        assert count_reused_ops(submit_edited_module(one, options={"cache": False})) == 0
        assert count_reused_ops(submit_edited_module(other)) == 0
