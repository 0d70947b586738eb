"""The description that a node publishes of itself."""

from datetime import datetime
from typing import Literal

from accforge.common.targets import TARGETS, CompilerName
from accforge.jobs.models import Reply

QueueName = Literal["cpu", "gpu"]


class Device(Reply):
    name: str
    target: str
    memory_bytes: int


class NodeInfo(Reply):
    """A machine that does jobs."""

    id: str
    host: str
    pid: int
    version: str
    queues: list[QueueName]
    workers: int
    """How many jobs it does at a time."""
    running: int = 0
    """How many it was doing at its last heartbeat."""
    compilers: list[CompilerName]
    devices: list[Device]
    """Its GPUs. Runs use the first."""
    draining: bool = False
    """It is stopping, and takes no more jobs."""
    started_at: datetime
    heartbeat_at: datetime

    @property
    def can_run_on_gpu(self) -> bool:
        return bool(self.devices) and self.devices[0].target in TARGETS


class NodeList(Reply):
    items: list[NodeInfo]
