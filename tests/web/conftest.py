import pytest
from fake_service import FakeService
from web_site import Site


@pytest.fixture
def service(monkeypatch):
    with FakeService("Fine.") as fake:
        monkeypatch.setenv("OPENAI_BASE_URL", fake.url)
        monkeypatch.setenv("OPENAI_API_KEY", "not-a-key")
        yield fake


@pytest.fixture
def site(tmp_path, service):
    with Site(tmp_path) as served:
        yield served
