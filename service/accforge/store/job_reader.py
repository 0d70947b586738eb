"""Reading the store."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields

from sqlalchemy import ColumnElement, Connection, RowMapping, bindparam, exists, select

from accforge.common.blob import Blob
from accforge.store.prepared import PreparedStatement
from accforge.store.records import JobFilter, JobRecord, UnfinishedJob
from accforge.store.scope import ALL_OWNERS, OwnerScope
from accforge.store.search_index import SearchIndex
from accforge.store.tables import UNFINISHED, blobs, job_labels, jobs, result_passes, results
from accforge.store.terms import compute_filter_terms, compute_owner_term

_RECORD_COLUMNS = [jobs.c[field.name] for field in fields(JobRecord) if field.name in jobs.c]
_JOBS = select(*_RECORD_COLUMNS, results.c.body).outerjoin_from(jobs, results)
_FIELDS = _JOBS.selected_columns.keys()
_JOB_BY_ID = PreparedStatement(_JOBS.where(jobs.c.id == bindparam("id")))
_JOBS_BY_NUMBER = _JOBS.where(jobs.c.number.in_(bindparam("numbers"))).order_by(jobs.c.number.desc())
_UNFINISHED_NUMBERS = select(jobs.c.number).where(UNFINISHED).correlate(None)
_LABELS = select(job_labels).where(job_labels.c.job.in_(bindparam("jobs"))).order_by(job_labels.c.key)
_LABELS_OF_JOB = PreparedStatement(
    select(job_labels.c.key, job_labels.c.value).where(job_labels.c.job == bindparam("job")).order_by(job_labels.c.key)
)
_BLOB = PreparedStatement(select(blobs).where(blobs.c.digest == bindparam("digest")))


@dataclass(frozen=True)
class JobReader:
    connection: Connection
    scope: OwnerScope = ALL_OWNERS

    def get_job(self, job_id: str) -> JobRecord | None:
        if not (rows := _JOB_BY_ID.fetch_all(self.connection, {"id": job_id})):
            return None
        row = dict(zip(_FIELDS, rows[0], strict=True))
        if not self.scope.includes(row["owner"]):
            return None
        labels = _LABELS_OF_JOB.fetch_all(self.connection, {"job": row["number"]})
        return JobRecord(**row, labels={label[0]: label[1] for label in labels})

    def list_jobs(self, job_filter: JobFilter, limit: int) -> list[JobRecord]:
        """Newest first."""
        numbers = {"numbers": self._find_newest_numbers(job_filter, limit)}
        return self._attach_labels(self.connection.execute(_JOBS_BY_NUMBER, numbers).mappings().all())

    def list_unfinished(self) -> list[UnfinishedJob]:
        """Oldest first."""
        query = select(jobs.c.id, jobs.c.owner, jobs.c.attempts).where(UNFINISHED, self.scope.condition)
        return [UnfinishedJob(*row) for row in self.connection.execute(query.order_by(jobs.c.number))]

    def list_draft_owners(self) -> list[str | None]:
        return list(self.connection.scalars(select(jobs.c.owner).where(jobs.c.draft, self.scope.condition).distinct()))

    def read_blob(self, digest: str) -> bytes:
        [row] = _BLOB.fetch_all(self.connection, {"digest": digest})
        return Blob(*row).decompress()

    def _find_newest_numbers(self, job_filter: JobFilter, limit: int) -> list[int]:
        """The index yields candidates block by block, and `_iter_conditions` filters them.

        It contains no unfinished job.
        """
        index = SearchIndex(self.connection)
        terms = compute_filter_terms(job_filter, index.sample_texts)
        if self.scope.is_limited:
            terms.add(compute_owner_term(self.scope.owner))
        conditions = [self.scope.condition, *_iter_conditions(job_filter)]
        matches = select(jobs.c.number).where(*conditions).order_by(jobs.c.number.desc()).limit(limit)
        in_block = matches.where(index.build_candidate_condition(terms))
        job_numbers: list[int] = []
        for block in index.find_blocks(job_filter):
            job_numbers += self.connection.scalars(in_block, index.build_parameters(terms, block))
            if len(job_numbers) >= limit:
                break
        job_numbers += self.connection.scalars(matches.where(index.build_membership_condition(_UNFINISHED_NUMBERS)))
        return sorted(job_numbers, reverse=True)[:limit]

    def _attach_labels(self, rows: Sequence[RowMapping]) -> list[JobRecord]:
        labels: dict[int, dict[str, str]] = defaultdict(dict)
        for job, key, value in self.connection.execute(_LABELS, {"jobs": [row["number"] for row in rows]}):
            labels[job][key] = value
        return [JobRecord(**row, labels=labels[row["number"]]) for row in rows]


def _iter_conditions(job_filter: JobFilter) -> Iterator[ColumnElement[bool]]:
    """A new condition works with a line here, and is fast once terms.py has a term for it."""
    if not job_filter.with_drafts:
        yield ~jobs.c.draft
    if job_filter.status is not None:
        yield jobs.c.status == job_filter.status
    if job_filter.filename is not None:
        yield jobs.c.filename == job_filter.filename
    if job_filter.pass_name is not None:
        has_run = exists().where(result_passes.c.result == jobs.c.result, result_passes.c.name == job_filter.pass_name)
        yield has_run | (jobs.c.pipeline == job_filter.pass_name)
    for key, value in job_filter.labels:
        label_value = select(job_labels.c.value).where(job_labels.c.job == jobs.c.number, job_labels.c.key == key)
        yield label_value.scalar_subquery() == value
    messages = select(results.c.messages).where(results.c.number == jobs.c.result).scalar_subquery()
    for word in job_filter.words:
        yield jobs.c.filename.icontains(word, autoescape=True) | messages.icontains(word, autoescape=True)
    if job_filter.since is not None:
        yield jobs.c.created_at >= job_filter.since
    if job_filter.until is not None:
        yield jobs.c.created_at < job_filter.until
    if job_filter.before_number is not None:
        yield jobs.c.number < job_filter.before_number
