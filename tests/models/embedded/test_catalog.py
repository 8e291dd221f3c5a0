from pathlib import Path

import pytest

from folkmoot.core.errors import InputError
from folkmoot.models.embedded.catalog import find_source


@pytest.mark.parametrize(
    "place",
    [
        "a.gguf",
        "models/a.GGUF",
        "./owner/repo/a.gguf",
        "/owner/repo/a.gguf",
        "owner/repo/../../a.gguf",
        r"C:\models\new\a.gguf",
        "C:/models/new/a.gguf",
        r"\\server\share\a.gguf",
    ],
)
def test_a_path_is_never_sent_to_the_hub(place):
    source = find_source(f"local:{place}")
    assert (source.repo, source.path) == (None, Path(place).absolute())


def test_a_tilde_is_the_home_folder():
    assert find_source("local:~/a/b.gguf").path == Path.home() / "a" / "b.gguf"


def test_a_file_on_the_hub_may_sit_in_a_folder(cache):
    source = find_source("local:owner/repo-1.5/Q4/a.gguf")
    assert (source.repo, source.files) == ("owner/repo-1.5", ("Q4/a.gguf",))
    assert source.path == cache / "models/owner/repo-1.5/Q4/a.gguf"


def test_a_folder_that_exists_wins_over_the_hub(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("owner/repo").mkdir(parents=True)
    assert find_source("local:owner/repo/a.gguf").repo is None


def test_a_misspelt_name_gets_the_nearest():
    with pytest.raises(InputError, match='Did you mean "local:tiny"'):
        find_source("local:tinny")
