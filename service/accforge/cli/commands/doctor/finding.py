"""The result of one check."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["ok", "missing", "broken"]


@dataclass(frozen=True)
class Finding:
    status: Status
    detail: str
    fix: str | None = None


def create_ok_finding(detail: str) -> Finding:
    return Finding("ok", detail)


def create_missing_finding(detail: str, fix: str) -> Finding:
    return Finding("missing", detail, fix)


def create_broken_finding(detail: str, fix: str) -> Finding:
    return Finding("broken", detail, fix)
