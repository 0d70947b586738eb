"""Whose jobs a query or a change may touch. Outside its scope, a job does not exist."""

from dataclasses import dataclass

from sqlalchemy import ColumnElement, true

from accforge.store.tables import jobs


@dataclass(frozen=True)
class OwnerScope:
    is_limited: bool
    # None is an owner too: that of keyless use, and of the jobs from before there were keys.
    owner: str | None = None

    @staticmethod
    def from_owner(owner: str | None) -> OwnerScope:
        return OwnerScope(is_limited=True, owner=owner)

    def includes(self, owner: str | None) -> bool:
        return not self.is_limited or owner == self.owner

    @property
    def condition(self) -> ColumnElement[bool]:
        return jobs.c.owner == self.owner if self.is_limited else true()


ALL_OWNERS = OwnerScope(is_limited=False)
