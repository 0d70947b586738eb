"""What a log line must and must not contain."""

import json
import logging
import os
import pickle
import sys

import pytest
from prometheus_client import REGISTRY
from sqlalchemy import create_engine, text
from sqlalchemy.exc import DBAPIError

from accforge.config.logging_setup import (
    BackgroundHandler,
    JsonFormatter,
    TextFormatter,
    forward_records,
    handle_forwarded_record,
    redact_passwords,
)


def create_record(message, **fields):
    fixed = {"name": "accforge.jobs", "levelname": "INFO", "created": 0.25}
    return logging.makeLogRecord({"msg": message, **fixed, **fields})


def test_json_and_text_formats_have_same_fields():
    event = create_record(
        "job started", job_id="ab12", waited=0.1234567891, key_id=None, cached=False, reason='a "b"\nc'
    )
    assert json.loads(JsonFormatter().format(event)) == {
        "time": "1970-01-01T00:00:00.250+00:00",
        "level": "info",
        "logger": "accforge.jobs",
        "message": "job started",
        "job_id": "ab12",
        "waited": 0.123457,
        "cached": False,
        "reason": 'a "b"\nc',
    }
    assert TextFormatter().format(event) == (
        "1970-01-01T00:00:00.250+00:00 info accforge.jobs: job started job_id=ab12 waited=0.123457 cached=false "
        'reason="a \\"b\\"\\nc"'
    )


def test_continuation_lines_are_indented():
    assert TextFormatter().format(create_record("one\ntwo")).endswith("one\n    two")


@pytest.mark.parametrize(
    ("given", "logged"),
    [
        ("at postgresql://me:s3@c:ret@db/jobs now", "at postgresql://me:***@db/jobs now"),
        ("postgresql://db/jobs?password=secret&sslmode=require", "postgresql://db/jobs?password=***&sslmode=require"),
        ("host=db password=secret user=me", "host=db password=*** user=me"),
        ("http://127.0.0.1:8000/docs", "http://127.0.0.1:8000/docs"),
    ],
)
def test_passwords_are_masked(given, logged):
    assert redact_passwords(given) == logged


@pytest.mark.parametrize("formatter", [JsonFormatter(), TextFormatter()])
def test_a_failed_statement_does_not_quote_its_data(formatter):
    source = "func.func @trade_secret"
    try:
        with create_engine("sqlite://").connect() as connection:
            connection.execute(text("INSERT INTO absent VALUES (:source)"), {"source": source})
    except DBAPIError as error:
        assert source in str(error)
        line = formatter.format(create_record("failed", exc_info=sys.exc_info()))
    assert "no such table: absent" in line
    assert "test_a_failed_statement_does_not_quote_its_data" in line
    assert source not in line


def test_blocked_log_drops_and_counts_lines():
    reader, writer = os.pipe()
    handler = BackgroundHandler(writer, backlog=10)
    before = REGISTRY.get_sample_value("accforge_log_lines_dropped_total")
    for _ in range(100):
        handler.handle(create_record("x" * 100_000))
    dropped = int(REGISTRY.get_sample_value("accforge_log_lines_dropped_total") - before)
    assert dropped in (89, 90)
    with os.fdopen(reader) as log:
        assert {log.readline() for _ in range(100 - dropped)} == {"x" * 100_000 + "\n"}
    handler.close()
    os.close(writer)


def test_a_workers_record_reaches_the_server_with_its_traceback_and_job(caplog, monkeypatch):
    sent = []
    with monkeypatch.context() as patch:
        patch.setattr(logging.getLogger("accforge"), "handlers", [])
        forward_records(lambda event: sent.append(pickle.dumps(event)))
        try:
            {}["absent"]
        except KeyError:
            logging.getLogger("accforge.executor.job").exception("failed in %s", "a pass")
    caplog.clear()
    handle_forwarded_record(pickle.loads(*sent), "ab12")
    event = json.loads(JsonFormatter().format(*caplog.records))
    assert (event["level"], event["message"], event["job_id"]) == ("error", "failed in a pass", "ab12")
    assert event["exception"].startswith("KeyError: 'absent'\n  File ")
