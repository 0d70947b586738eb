"""A warm worker process, seen from the server.

Each worker has a Pebble pool of its own. The processes of one pool share a lock and a pipe, so a process that is
killed at the wrong moment would break the pool for the others' jobs too.
"""

import asyncio
import logging
import mmap
import multiprocessing
import os
import signal
from collections.abc import Callable
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from pebble import ProcessExpired, ProcessPool

from accforge.config import logging_setup, telemetry
from accforge.config.settings import Settings
from accforge.executor.function_cache.cache import (
    MemoryFunctionCache,
    WorkerFunctionCache,
    current_cache_scope,
    get_shared_function_cache,
    start_cache_server,
)
from accforge.jobs.models import Step
from accforge.jobs.request import JobRequest
from accforge.jobs.result import JobResult, build_failed_result
from accforge.scheduler.workers.protocol import OUT_OF_MEMORY_STATUS, WORKER_MODULE, WorkerInfo, call_worker_function

logger = logging.getLogger(__name__)

_MEMORY_CHECK_SECONDS = 0.1
_PROGRESS_INTERVAL_SECONDS = 0.02
_RESTART_DELAY_SECONDS = 0.5
_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    ["accforge.scheduler.workers.fork_server", "accforge.scheduler.workers.preload", WORKER_MODULE, "pebble"]
)


class WorkerDiedError(Exception):
    """The worker process exited, whether or not the job caused it."""


class WorkerProcess:
    """One process of a worker: started once, and never reused after a failure."""

    def __init__(self, function_cache: MemoryFunctionCache) -> None:
        self.alive = True
        self.on_step: Callable[[Step], None] | None = None
        self._job_id: str | None = None
        self._process_group: int | None = None
        self._progress, self._child_progress = _CONTEXT.Pipe(duplex=False)
        cache_connection, self._child_cache_connection = _CONTEXT.Pipe()
        self._function_cache = WorkerFunctionCache(function_cache)
        start_cache_server(self._function_cache, cache_connection)
        # A worker that is killed cannot remove the temporary files of its job.
        self._temporary_directory = TemporaryDirectory(prefix="accforge-worker-", ignore_cleanup_errors=True)
        arguments = [
            "initialize_worker",
            self._child_progress,
            self._child_cache_connection,
            self._temporary_directory.name,
        ]
        self._pool = ProcessPool(1, initializer=call_worker_function, initargs=arguments, context=_CONTEXT)

    @property
    def is_usable(self) -> bool:
        """False also if a cleaner of /tmp removed the temporary directory of an idle worker."""
        try:
            return self.alive and os.lstat(self._temporary_directory.name).st_uid == os.geteuid()
        except FileNotFoundError:
            return False

    async def start(self, memory_bytes: int) -> WorkerInfo:
        warm_up_future = await asyncio.to_thread(self._pool.schedule, call_worker_function, ["warm_up", memory_bytes])
        self._child_progress.close()
        self._child_cache_connection.close()
        worker_info: WorkerInfo = await asyncio.wrap_future(warm_up_future)
        self._process_group = worker_info.pid
        self._watch_progress()
        return worker_info

    async def execute(self, request: JobRequest, settings: Settings) -> JobResult:
        """Raises MemoryError. Memory is watched from outside, because CPython can loop for ever once it has none."""
        self._job_id = logging_setup.current_job.get()
        self._function_cache.set_job(self._job_id)
        cache_scope = current_cache_scope.get() if settings.function_cache else None
        result: asyncio.Future[JobResult] = asyncio.wrap_future(
            self._pool.schedule(
                call_worker_function,
                ["execute_request", request, settings.max_nesting, settings.run_limits, cache_scope],
            )
        )
        try:
            while not result.done():
                await asyncio.wait([result], timeout=_MEMORY_CHECK_SECONDS)
                if not result.done() and self._read_data_segment_size() > settings.job_memory:
                    raise MemoryError
        finally:
            result.cancel()
            self._function_cache.set_job(None)
        self._read_progress()
        try:
            return result.result()
        except ProcessExpired as error:
            raise (MemoryError() if error.exitcode == OUT_OF_MEMORY_STATUS else error) from None

    async def stop(self) -> None:
        self._pool.stop()
        self._child_cache_connection.close()
        self._kill_group()
        await asyncio.to_thread(self._pool.join)
        await asyncio.to_thread(self._temporary_directory.cleanup)

    def _read_data_segment_size(self) -> int:
        try:
            return int(Path(f"/proc/{self._process_group}/statm").read_text().split()[5]) * mmap.PAGESIZE
        except OSError:
            return 0  # It has just died.

    def _watch_progress(self) -> None:
        if self.alive:
            asyncio.get_running_loop().add_reader(self._progress, self._read_progress_and_pause)

    def _read_progress_and_pause(self) -> None:
        """Most steps take about a millisecond, and waking for each would take that core from the worker."""
        loop = asyncio.get_running_loop()
        loop.remove_reader(self._progress)
        loop.call_later(_PROGRESS_INTERVAL_SECONDS, self._watch_progress)
        self._read_progress()

    def _read_progress(self) -> None:
        try:
            while self.alive and self._progress.poll():
                message = self._progress.recv()
                if isinstance(message, logging.LogRecord):
                    logging_setup.handle_forwarded_record(message, self._job_id)
                elif self.on_step is not None:
                    self.on_step(message)
        except EOFError, OSError:
            self._kill_group()

    def _kill_group(self) -> None:
        """Only once, and as soon as the worker is gone: later its number may be another process's."""
        if not self.alive:
            return
        self.alive = False
        asyncio.get_running_loop().remove_reader(self._progress)
        self._progress.close()
        if self._process_group is not None:
            with suppress(ProcessLookupError):
                os.killpg(self._process_group, signal.SIGKILL)


