"""One inverted index over all that a finished job can be found by, so that any mix of filters is one look-up."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Integer,
    Select,
    any_,
    bindparam,
    case,
    delete,
    func,
    insert,
    select,
)
from sqlalchemy.dialects import postgresql, sqlite

from accforge.store.prepared import PreparedStatement
from accforge.store.records import JobFilter
from accforge.store.tables import UNFINISHED, job_blocks, job_labels, job_terms, jobs, result_passes, results
from accforge.store.terms import BLOCK_SIZE, compute_job_terms, compute_owner_term, offset_terms_for_block

_SAMPLE_JOBS, _SAMPLE_CHARACTERS = 100, 1000

_BETWEEN = jobs.c.number.between(bindparam("first"), bindparam("last"))
_FINISHED_JOBS = PreparedStatement(
    select(jobs.c.number, jobs.c.status, jobs.c.filename, jobs.c.pipeline, jobs.c.created_at, jobs.c.owner)
    .add_columns(results.c.messages)
    .outerjoin_from(jobs, results)
    .where(_BETWEEN, ~UNFINISHED)
)
_LABELS = PreparedStatement(select(job_labels).where(job_labels.c.job.between(bindparam("first"), bindparam("last"))))
_PASSES = PreparedStatement(
    select(jobs.c.number, result_passes.c.name)
    .join_from(jobs, result_passes, jobs.c.result == result_passes.c.result)
    .where(_BETWEEN)
)
_NUMBER_RANGE = select(*(select(end(jobs.c.number)).scalar_subquery() for end in (func.min, func.max)))
_TEXTS = (
    select(jobs.c.filename, func.substr(results.c.messages, 1, _SAMPLE_CHARACTERS))
    .outerjoin_from(jobs, results)
    .where(jobs.c.number.in_(bindparam("numbers")))
)
_ADD_TERMS = PreparedStatement(insert(job_terms))
_REMOVE_TERMS = delete(job_terms).where(job_terms.c.rowid == bindparam("number"))
_REMOVE_EMPTY_BLOCK = delete(job_blocks).where(
    job_blocks.c.block == bindparam("block"), ~select(jobs.c.number).where(_BETWEEN).exists()
)


def _build_block_upsert(statement: sqlite.Insert | postgresql.Insert) -> PreparedStatement:
    old, excluded = job_blocks.c, statement.excluded
    span = {
        "earliest": case((excluded.earliest < old.earliest, excluded.earliest), else_=old.earliest),
        "latest": case((excluded.latest > old.latest, excluded.latest), else_=old.latest),
    }
    return PreparedStatement(statement.on_conflict_do_update(index_elements=[old.block], set_=span))


_UPSERT_BLOCK = {
    "sqlite": _build_block_upsert(sqlite.insert(job_blocks)),
    "postgresql": _build_block_upsert(postgresql.insert(job_blocks)),
}


@dataclass(frozen=True)
class SearchIndex:
    connection: Connection

    def add(self, number: int) -> None:
        """Call this once, in the transaction that finishes the job."""
        self._index_range(number, number)

    def index_next_block(self) -> bool:
        """Add the next block of the jobs that a version without the index finished. False if there are none."""
        newest = self.connection.scalar(select(job_terms.c.rowid).order_by(job_terms.c.rowid.desc()).limit(1))
        missing = select(jobs.c.number).where(jobs.c.number > (newest or 0), ~UNFINISHED).order_by(jobs.c.number)
        if (first := self.connection.scalar(missing.limit(1))) is None:
            return False
        self._index_range(first, _get_block_range(first // BLOCK_SIZE)[1])
        return True

    def rebuild(self) -> None:
        self.connection.execute(delete(job_terms))
        while self.index_next_block():
            pass

    def remove(self, number: int) -> None:
        """Call this once the job is deleted."""
        block = number // BLOCK_SIZE
        first, last = _get_block_range(block)
        self.connection.execute(_REMOVE_TERMS, {"number": number})
        self.connection.execute(_REMOVE_EMPTY_BLOCK, {"block": block, "first": first, "last": last})

    def find_blocks(self, job_filter: JobFilter) -> Sequence[int]:
        """The blocks that may contain finished jobs in the filter's time and number ranges, newest first."""
        query = select(job_blocks.c.block).order_by(job_blocks.c.block.desc())
        if job_filter.since is not None:
            query = query.where(job_blocks.c.latest >= job_filter.since)
        if job_filter.until is not None:
            query = query.where(job_blocks.c.earliest < job_filter.until)
        if job_filter.before_number is not None:
            query = query.where(job_blocks.c.block <= job_filter.before_number // BLOCK_SIZE)
        return self.connection.scalars(query).all()

    def sample_texts(self) -> Sequence[str]:
        """The searchable texts of a few jobs from all over the history."""
        first, last = self.connection.execute(_NUMBER_RANGE).one()
        numbers = (
            set()
            if first is None
            else {first + (last - first) * index // _SAMPLE_JOBS for index in range(_SAMPLE_JOBS)}
        )
        texts = self.connection.execute(_TEXTS, {"numbers": list(numbers)})
        return [f"{filename} {messages or ''}" for filename, messages in texts]

    def build_candidate_condition(self, terms: Collection[int]) -> ColumnElement[bool]:
        """A condition for the jobs of a block that have all `terms`. `build_parameters` selects the block."""
        if not terms:
            return _BETWEEN & ~UNFINISHED
        if self._is_sqlite:
            match = job_terms.c.job_terms.match(bindparam("terms"))
        else:
            match = job_terms.c.terms.bool_op("@>")(bindparam("terms", type_=postgresql.ARRAY(Integer)))
        # Against a term that two blocks share by chance. A range of numbers would draw PostgreSQL to the wrong index.
        is_in_block = job_terms.c.rowid // BLOCK_SIZE == bindparam("block", type_=BigInteger)
        return self.build_membership_condition(select(job_terms.c.rowid).where(match, is_in_block))

    def build_parameters(self, terms: Collection[int], block: int) -> dict[str, object]:
        first, last = _get_block_range(block)
        return {"block": block, "first": first, "last": last, "terms": self._encode_terms(terms, block)}

    def build_membership_condition(self, numbers: Select[int]) -> ColumnElement[bool]:
        """Written so that the query planner starts from `numbers`, whatever selectivity it estimates for other
        conditions.
        """
        if self._is_sqlite:
            return jobs.c.number.in_(numbers)
        return jobs.c.number == any_(func.array(numbers.scalar_subquery()))

    @property
    def _is_sqlite(self) -> bool:
        return self.connection.dialect.name == "sqlite"

    def _encode_terms(self, terms: Collection[int], block: int) -> str | list[int]:
        block_terms = offset_terms_for_block(terms, block)
        return ("%x " * len(block_terms)) % tuple(block_terms) if self._is_sqlite else block_terms

    def _index_range(self, first: int, last: int) -> None:
        """The numbers are of one block."""
        span, block = {"first": first, "last": last}, first // BLOCK_SIZE
        labels: dict[int, list[tuple[str, str]]] = defaultdict(list)
        passes: dict[int, list[str]] = defaultdict(list)
        for number, key, value in _LABELS.fetch_all(self.connection, span):
            labels[number].append((key, value))
        for number, name in _PASSES.fetch_all(self.connection, span):
            passes[number].append(name)
        rows, times = [], []
        finished = _FINISHED_JOBS.fetch_all(self.connection, span)
        for number, status, filename, pipeline, created_at, owner, messages in finished:
            terms = compute_job_terms(status, filename, [pipeline, *passes[number]], labels[number], messages or "")
            terms.add(compute_owner_term(owner))
            rows.append({"rowid": number, "terms": self._encode_terms(terms, block)})
            times.append(created_at)
        _ADD_TERMS.execute_many(self.connection, *rows)
        upsert = _UPSERT_BLOCK[self.connection.dialect.name]
        upsert.execute_many(self.connection, {"block": block, "earliest": min(times), "latest": max(times)})


def _get_block_range(block: int) -> tuple[int, int]:
    return block * BLOCK_SIZE, (block + 1) * BLOCK_SIZE - 1
