"""A request that is being submitted to a queue. Both queues store it through this."""

import hashlib
import json
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from sqlalchemy import Connection

from accforge.config import telemetry
from accforge.history.job_history import History, build_job_record
from accforge.history.result_cache import compute_cache_key
from accforge.jobs.request import JobRequest
from accforge.store.admission import Admission, admit_job, scope_idempotency_key


@dataclass(frozen=True)
class Submission:
    request: JobRequest
    owner: str | None = None
    replay_of: str | None = None
    idempotency_key: str | None = None
    # The id that the job gets, unless it was sent before.
    id: str = field(default_factory=lambda: uuid.uuid4().hex)

    def store(
        self, history: History, toolchain: str, max_waiting: int, enqueue: Callable[[Connection], object] | None = None
    ) -> Admission:
        """One transaction, in which `enqueue` is called if the job needs a worker. Blocks.

        On SQLite, call `Database.sync` before the job is acknowledged. Raises KeyReusedError and QueueFullError.
        """
        job = build_job_record(self.id, self.request, self.replay_of, self.owner)
        if self.idempotency_key is not None:
            job = replace(
                job,
                idempotency_key=scope_idempotency_key(self.owner, self.idempotency_key),
                request_hash=self._hash_request(),
            )
        # A replay is there to do the work again.
        key = None if self.replay_of else compute_cache_key(self.request, toolchain)
        with history.database.begin_write(synced=False) as connection:
            admission = admit_job(connection, job, key, max_waiting)
            if enqueue is not None and admission.outcome == "queued":
                enqueue(connection)
        if admission.outcome != "repeated":
            telemetry.record_job_accepted(self.id, self.owner, cached=admission.outcome == "cached")
        return admission

    def _hash_request(self) -> str:
        """Without defaults, so that a field that an upgrade adds does not make a retried request another one."""
        hashed_fields = [self.replay_of, self.request.model_dump(exclude_defaults=True)]
        return hashlib.sha256(json.dumps(hashed_fields, sort_keys=True, default=str).encode()).hexdigest()
