"""API keys. The store holds a hash of each, so a copy of the store lets nobody in."""

import hashlib
import hmac
import re
import secrets
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime

from sqlalchemy import Connection, func, insert, select, update

from accforge.store.database import Database
from accforge.store.job_writer import JobWriter
from accforge.store.tables import api_keys, jobs

KEY_PREFIX = "accforge_"
# A server asks the store about a key again after this long, so a revocation needs no message to each process.
KEY_CACHE_TTL_SECONDS = 0.5

_ID = "[0-9a-f]{12}"
_KEY = re.compile(rf"{KEY_PREFIX}({_ID})_[0-9a-f]{{64}}")


class UnusableKeyError(Exception):
    """The message is for the operator."""


@dataclass(frozen=True)
class ApiKey:
    id: str
    name: str
    secret_hash: str = field(repr=False)
    owner: str
    may_run: bool
    may_monitor: bool
    rate_limit: int | None
    created_at: datetime
    revoked_at: datetime | None = None

    def verify_secret(self, secret: str) -> bool:
        return hmac.compare_digest(self.secret_hash, _hash_secret(secret)) and self.revoked_at is None


def parse_key_id(secret: str) -> str | None:
    """The public part of a key; None if the text is not a key."""
    match = _KEY.fullmatch(secret)
    return match[1] if match else None


def _hash_secret(secret: str) -> str:
    """A key has 256 random bits, so a slow hash or a salt would add nothing."""
    return hashlib.sha256(secret.encode()).hexdigest()


class KeyRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    def create(
        self,
        name: str,
        *,
        may_run: bool = False,
        may_monitor: bool = False,
        rate_limit: int | None = None,
        share_with: str | None = None,
    ) -> tuple[ApiKey, str]:
        """The record, and the key itself, which cannot be had again. `share_with` names a key whose jobs it sees."""
        key_id = secrets.token_hex(6)
        secret = f"{KEY_PREFIX}{key_id}_{secrets.token_hex(32)}"
        with self._database.begin_write() as connection:
            owner = key_id if share_with is None else _require_key(connection, share_with).owner
            key = ApiKey(key_id, name, _hash_secret(secret), owner, may_run, may_monitor, rate_limit, datetime.now(UTC))
            connection.execute(insert(api_keys).values(asdict(key)))
        return key, secret

    def find(self, key_id: str) -> ApiKey | None:
        with self._database.begin_read() as connection:
            return _find_key(connection, key_id)

    def list_all(self) -> list[ApiKey]:
        """Oldest first, the revoked ones too."""
        with self._database.begin_read() as connection:
            rows = connection.execute(select(api_keys).order_by(api_keys.c.created_at, api_keys.c.id))
            return [ApiKey(**row) for row in rows.mappings()]

    def revoke(self, key_id: str) -> ApiKey:
        """The key as it was before. Its jobs stay."""
        with self._database.begin_write() as connection:
            key = _require_key(connection, key_id)
            if key.revoked_at is None:
                connection.execute(update(api_keys).where(api_keys.c.id == key_id).values(revoked_at=datetime.now(UTC)))
        return key

    def assign_ownerless_jobs(self, key_id: str) -> int:
        """Gives the key all jobs that were made without one, and says how many."""
        with self._database.begin_exclusive() as connection:
            key = _require_key(connection, key_id)
            if key.revoked_at is not None:
                raise UnusableKeyError(f"the key {key_id} is revoked")
            return JobWriter(connection).assign_ownerless_jobs(key.owner)

    def count_ownerless_jobs(self) -> int:
        with self._database.begin_read() as connection:
            return connection.execute(select(func.count()).where(jobs.c.owner.is_(None), ~jobs.c.draft)).scalar_one()


def _find_key(connection: Connection, key_id: str) -> ApiKey | None:
    row = connection.execute(select(api_keys).where(api_keys.c.id == key_id)).mappings().first()
    return None if row is None else ApiKey(**row)


def _require_key(connection: Connection, key_id: str) -> ApiKey:
    if not re.fullmatch(_ID, key_id):  # The text is not repeated: it may be most of a key.
        raise UnusableKeyError("a key's id is 12 hexadecimal digits; `accforge keys list` shows them")
    if (key := _find_key(connection, key_id)) is None:
        raise UnusableKeyError(f"there is no key {key_id}; `accforge keys list` shows them")
    return key
