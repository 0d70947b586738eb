"""A process that stalls inside a transaction does not block other processes indefinitely."""

from contextlib import closing

import pytest
from sqlalchemy import make_url

from accforge.store.database import Database, StoreUnavailableError


def test_postgresql_idle_transaction_timeout_is_set(database_url):
    with closing(Database(database_url)) as database, database.begin_read() as connection:
        assert connection.exec_driver_sql("SHOW idle_in_transaction_session_timeout").scalar() == "20s"


def test_idle_timeout_unblocks_others_and_allows_retry(database_url):
    short_timeout_url = make_url(database_url).update_query_dict(
        {"options": "-c idle_in_transaction_session_timeout=1s"}
    )
    with (
        closing(Database(short_timeout_url.render_as_string(False))) as stalled,
        closing(Database(database_url)) as other,
    ):
        with pytest.raises(StoreUnavailableError), stalled.begin_write(), other.begin_exclusive() as connection:
            assert connection.exec_driver_sql("SELECT 1").scalar() == 1
        with stalled.begin_write() as connection:
            assert connection.exec_driver_sql("SHOW idle_in_transaction_session_timeout").scalar() == "1s"