class Worker:
    """Does one job at a time within the limits, and replaces its process after a fault."""

    def __init__(self, settings: Settings) -> None:
        # The last try to replace the process failed.
        self.is_broken = False
        self._settings = settings
        self._function_cache = get_shared_function_cache(settings.function_cache)
        self._process = WorkerProcess(self._function_cache)

    async def start(self) -> WorkerInfo:
        return await self._process.start(self._settings.job_memory)

    async def stop(self) -> None:
        await self._process.stop()

    async def ensure_running(self) -> None:
        """Restart until there is a live process. A process that dies during warm-up is not counted against any job."""
        while not self._process.is_usable:
            await self._process.stop()
            try:
                self._process = WorkerProcess(self._function_cache)
                await self.start()
                self.is_broken = False
                telemetry.record_worker_restart()
            except Exception as error:
                self.is_broken = True
                logger.warning("a new worker did not start, so another is tried: %r", error)
                await self.stop()
                await asyncio.sleep(_RESTART_DELAY_SECONDS)
            except BaseException:
                await self.stop()
                raise

    async def run_job(self, request: JobRequest, on_step: Callable[[Step], None]) -> JobResult:
        """Raises WorkerDiedError. Cancelling this kills the process."""
        with suppress(BrokenProcessPool):  # The process died before it took the job.
            return await self._run_with_limits(request, on_step)
        try:
            return await self._run_with_limits(request, on_step)
        except BrokenProcessPool:
            raise WorkerDiedError("the worker died while it received this job") from None

    async def _run_with_limits(self, request: JobRequest, on_step: Callable[[Step], None]) -> JobResult:
        await self.ensure_running()
        self._process.on_step = on_step
        limits = self._settings
        try:
            async with asyncio.timeout(limits.job_seconds):
                with telemetry.track_busy_worker():
                    return await self._process.execute(request, limits)
        except BaseException as error:
            await self.stop()
            match error:
                case TimeoutError():
                    return build_failed_result("limit", f"the job ran past its limit of {limits.job_seconds:g} s")
                case MemoryError():
                    return build_failed_result(
                        "limit", f"the job needs more than its {limits.job_memory.human_readable()} of memory"
                    )
                case ProcessExpired(exitcode=status):
                    cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
                    raise WorkerDiedError(f"the worker died during this job ({cause})") from None
            raise
