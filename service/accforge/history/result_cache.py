"""The key of the result cache."""

import hashlib

from accforge.jobs.request import JobRequest
from accforge.jobs.result import JobResult


def compute_cache_key(request: JobRequest, toolchain: str) -> str | None:
    """A hash of the tools and of every field but `labels` and `draft`; None where the cache does not apply."""
    if not request.options.cache or request.run is not None:
        return None
    request_json = request.model_dump_json(exclude={"labels", "draft"})
    return hashlib.sha256(f"{toolchain}\n{request_json}".encode()).hexdigest()


def is_cacheable(result: JobResult) -> bool:
    """False if the result depends on the machine or on an internal error, and not only on the request."""
    return result.failure in (None, "input", "unsupported")
