"""What goes into the store and comes out of it. The store does not look inside a request or a result."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from accforge.common.blob import Blob


@dataclass(frozen=True)
class NewJob:
    id: str
    filename: str
    pipeline: str
    labels: Mapping[str, str]
    source: Blob
    request: Blob
    version: str
    replay_of: str | None = None
    draft: bool = False
    owner: str | None = None
    idempotency_key: str | None = None
    request_hash: str | None = None


@dataclass(frozen=True)
class UnfinishedJob:
    id: str
    owner: str | None
    attempts: int


@dataclass(frozen=True)
class NewResult:
    failure: str | None
    body: Blob
    blobs: Collection[Blob]
    passes: Collection[str]
    messages: str
    cache_key: str | None


@dataclass(frozen=True)
class JobRecord:
    number: int
    id: str
    status: str
    failure: str | None
    cached: bool
    filename: str
    pipeline: str
    labels: dict[str, str]
    # The digests of three blobs.
    source: str
    request: str
    body: str | None
    version: str
    replay_of: str | None
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    draft: bool
    owner: str | None
    attempts: int


@dataclass(frozen=True)
class JobFilter:
    """A job must meet every condition that is given."""

    status: str | None = None
    pass_name: str | None = None
    labels: Sequence[tuple[str, str]] = ()
    filename: str | None = None
    text: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    before_number: int | None = None
    with_drafts: bool = False

    @property
    def words(self) -> list[str]:
        return list(dict.fromkeys((self.text or "").split()))
