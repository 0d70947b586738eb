"""The work for one queue entry: a whole job, its passes, or the remaining work for a GPU node."""

import asyncio
from contextlib import suppress

from accforge.config.settings import Settings
from accforge.executor.function_cache.cache import get_shared_function_cache
from accforge.executor.stages import FirstStageRequest, FirstStageResult, SecondStageRequest
from accforge.jobs.models import Step
from accforge.jobs.request import JobRequest
from accforge.jobs.result import JobResult, build_failed_result
from accforge.scheduler.attempts import AttemptRunner, retry_store_call
from accforge.scheduler.cluster.maintenance import ClusterMaintenance
from accforge.scheduler.cluster.node_registry import (
    Subqueue,
    combine_toolchains,
    get_second_stage_subqueue,
    replace_auto_options,
)
from accforge.scheduler.cluster.queue_entries import QueueEntry
from accforge.scheduler.cluster.queue_transactions import QueueEntryHistory, QueueTransactions, StageTransfer
from accforge.scheduler.workers.pool import Worker
from accforge.store.database import StoreUnavailableError

# A job that ends sooner costs the database nothing for its progress.
_PUBLISH_INTERVAL_SECONDS = 0.1
_NO_NODE_MESSAGES: dict[Subqueue, str] = {
    "gpu": "the compiler 'pycuda' is not available here: no node serves the 'gpu' queue with PyCUDA and nvcc. "
    "The compiler 'nvrtc' needs no set-up",
    "gpu.device": "no GPU is available here: the device 'gpu' needs a node that serves the 'gpu' queue "
    "with an NVIDIA driver, PyCUDA and a GPU of sm_75 or later",
}


class Stage:
    def __init__(
        self,
        entry: QueueEntry,
        worker: Worker,
        toolchain: str,
        transactions: QueueTransactions,
        maintenance: ClusterMaintenance,
        settings: Settings,
    ) -> None:
        self._history = QueueEntryHistory(transactions.database, entry=entry)
        self.entry = entry
        self.attempts = AttemptRunner(
            self._history,
            toolchain,
            settings.max_attempts,
            entry.queue,
            get_shared_function_cache(settings.function_cache),
        )
        self.is_in_worker = False
        self._transfer: StageTransfer | None = None
        self._worker = worker
        self._transactions = transactions
        self._maintenance = maintenance
        self._local_toolchain = toolchain
        handler = self._run_first_stage if entry.subqueue == "cpu" else self._run_second_stage
        self.task = asyncio.create_task(self.attempts.run(entry.job_id, handler))

    async def wait_and_release(self) -> None:
        """Wait until the task finishes or is cancelled, then release the queue entry."""
        await asyncio.wait([self.task])  # Unlike `await`, this does not raise the work's cancellation.
        if not self.task.cancelled():
            self.task.result()
        if not self._history.entry_finished.is_set():
            await retry_store_call(self._transactions.release_entry, self.entry, self._transfer)

    def stop(self) -> None:
        if not self.task.cancelling():
            self.task.cancel()

    async def _run_first_stage(self, original_request: JobRequest) -> JobResult | None:
        registry = self._maintenance.registry
        if (
            subqueue := get_second_stage_subqueue(registry.resolve_request(original_request))
        ) and not registry.has_node_for(subqueue):
            registry = await retry_store_call(
                self._transactions.read_node_registry
            )  # A node may have joined this moment.
        request = registry.resolve_request(original_request)
        self.attempts.toolchain = registry.get_request_toolchain(original_request, self._local_toolchain)
        result = await self._run_in_worker(FirstStageRequest.model_construct(**dict(request)))
        if not isinstance(result, FirstStageResult):
            return result
        subqueue = get_second_stage_subqueue(request)
        assert subqueue is not None
        if not registry.has_node_for(subqueue):
            return _mark_unsupported(result.to_job_result(), _NO_NODE_MESSAGES[subqueue])
        device = request.run.device if request.run else "auto"
        stage_args = {"compiler": request.options.compiler, "device": device, "tools": self._local_toolchain}
        self._transfer = StageTransfer(subqueue, await asyncio.to_thread(result.serialize), stage_args)
        return None

    async def _run_second_stage(self, original_request: JobRequest) -> JobResult | None:
        stage_args = self.entry.args
        if (payload := await retry_store_call(self._transactions.get_first_stage_result, self.entry.job_id)) is None:
            return None  # The job was moved back to its first stage, or has finished.
        request = replace_auto_options(original_request, stage_args["compiler"], stage_args["device"])
        self.attempts.toolchain = combine_toolchains(request, stage_args["tools"], self._local_toolchain)
        first_result = await asyncio.to_thread(FirstStageResult.deserialize, payload)
        return await self._run_in_worker(
            SecondStageRequest.model_construct(**dict(request), first_stage_result=first_result)
        )

    async def _run_in_worker(self, request: JobRequest) -> JobResult:
        steps: list[Step] = []
        publisher = asyncio.create_task(self._publish_steps(steps))
        self.is_in_worker = True
        try:
            return await self._worker.run_job(request, steps.append)
        finally:
            self.is_in_worker = False
            publisher.cancel()

    async def _publish_steps(self, steps: list[Step]) -> None:
        """The first batch may be empty: it tells listeners that the job runs."""
        published_count = None
        while True:
            await asyncio.sleep(_PUBLISH_INTERVAL_SECONDS)
            if published_count != len(steps):
                first_index = published_count or 0
                batch = [step.model_dump_json() for step in steps[first_index:]]
                with suppress(StoreUnavailableError):
                    await asyncio.to_thread(self._transactions.add_steps, self.entry.job_id, first_index, batch)
                    published_count = first_index + len(batch)


def _mark_unsupported(partial_result: JobResult, reason: str) -> JobResult:
    error_result = build_failed_result("unsupported", reason)
    partial_result.failure = partial_result.failure or error_result.failure
    partial_result.diagnostics += error_result.diagnostics
    partial_result.log += error_result.log
    return partial_result
