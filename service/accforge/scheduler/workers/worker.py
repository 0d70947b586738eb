"""The code of a worker process. The server calls it through `protocol.call_worker_function`."""

import gc
import multiprocessing
import os
import resource
import shutil
import signal
import sys
import tempfile
import threading
from multiprocessing.connection import Connection

from accforge.common.run_limits import Limits
from accforge.config import logging_setup
from accforge.executor import job
from accforge.executor.function_cache.cache import CacheScope, RemoteFunctionCache
from accforge.executor.function_cache.cached_job import execute_job_incrementally
from accforge.jobs import sample
from accforge.jobs.request import JobOptions, JobRequest
from accforge.jobs.result import JobResult
from accforge.scheduler.workers import heap, preload
from accforge.scheduler.workers.protocol import OUT_OF_MEMORY_STATUS, WorkerInfo

_progress: Connection
_function_cache: RemoteFunctionCache


def initialize_worker(progress: Connection, cache_connection: Connection, temporary_directory: str) -> None:
    global _progress, _function_cache
    _progress, _function_cache = progress, RemoteFunctionCache(cache_connection)
    tempfile.tempdir = os.environ["TMPDIR"] = temporary_directory
    logging_setup.forward_records(progress.send)
    os.setsid()  # What this process starts joins its group, and dies with it.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # A Python handler would wait for a call into NVRTC to end.
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def warm_up(memory_bytes: int) -> WorkerInfo:
    heap.tune_heap()
    job.execute_job(sample.REQUEST.model_copy(update={"options": JobOptions(compiler="nvrtc")}))
    gc.freeze()
    threading.Thread(target=preload.build_runner, daemon=True).start()
    _limit_memory(memory_bytes + memory_bytes // 4)
    return WorkerInfo(os.getpid(), preload.TOOLCHAIN, preload.PASSES)


def execute_request(request: JobRequest, max_nesting: int, limits: Limits, cache_scope: CacheScope | None) -> JobResult:
    recursion_limit = sys.getrecursionlimit()
    try:
        if cache_scope is not None:
            return execute_job_incrementally(request, max_nesting, _progress.send, limits, _function_cache, cache_scope)
        return job.execute_job(request, max_nesting, _progress.send, limits)
    except MemoryError:
        os._exit(OUT_OF_MEMORY_STATUS)  # Sending an answer would need memory.
    finally:
        sys.setrecursionlimit(recursion_limit)  # A job only ever raises it.
        heap.release_garbage()


def _limit_memory(soft_limit: int) -> None:
    """A backstop above the limit that the server watches. Not RLIMIT_AS: CUDA reserves far more than it uses."""
    _, hard_limit = resource.getrlimit(resource.RLIMIT_DATA)
    resource.setrlimit(
        resource.RLIMIT_DATA,
        (soft_limit if hard_limit == resource.RLIM_INFINITY else min(soft_limit, hard_limit), hard_limit),
    )


def _exit_with_parent() -> None:
    if server := multiprocessing.parent_process():
        server.join()
        shutil.rmtree(tempfile.gettempdir(), ignore_errors=True)
        os.killpg(0, signal.SIGKILL)
