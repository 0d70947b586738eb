"""Compile only the top-level ops whose results are not in the function cache.

They go through `execute_job`, in a module that contains only them and the symbols that they reference. Anything
uncacheable, including every error, falls back to `execute_job` on the whole input.
"""

import logging
import pickle
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace

from accforge.common.messages import CompileError
from accforge.common.run_limits import Limits
from accforge.executor.function_cache.assembly import ResultAssembler, iter_first_recipe_uses
from accforge.executor.function_cache.cache import CacheScope, FunctionCache
from accforge.executor.function_cache.fragments import Fragment
from accforge.executor.function_cache.local_passes import RECIPE_ADDING_PASS, is_local_pipeline
from accforge.executor.function_cache.location_stripping import MAX_DEPTH
from accforge.executor.function_cache.module_layout import UncacheableError
from accforge.executor.function_cache.population import FragmentExtractor
from accforge.executor.function_cache.units import ModuleSlice, SplitModule
from accforge.executor.job import execute_job
from accforge.jobs.models import Step
from accforge.jobs.request import JobOptions, JobRequest
from accforge.jobs.result import JobResult
from accforge.passes.driver import resolve_syntax_options
from accforge.passes.driver_options import DriverOptions
from accforge.passes.manager.pipeline import build_pipeline

logger = logging.getLogger(__name__)

# A shorter input is compiled in a few milliseconds anyway.
MIN_SOURCE_LENGTH = 16 << 10
# The reader detects newer syntax variants only in a text that names the dialect, which a slice might not.
_DIALECT_NAMES = "\n// acc. fir."


def execute_job_incrementally(
    request: JobRequest,
    max_nesting: int,
    on_step: Callable[[Step], None] | None,
    limits: Limits,
    function_cache: FunctionCache,
    cache_scope: CacheScope,
) -> JobResult:
    """Return the same result as `execute_job`."""
    job = None
    if _can_use_function_cache(request, max_nesting):
        with _suppress_cache_errors("the whole module is compiled"):
            job = _IncrementalJob(request, max_nesting, limits, function_cache, cache_scope)
            return job.assemble_result(on_step)
    result = execute_job(request, max_nesting, on_step, limits)
    if job is not None:
        with _suppress_cache_errors("no function is cached"):
            job.populate_cache(job.module.full_slice, result)
    return result


@contextmanager
def _suppress_cache_errors(outcome: str) -> Iterator[None]:
    """A fault in the cache is logged. It must not fail a job that succeeds without the cache."""
    try:
        yield
    except UncacheableError as reason:
        logger.debug("%s: %s", outcome, reason)
    except MemoryError:
        raise
    except Exception:
        logger.exception("%s: internal error in the cache by function", outcome)


def _can_use_function_cache(request: JobRequest, max_nesting: int) -> bool:
    """Kernels and runs need the module itself, and the other options number or spell things across functions."""
    if len(request.source) < MIN_SOURCE_LENGTH or request.targets or request.run or max_nesting < 4 * MAX_DEPTH:
        return False
    return request.options == JobOptions(syntax=request.options.syntax, compiler=request.options.compiler)


class _IncrementalJob:
    def __init__(
        self,
        request: JobRequest,
        max_nesting: int,
        limits: Limits,
        function_cache: FunctionCache,
        cache_scope: CacheScope,
    ) -> None:
        self._request, self._max_nesting, self._limits, self._function_cache = (
            request,
            max_nesting,
            limits,
            function_cache,
        )
        try:
            steps = build_pipeline(request.pipeline, max_nesting, limits.sizes.max_steps)
        except CompileError:
            raise UncacheableError("the pipeline is invalid") from None
        if not is_local_pipeline(steps):
            raise UncacheableError("the pipeline has a pass that is not function-local")
        adds_recipes = any(step.pass_.name == RECIPE_ADDING_PASS for step in steps)
        self.module = SplitModule(request.source, request.filename, adds_recipes=adds_recipes)
        self._keys = self.module.compute_keys(
            repr((cache_scope, request.pipeline, request.options.syntax, max_nesting))
        )
        self._fragments: dict[str, Fragment] = {}

    def assemble_result(self, on_step: Callable[[Step], None] | None) -> JobResult:
        cached = zip(self._keys, self._function_cache.get(list(self._keys.values())), strict=True)
        self._fragments = {name: pickle.loads(value) for name, value in cached if value is not None}
        units, fragments, reused_count = self.module.units, self._fragments, len(self._fragments)
        extractor = self._compile_units(
            [name for name in units if name not in fragments or fragments[name].has_expansion]
        )
        # An edit may have made another function the first user of a recipe, which takes that function's locations.
        first_recipe_uses = zip(units, iter_first_recipe_uses([fragments[name] for name in units]), strict=True)
        if new_first_users := [
            name for name, first in first_recipe_uses if not first <= fragments[name].created_recipes.keys()
        ]:
            self._compile_units(new_first_users)
        assembler = ResultAssembler(self.module, fragments, extractor.frame, self._request.filename)
        result = assembler.build_result(extractor.steps, self._limits.sizes)
        logger.debug("%d of %d top-level ops came from the cache", reused_count, len(units))
        if on_step is not None:
            for step in result.steps:
                on_step(step)
        return result

    def populate_cache(self, module_slice: ModuleSlice, result: JobResult) -> FragmentExtractor:
        extractor = FragmentExtractor(self.module, module_slice, self._request.filename, result)
        if self._request.options.syntax == "auto" and _has_newer_syntax_variant(module_slice.source):
            raise UncacheableError("one function's syntax variant determines that of the module")
        new_fragments = extractor.extract_fragments()
        self._function_cache.put({self._keys[name]: pickle.dumps(fragment) for name, fragment in new_fragments.items()})
        self._fragments |= new_fragments
        return extractor

    def _compile_units(self, names: Collection[str]) -> FragmentExtractor:
        if 2 * sum(len(self.module.units[name].op_text.text) for name in names) > len(self._request.source):
            raise UncacheableError("most of the module is new")
        module_slice, sizes = self.module.build_slice(names), self._limits.sizes
        if (remaining_expansion := sizes.max_expansion - self.module.locations.max_expansion) < 0:
            raise UncacheableError("the aliases may exceed max_expansion")
        request = self._request.model_copy(update={"source": module_slice.source})
        limits = replace(self._limits, sizes=replace(sizes, max_expansion=remaining_expansion))
        return self.populate_cache(module_slice, execute_job(request, self._max_nesting, None, limits))


def _has_newer_syntax_variant(source: str) -> bool:
    return resolve_syntax_options(source + _DIALECT_NAMES, DriverOptions()) != resolve_syntax_options(
        "", DriverOptions()
    )
