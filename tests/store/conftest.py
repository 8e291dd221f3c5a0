import pytest

from folkmoot.store import open_store


@pytest.fixture(params=["sqlite", "postgresql"])
def where(request, tmp_path):
    """What `store=` takes, for each kind of store."""
    if request.param == "sqlite":
        return str(tmp_path / "运行.db")
    return request.getfixturevalue("postgres_url")


@pytest.fixture
def store(where):
    return open_store(where)
