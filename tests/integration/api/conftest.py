import pytest


@pytest.fixture(scope="session", params=["sqlite", "postgres"])
def server(request):
    """The API behaves the same on both databases."""
    return request.getfixturevalue(f"{request.param}_server")
