"""The log of a server or a node: one event a line on standard error, as text or as JSON."""

import json
import logging
import os
import queue
import re
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Literal

from prometheus_client import Counter

LogFormat = Literal["text", "json"]
LogLevel = Literal["debug", "info", "warning", "error"]

_RECORD_ATTRIBUTES = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message"}
_URL_PASSWORD = re.compile(r"(?<=://)([^\s:/@]*):\S*@")
_NAMED_PASSWORD = re.compile(r"\b(password=)[^\s&]+")
_BARE_VALUE = re.compile(r"[\w./:{}@+-]+")
_FLUSH_SECONDS = 1

current_job: ContextVar[str | None] = ContextVar("current_job", default=None)

_dropped_lines = Counter("accforge_log_lines_dropped", "Log lines lost because standard error did not take them.")


def configure_logging(log_format: LogFormat, level: LogLevel) -> None:
    """Libraries stay at `warning`: below that they log statements, and with them the text of jobs."""
    handler = BackgroundHandler(sys.stderr.fileno())
    handler.setFormatter(JsonFormatter() if log_format == "json" else TextFormatter())
    handler.setLevel(level.upper())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("accforge").setLevel(level.upper())
    logging.captureWarnings(True)


def forward_records(send: Callable[[logging.LogRecord], None]) -> None:
    """For a worker, which knows neither the format nor its job's id.

    The server passes each record to `handle_forwarded_record`.
    """
    logger = logging.getLogger("accforge")
    logger.addHandler(_ForwardingHandler(send))
    logger.setLevel(logging.DEBUG)  # The server knows the level.


def handle_forwarded_record(record: logging.LogRecord, job_id: str | None) -> None:
    record.job_id = job_id
    if (logger := logging.getLogger(record.name)).isEnabledFor(record.levelno):
        logger.handle(record)


def redact_passwords(text: str) -> str:
    return _NAMED_PASSWORD.sub(r"\1***", _URL_PASSWORD.sub(r"\1:***@", text))


class BackgroundHandler(logging.Handler):
    """Writes from a thread, and drops lines once it is far behind: a log that nobody reads must not stop the jobs."""

    def __init__(self, descriptor: int, backlog: int = 10_000) -> None:
        super().__init__()
        self._descriptor = descriptor
        self._lines: queue.Queue[str | threading.Event] = queue.Queue(backlog)
        threading.Thread(target=self._write_lines, name="log", daemon=True).start()

    def emit(self, record: logging.LogRecord) -> None:
        try:
            self._lines.put_nowait(self.format(record))
        except queue.Full:
            _dropped_lines.inc()
        except Exception:
            self.handleError(record)

    def flush(self) -> None:
        written = threading.Event()
        with suppress(queue.Full):
            self._lines.put_nowait(written)
            written.wait(_FLUSH_SECONDS)

    def _write_lines(self) -> None:
        while True:
            line = self._lines.get()
            if isinstance(line, threading.Event):
                line.set()
                continue
            unwritten = f"{line}\n".encode(errors="backslashreplace")
            try:
                while unwritten:
                    unwritten = unwritten[os.write(self._descriptor, unwritten) :]
            except OSError:
                _dropped_lines.inc()


class _ForwardingHandler(logging.Handler):
    def __init__(self, send: Callable[[logging.LogRecord], None]) -> None:
        super().__init__()
        self._send = send

    def emit(self, record: logging.LogRecord) -> None:
        """A traceback cannot be pickled, so it travels as text."""
        picklable_fields = {
            "msg": record.getMessage(),
            "args": None,
            "exc_info": None,
            "exception": _format_traceback(record),
        }
        self._send(logging.makeLogRecord(vars(record) | picklable_fields))


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return json.dumps(_build_event(record), default=str)


class TextFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        event = _build_event(record)
        time, level, name, message = (event.pop(key) for key in ("time", "level", "logger", "message"))
        trace = event.pop("exception", None)
        fields = "".join(f" {key}={_format_text_value(value)}" for key, value in event.items())
        line = f"{time} {level} {name}: {message}{fields}"
        return (f"{line}\n{trace}" if trace else line).replace("\n", "\n    ")


def _build_event(record: logging.LogRecord) -> dict[str, object]:
    event: dict[str, object] = {
        "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
        "level": record.levelname.lower(),
        "logger": record.name,
        "message": redact_passwords(record.getMessage().strip()),
    }
    for key, value in vars(record).items():
        if key not in _RECORD_ATTRIBUTES and isinstance(value, str | int | float):
            event[key] = _normalize_field(value)
    if trace := _format_traceback(record):
        event["exception"] = trace
    return event


def _normalize_field(value: str | float) -> str | float:
    if isinstance(value, str):
        return redact_passwords(value)
    return round(value, 6) if isinstance(value, float) else value


def _format_text_value(value: object) -> str:
    return value if isinstance(value, str) and _BARE_VALUE.fullmatch(value) else json.dumps(value)


def _format_traceback(record: logging.LogRecord) -> str | None:
    """Only the first line of each message: SQLAlchemy, PostgreSQL and pydantic quote the data on the later ones."""
    if not (record.exc_info and (error := record.exc_info[1])):
        return None
    chain = [error]
    while (cause := _get_cause(chain[-1])) and cause not in chain:
        chain.append(cause)
    sections = []
    for exception in chain:
        first_line = redact_passwords(str(exception).partition("\n")[0])
        frames = "".join(traceback.format_tb(exception.__traceback__))
        sections.append(f"{type(exception).__name__}: {first_line}\n{frames}".rstrip())
    return "\ncaused by ".join(sections)


def _get_cause(error: BaseException) -> BaseException | None:
    if isinstance(error, BaseExceptionGroup):
        return error.exceptions[0]
    return error.__cause__ if error.__suppress_context__ else error.__context__
