"""The storage of the function cache: in the server's memory, shared by all its workers.

The API process imports this.
"""

import threading
from collections import OrderedDict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from multiprocessing.connection import Connection
from typing import Protocol

# Python's memory overhead for each item.
_ITEM_OVERHEAD_BYTES = 384


@dataclass(frozen=True)
class CacheScope:
    """The cache scope of one job. The owner is part of every key, so owners never share items."""

    owner: str | None


# The scope of the job that the current task runs.
current_cache_scope: ContextVar[CacheScope | None] = ContextVar("current_cache_scope", default=None)


class FunctionCache(Protocol):
    def get(self, keys: Sequence[bytes]) -> list[bytes | None]: ...

    def put(self, items: Mapping[bytes, bytes]) -> None: ...


class MemoryFunctionCache:
    """An LRU cache of at most `max_bytes`. Each item belongs to the job that stored it last."""

    def __init__(self, max_bytes: int) -> None:
        self.used_bytes = 0
        self._max_bytes = max_bytes
        self._items: OrderedDict[bytes, tuple[bytes, str]] = OrderedDict()
        self._keys_by_job: dict[str, set[bytes]] = {}
        self._lock = threading.Lock()

    def get(self, keys: Sequence[bytes]) -> list[bytes | None]:
        with self._lock:
            for key in keys:
                if key in self._items:
                    self._items.move_to_end(key)
            return [self._items[key][0] if key in self._items else None for key in keys]

    def put(self, items: Mapping[bytes, bytes], job_id: str = "") -> None:
        with self._lock:
            for key, value in items.items():
                if key in self._items:
                    self._evict_key(key)
                self._items[key] = value, job_id
                self._keys_by_job.setdefault(job_id, set()).add(key)
                self.used_bytes += len(value) + _ITEM_OVERHEAD_BYTES
            while self.used_bytes > self._max_bytes:
                self._evict_key(next(iter(self._items)))

    def get_job_ids(self) -> set[str]:
        with self._lock:
            return set(self._keys_by_job)

    def evict_jobs(self, job_ids: Iterable[str]) -> None:
        with self._lock:
            for job_id in job_ids:
                for key in list(self._keys_by_job.get(job_id, ())):
                    self._evict_key(key)

    def _evict_key(self, key: bytes) -> None:
        value, job_id = self._items.pop(key)
        self.used_bytes -= len(value) + _ITEM_OVERHEAD_BYTES
        self._keys_by_job[job_id].remove(key)
        if not self._keys_by_job[job_id]:
            del self._keys_by_job[job_id]


class WorkerFunctionCache:
    """Stores one worker's items under its current job. It discards those that arrive after the job was stopped."""

    def __init__(self, function_cache: MemoryFunctionCache) -> None:
        self._function_cache = function_cache
        self._job_id: str | None = None
        self._lock = threading.Lock()

    def set_job(self, job_id: str | None) -> None:
        with self._lock:
            self._job_id = job_id

    def get(self, keys: Sequence[bytes]) -> list[bytes | None]:
        return self._function_cache.get(keys)

    def put(self, items: Mapping[bytes, bytes]) -> None:
        with self._lock:
            if self._job_id is not None:
                self._function_cache.put(items, self._job_id)


@cache
def get_shared_function_cache(max_bytes: int) -> MemoryFunctionCache:
    return MemoryFunctionCache(max_bytes)


class RemoteFunctionCache:
    """A worker's proxy for the server's function cache."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def get(self, keys: Sequence[bytes]) -> list[bytes | None]:
        self._connection.send(list(keys))
        values: list[bytes | None] = self._connection.recv()
        return values

    def put(self, items: Mapping[bytes, bytes]) -> None:
        self._connection.send(dict(items))
        # The job's next version may go to another worker as soon as this one has answered.
        self._connection.recv()


def start_cache_server(function_cache: FunctionCache, connection: Connection) -> None:
    """Serve a `RemoteFunctionCache` until it closes the connection. Uses a thread, since a worker may stall."""

    def serve_requests() -> None:
        with connection, suppress(EOFError, OSError):
            while True:
                _handle_request(function_cache, connection)

    threading.Thread(target=serve_requests, name="function-cache", daemon=True).start()


def _handle_request(function_cache: FunctionCache, connection: Connection) -> None:
    request = connection.recv()
    if isinstance(request, list):
        connection.send(function_cache.get(request))
    else:
        function_cache.put(request)
        connection.send(None)
