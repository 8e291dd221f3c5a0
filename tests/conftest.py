import os

# It reads HF_ENDPOINT once, on import, so that must not be in a test that has set the variable.
import huggingface_hub.constants  # noqa: F401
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
