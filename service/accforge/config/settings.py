"""The service's settings. Each comes from a flag, else from an ACCFORGE_* variable, else from here."""

import os
from dataclasses import fields
from datetime import timedelta
from pathlib import Path
from typing import Annotated

from pydantic import (
    BeforeValidator,
    ByteSize,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationInfo,
    field_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from accforge.common.run_limits import Limits
from accforge.common.size_limits import SizeLimits
from accforge.config.host_lists import HostNames, Origins, split_at_commas
from accforge.config.logging_setup import LogFormat, LogLevel
from accforge.jobs.nodes import QueueName
from accforge.jobs.retention import Age

_RUN_TIME_FRACTION = 0.75
_Seconds = Annotated[float, Field(gt=0, le=1e9)]
_Queues = Annotated[tuple[QueueName, ...], NoDecode, BeforeValidator(split_at_commas), Field(min_length=1)]


def _get_default_data_dir() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share") / "accforge"


def _get_default_worker_count() -> int:
    return min(len(os.sched_getaffinity(0)), 8)


def _is_postgresql(url: str | None) -> bool:
    return (url or "").startswith("postgresql")


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="ACCFORGE_", env_ignore_empty=True)

    host: str = "127.0.0.1"
    port: Annotated[int, Field(ge=0, le=65535)] = 8000
    data_dir: Path = Field(default_factory=_get_default_data_dir)
    database_url: str | None = None
    workers: NonNegativeInt = Field(default_factory=_get_default_worker_count)

    queues: _Queues = ("cpu", "gpu")
    heartbeat_seconds: _Seconds = 2
    stall_seconds: _Seconds = 20
    node_wait_seconds: _Seconds = 300

    require_keys: bool = False
    allowed_hosts: HostNames = ()
    allowed_origins: Origins = ()
    rate_limit: NonNegativeInt = 12_000

    max_body: ByteSize = ByteSize(16 << 20)
    max_nesting: PositiveInt = 256
    max_parts: PositiveInt = SizeLimits.max_parts
    max_steps: PositiveInt = SizeLimits.max_steps
    max_diagnostics: PositiveInt = SizeLimits.max_diagnostics
    max_expansion: ByteSize = ByteSize(SizeLimits.max_expansion)
    max_output: ByteSize = ByteSize(SizeLimits.max_output)
    max_stored: ByteSize = ByteSize(SizeLimits.max_stored)
    max_waiting: PositiveInt = 10_000
    max_attempts: PositiveInt = 4
    drain_seconds: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 20
    job_seconds: PositiveFloat = 120
    job_memory: ByteSize = ByteSize(2 << 30)
    function_cache: ByteSize = ByteSize(128 << 20)
    run_seconds: PositiveFloat = 60
    run_stdout: ByteSize = ByteSize(Limits.stdout_bytes)
    run_results: ByteSize = ByteSize(Limits.output_bytes)
    confine_runs: bool = True

    draft_age: Age = timedelta(days=1)
    max_drafts: NonNegativeInt = 1000
    prune_age: Age | None = None
    prune_size: ByteSize | None = None
    prune_seconds: PositiveFloat = 60

    log_format: LogFormat = "text"
    log_level: LogLevel = "info"
    monitor_host: str = "127.0.0.1"
    monitor_port: Annotated[int, Field(ge=0, le=65535)] | None = None

    @field_validator("workers")
    @classmethod
    def _validate_workers(cls, workers: int, info: ValidationInfo) -> int:
        if not workers and not _is_postgresql(info.data.get("database_url")):
            raise ValueError("must be greater than 0, unless nodes on a PostgreSQL database run the jobs")
        return workers

    @field_validator("stall_seconds")
    @classmethod
    def _validate_stall_seconds(cls, seconds: float, info: ValidationInfo) -> float:
        if seconds < 2 * (heartbeat := info.data.get("heartbeat_seconds", 0)):
            raise ValueError(f"must be at least twice heartbeat_seconds, which is {heartbeat:g}")
        return seconds

    @property
    def is_cluster(self) -> bool:
        return _is_postgresql(self.database_url)

    @property
    def run_limits(self) -> Limits:
        """A run times out before its job does, so that it can report its position and its worker survives."""
        seconds = min(self.run_seconds, _RUN_TIME_FRACTION * self.job_seconds)
        return Limits(
            seconds=seconds,
            memory_bytes=int(self.job_memory),
            stdout_bytes=int(self.run_stdout),
            output_bytes=int(self.run_results),
            confined=self.confine_runs,
            sizes=SizeLimits(**{limit.name: int(getattr(self, limit.name)) for limit in fields(SizeLimits)}),
        )
