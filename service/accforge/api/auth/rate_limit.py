"""A token bucket for each key, in this process."""

import math
import time
from collections.abc import Callable


class RateLimiter:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._buckets: dict[str, tuple[float, float]] = {}

    def acquire_token(self, key_id: str, per_minute: int) -> int:
        """0 if the request may go ahead, else the seconds until one may. A full bucket holds a minute's requests."""
        if per_minute == 0:
            return 0
        now = self._clock()
        tokens, updated_at = self._buckets.get(key_id, (per_minute, now))
        tokens = min(per_minute, tokens + (now - updated_at) * per_minute / 60)
        if tokens < 1:
            return math.ceil((60 - 60 * tokens) / per_minute)
        self._buckets[key_id] = (tokens - 1, now)
        return 0
