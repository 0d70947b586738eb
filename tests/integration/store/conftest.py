from contextlib import closing

import pytest

from accforge.history.job_history import History
from accforge.store.migrate import open_database
from support.store import ALL_TABLES


@pytest.fixture(scope="session")
def postgres(shared_postgres):
    return shared_postgres.create_test_database()


@pytest.fixture(scope="session", params=["sqlite", "postgresql"])
def database(request, tmp_path_factory):
    on_sqlite = request.param == "sqlite"
    url = f"sqlite:///{tmp_path_factory.mktemp('store')}/test.db" if on_sqlite else request.getfixturevalue("postgres")
    with closing(open_database(url)) as opened:
        yield opened


@pytest.fixture
def history(database):
    with database.begin_write() as connection:
        for table in reversed(ALL_TABLES):
            connection.execute(table.delete())
    return History(database)


@pytest.fixture
def set_clock(monkeypatch):
    """Sets the time that the store gives to jobs."""
    return lambda timestamp: monkeypatch.setattr("accforge.store.job_writer._get_utc_now", lambda: timestamp)
