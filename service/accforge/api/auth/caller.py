"""The caller's identity. `AuthMiddleware` determines it once for each request, and routes read it from here."""

from dataclasses import dataclass

from fastapi import HTTPException, Request

from accforge.jobs.request import JobRequest


@dataclass(frozen=True, slots=True)
class Caller:
    owner: str | None
    """Whose jobs the caller sees and makes. None stands for keyless use, which sees only the jobs without an owner."""
    may_run: bool
    may_monitor: bool

    def check_may_submit(self, request: JobRequest) -> None:
        if request.run is not None and not self.may_run:
            raise HTTPException(
                403,
                "this API key may not run code; `accforge keys create NAME --run` creates a key with that permission",
            )


KEYLESS_CALLER = Caller(owner=None, may_run=True, may_monitor=True)
# The caller of a public route. No key has this id, so such a route can reach no job.
ANONYMOUS_CALLER = Caller(owner="stranger", may_run=False, may_monitor=False)


def get_caller(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller
