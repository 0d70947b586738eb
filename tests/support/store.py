"""Helpers that insert jobs directly into a store, without a worker."""

from sqlalchemy import func, select

from accforge.history.job_history import build_job_record
from accforge.jobs.models import Message, Step
from accforge.jobs.request import JobRequest
from accforge.jobs.result import JobResult
from accforge.store import tables
from accforge.store.job_writer import JobWriter
from accforge.store.records import JobFilter

ALL_TABLES = [*tables.metadata.sorted_tables, tables.job_terms]


def create_success_result(output, pass_name="cse", message="fine"):
    result = JobResult(steps=[Step(pass_name=pass_name, changed=True, seconds=0)])
    result.output = result.add_blob(output)
    result.step_ir.append(result.output)
    result.diagnostics.append(Message(severity="remark", message=message))
    return result


def add_job(history, job_id, request):
    with history.database.begin_write() as connection:
        JobWriter(connection, history.scope).add_queued(build_job_record(job_id, request, None, history.scope.owner))


def add_job_if_cached(history, job_id, request, cache_key):
    job = build_job_record(job_id, request, None, history.scope.owner)
    with history.database.begin_write() as connection:
        return JobWriter(connection, history.scope).add_cached(job, cache_key)


def add_finished_job(history, job_id, result, key=None, **request):
    add_job(history, job_id, JobRequest(**{"source": "in"} | request))
    history.start(job_id)
    history.finish(job_id, result, key)


def count_rows(history):
    with history.database.begin_read() as connection:
        return {table.name: connection.scalar(select(func.count()).select_from(table)) for table in ALL_TABLES}


def list_job_ids(history, **filters):
    return [job.id for job in history.list_jobs(JobFilter(**filters), 1000).items]


def select_old_fields(old, new):
    """`new` without the fields that later versions added."""
    if isinstance(old, dict):
        return {key: select_old_fields(value, new[key]) for key, value in old.items()}
    return [select_old_fields(*pair) for pair in zip(old, new, strict=True)] if isinstance(old, list) else new
