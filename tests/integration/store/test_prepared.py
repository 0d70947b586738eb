"""A prepared statement returns the same results as SQLAlchemy."""

from datetime import datetime, timedelta, timezone

import pytest
from sqlalchemy import bindparam, insert, select, update
from sqlalchemy.exc import IntegrityError

from accforge.jobs.request import JobRequest
from accforge.store.prepared import PreparedStatement
from accforge.store.tables import UNFINISHED, job_labels, jobs
from support.store import add_job


def test_all_column_types_match_sqlalchemy(history):
    add_job(history, "job", JobRequest(source="in", draft=True))
    timestamp = datetime(2025, 3, 1, 0, 30, tzinfo=timezone(timedelta(hours=2)))
    change = PreparedStatement(update(jobs).where(jobs.c.id == bindparam("job")))
    query = select(jobs).where(UNFINISHED, jobs.c.started_at == bindparam("at"))
    with history.database.begin_write() as connection:
        change.execute_many(connection, {"job": "job", "started_at": timestamp})
        change.execute_many(connection, {"job": "job", "cached": True})
        expected = connection.execute(query, {"at": timestamp}).one()
        [row] = PreparedStatement(query).fetch_all(connection, {"at": timestamp})
    assert (expected.started_at, expected.cached) == (timestamp, True)
    assert [(value, type(value)) for value in row] == [(value, type(value)) for value in expected]


def test_error_raises_sqlalchemy_exception_and_rolls_back(history):
    add_job(history, "job", JobRequest(source="in"))
    label = {"job": 1, "key": "a", "value": "b"}
    with pytest.raises(IntegrityError), history.database.begin_write() as connection:
        PreparedStatement(insert(job_labels)).execute_many(connection, label, label)
    assert history.get_job("job").labels == {}
