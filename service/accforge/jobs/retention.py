"""How much history to keep, and what pruning removed. A client sends and gets these."""

import re
from datetime import timedelta
from typing import Annotated, Self

from pydantic import BeforeValidator, ByteSize, Field, model_validator

from accforge.jobs.models import Reply
from accforge.jobs.request import RequestPart

_SECONDS_PER_UNIT = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_MAX_AGE = timedelta(days=36_500)


def _parse_short_duration(age: object) -> object:
    if isinstance(age, timedelta) or type(age) in (int, float) or str(age).startswith("P"):
        return age
    if (match := re.fullmatch(r"([0-9]+(?:\.[0-9]+)?)([smhdw])", str(age))) is None:
        raise ValueError("must be a number and one of the units s, m, h, d and w, as in 30d")
    return float(match[1]) * _SECONDS_PER_UNIT[match[2]]


Age = Annotated[timedelta, BeforeValidator(_parse_short_duration), Field(ge=timedelta(0), le=_MAX_AGE)]


class PruneRequest(RequestPart):
    older_than: Age | None = None
    """Delete the finished jobs created longer ago than this: `30d`, a number of seconds, or an ISO 8601 duration."""
    max_size: ByteSize | None = None
    """Delete the oldest finished jobs until the history is no larger than this: `10GiB`, or bytes."""

    @model_validator(mode="after")
    def _require_limit(self) -> Self:
        if self.older_than is None and self.max_size is None:
            raise ValueError("give older_than, max_size or both")
        return self


class Pruned(Reply):
    deleted: int
    """How many jobs."""
    size: int
    """The bytes of history that are left."""
