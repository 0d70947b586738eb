"""Memoized recursion over use-def chains that can be longer than the recursion limit."""

from collections.abc import Callable, Hashable
from typing import Any

_MAX_DEPTH = 64


class _TooDeepError(Exception):
    def __init__(self, memo: object, key: Hashable) -> None:
        self.memo = memo
        self.key = key


class RecursiveMemo[K: Hashable, V]:
    """Caches the results of a function that recurses through the memo.

    A call that exceeds `_MAX_DEPTH` is aborted, and retried once the deepest result is cached. So the function must
    have no side effects until its recursive calls have returned.
    """

    def __init__(self, function: Callable[[K], V]) -> None:
        self._function = function
        self._results: dict[K, V] = {}
        self._depth = 0

    def __call__(self, key: K) -> V:
        if key in self._results:
            return self._results[key]
        if self._depth == _MAX_DEPTH:
            raise _TooDeepError(self, key)
        return self._compute_result(key) if self._depth else self._compute_iteratively(key)

    def _compute_result(self, key: K) -> V:
        self._depth += 1
        try:
            self._results[key] = result = self._function(key)
        finally:
            self._depth -= 1
        return result

    def _compute_iteratively(self, key: K) -> V:
        pending_keys: dict[Any, None] = {key: None}
        while pending_keys:
            try:
                self._compute_result(next(reversed(pending_keys)))
                pending_keys.popitem()
            except _TooDeepError as error:
                if error.memo is not self:
                    raise
                if error.key in pending_keys:
                    raise RecursionError(f"cyclic dependency on a {type(error.key).__name__}") from None
                pending_keys[error.key] = None
        return self._results[key]
