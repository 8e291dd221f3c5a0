import asyncio
import os

import pytest
from fake_service import FakeService

from folkmoot.models import factory, providers, retry
from folkmoot.models.endpoints import ENDPOINTS


@pytest.fixture
def isolated(monkeypatch, tmp_path):
    """No key, proxy, .env or provider file of the developer's, and no memory of other tests."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.upper().endswith(("_KEY", "_TOKEN", "_BASE_URL", "_ENDPOINT", "_PROXY"))
        and not name.startswith(("FOLKMOOT_", "OLLAMA_"))
    }
    monkeypatch.setattr(os, "environ", kept)
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".env").touch()
    monkeypatch.setattr(providers, "users_file", lambda: tmp_path / "providers.toml")
    ENDPOINTS.reset()
    factory.load_dotenv.cache_clear()
    providers._providers.cache_clear()
    yield kept
    factory.load_dotenv.cache_clear()
    providers._providers.cache_clear()


@pytest.fixture
def waits(monkeypatch):
    """The waits between retries, which are noted and not sat through."""
    noted = []

    async def note(seconds):
        noted.append(seconds)
        await asyncio.sleep(0)

    monkeypatch.setattr(retry, "sleep", note)
    return noted


@pytest.fixture
def service():
    with FakeService() as running:
        yield running


@pytest.fixture
def dead_url():
    with FakeService() as stopped:
        return stopped.url
