import os
import sys
from contextlib import ExitStack

import pytest

from support.postgres import Postgres
from support.server import Node, Server

# The tests start hundreds of Python processes. Without cached bytecode, each would compile all that it imports.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

# These start first, longest first, so that no core is still running one after the others have finished.
SLOW_FILES = [
    "integration/fortran/test_programs.py",
    "e2e/scheduler/cluster/test_chaos.py",
    "e2e/test_conformance.py",
    "e2e/scheduler/test_faults.py",
    "integration/passes/test_random_nests.py",
    "integration/passes/test_each_pass.py",
    "integration/fortran/test_values.py",
    "integration/passes/test_fortran_statements.py",
    "e2e/test_install.py",
    "unit/passes/test_loop_iterations.py",
    "integration/fortran/test_round_trip.py",
]


def pytest_configure(config):
    config.option.loadscopereorder = False  # By default, xdist starts the files with the most tests first.


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    ranks = {config.rootpath / "tests" / name: rank for rank, name in enumerate(SLOW_FILES)}
    items.sort(key=lambda item: ranks.get(item.path, len(ranks)))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if item.get_closest_marker("gpu") is None and not hasattr(report, "wasxfail"):
        fail_if_skipped_in_ci(report)
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    report = yield
    fail_if_skipped_in_ci(report)
    return report


def fail_if_skipped_in_ci(report):
    """CI installs every tool, so a skip there is a test that silently stopped running."""
    if report.skipped and os.environ.get("CI"):
        _, _, reason = report.longrepr
        report.outcome, report.longrepr = "failed", f"only tests marked `gpu` may skip in CI. {reason}"


@pytest.fixture(scope="session")
def shared_postgres():
    """One PostgreSQL for all tests that leave it running. Each takes a database of its own."""
    with Postgres() as running:
        yield running


@pytest.fixture
def database_url(shared_postgres):
    """An empty PostgreSQL database."""
    return shared_postgres.create_test_database()


@pytest.fixture
def own_postgres():
    """A PostgreSQL that the test may kill and start again."""
    with Postgres() as running:
        yield running


@pytest.fixture(scope="session")
def sqlite_server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("store")) as running:
        yield running


@pytest.fixture(scope="session")
def postgres_server(tmp_path_factory, shared_postgres):
    with Server(
        tmp_path_factory.mktemp("store"), f"--database-url={shared_postgres.create_test_database()}"
    ) as running:
        yield running


@pytest.fixture(scope="session")
def server(sqlite_server):
    """One real server for all tests that leave its settings and its workers alone."""
    return sqlite_server


@pytest.fixture
def start_server(tmp_path):
    """Starts a server with the given flags. All servers of one test use the same store."""
    with ExitStack() as stack:
        yield lambda *flags, **options: stack.enter_context(Server(tmp_path / "store", *flags, **options))


@pytest.fixture
def start_node():
    """Starts a node on the given database, with the given flags."""
    with ExitStack() as stack:
        yield lambda url, *flags, **options: stack.enter_context(Node(url, *flags, **options))


@pytest.fixture(scope="session")
def guarded_sqlite(tmp_path_factory):
    """A server that needs API keys. Each test makes keys of its own, and so sees only its own jobs."""
    from support.keys import start_authenticated_server

    env = {"ACCFORGE_PLAYGROUND_DIR": os.environ.get("PLAYGROUND_DIR", "")}
    with start_authenticated_server(tmp_path_factory.mktemp("guarded"), env=env) as running:
        yield running
