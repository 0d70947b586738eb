import pytest

from support.keys import start_authenticated_server


@pytest.fixture(scope="session")
def guarded_postgres(tmp_path_factory, shared_postgres):
    with start_authenticated_server(
        tmp_path_factory.mktemp("guarded"), shared_postgres.create_test_database()
    ) as running:
        yield running


@pytest.fixture(scope="session", params=["sqlite", "postgres"])
def guarded(request):
    return request.getfixturevalue(f"guarded_{request.param}")
