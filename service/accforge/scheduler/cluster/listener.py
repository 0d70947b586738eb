"""LISTEN for PostgreSQL notifications, on a dedicated connection that reconnects when it is lost."""

import asyncio
import logging
from collections.abc import Callable, Mapping
from typing import Any

import psycopg
from psycopg.sql import SQL, Identifier

from accforge.store.database import Database

logger = logging.getLogger(__name__)

# Gets a payload, or None where any number of notifications may have been missed.
NotificationHandler = Callable[[str | None], None]

_RETRY_SECONDS = 0.25
_PING_SECONDS = 10


async def listen_for_notifications(database: Database, handlers: Mapping[str, NotificationHandler]) -> None:
    """Runs until it is cancelled."""
    _, parameters = database.engine.dialect.create_connect_args(database.engine.url)
    parameters = {"connect_timeout": _PING_SECONDS, **parameters, "context": None, "autocommit": True}
    while True:
        try:
            await _listen_until_disconnected(parameters, handlers)
        except (psycopg.Error, OSError) as error:
            logger.debug("not listening to the database", extra={"reason": type(error).__name__})
        await asyncio.sleep(_RETRY_SECONDS)


async def _listen_until_disconnected(parameters: dict[str, Any], handlers: Mapping[str, NotificationHandler]) -> None:
    connection = await psycopg.AsyncConnection.connect(**parameters)
    try:
        for channel, handler in handlers.items():
            await connection.execute(SQL("LISTEN {}").format(Identifier(channel)))
            handler(None)
        while True:
            async for notification in connection.notifies(timeout=_PING_SECONDS):
                handlers[notification.channel](notification.payload)
            async with asyncio.timeout(_PING_SECONDS):  # A peer that vanished sends no error.
                await connection.execute("SELECT 1")
    finally:
        await connection.close()
