import gc
import os

# It reads HF_ENDPOINT once, on import, so that must not be in a test that has set the variable.
import huggingface_hub.constants  # noqa: F401
import platformdirs
import pytest
from postgres_server import PostgresServer

from folkmoot.models.environment import load_dotenv


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    """No test touches the user's runs, or picks up their keys or default model."""
    load_dotenv.cache_clear()
    monkeypatch.setenv("FOLKMOOT_HOME", str(tmp_path / "home"))
    for name in list(os.environ):
        if name.endswith(("_API_KEY", "_BASE_URL")) or name in ("FOLKMOOT_MODEL", "OLLAMA_HOST"):
            monkeypatch.delenv(name)


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Only the models are shared with the user and the other workers, since they are large."""
    models = platformdirs.user_cache_path("folkmoot", appauthor=False) / "models"
    models.mkdir(parents=True, exist_ok=True)
    (cache := tmp_path_factory.mktemp("cache") / "folkmoot").mkdir()
    (cache / "models").symlink_to(models)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(cache.parent))
        yield


@pytest.fixture(scope="session")
def postgres_server():
    """Shared by the tests. One that restarts it must leave it running."""
    with PostgresServer() as server:
        yield server


@pytest.fixture
def postgres_url(postgres_server):
    """The URL, with a password, of an empty database on a real server."""
    with postgres_server.database() as url:
        yield url


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome, report.longrepr = "failed", f"No test may skip in CI: {report.longrepr}"
    return report


def pytest_collection_finish():
    """Every full garbage collection would otherwise walk all the tests and their imports."""
    gc.freeze()
