import base64
import os

import pytest

from folkmoot.core.tool import ToolError
from folkmoot.tools import workspace


async def write(bench, path, content="x"):
    return await bench.call("files", "write_file", path=path, content=content)


async def read(bench, path, **more):
    return await bench.call("files", "read_file", path=path, **more)


async def test_write_list_and_read(bench):
    await write(bench, "笔记\\plan.md", "你好 ⟶ 🙂\n")
    await write(bench, "./a.txt", "")
    assert (bench.folder / "笔记/plan.md").read_bytes() == "你好 ⟶ 🙂\n".encode()
    assert (await read(bench, "笔记/plan.md")).text == "你好 ⟶ 🙂\n"
    assert "empty" in (await read(bench, "a.txt")).text
    listing = await bench.call("files", "list_files")
    assert listing.text == "a.txt (0 bytes)\n笔记/plan.md (16 bytes)"


async def test_a_long_text_comes_in_parts(bench):
    await write(bench, "long.txt", "a" * 8000 + "the end")
    assert "part=2" in (await read(bench, "long.txt")).text
    assert (await read(bench, "long.txt", part=2)).text.endswith("\nthe end")
    with pytest.raises(ToolError, match="The last is 2"):
        await read(bench, "long.txt", part=3)


async def test_pictures_and_other_encodings(bench):
    picture = b"\x89PNG\r\n\x1a\n" + bytes(20)
    (bench.folder / "chart").write_bytes(picture)
    (bench.folder / "old.txt").write_text("Grüße aus Köln", "utf-16")
    (bench.folder / "noise").write_bytes(bytes(range(256)) * 9)
    [image] = (await read(bench, "chart")).images
    assert (image.media_type, base64.b64decode(image.data)) == ("image/png", picture)
    assert (await read(bench, "old.txt")).text == "Grüße aus Köln"
    with pytest.raises(ToolError, match="neither text nor a picture"):
        await read(bench, "noise")


@pytest.mark.parametrize(
    "path",
    [
        *("../outside/kept.txt", "a/../../outside/kept.txt", "..\\outside\\kept.txt", "ABSOLUTE"),
        *("door/kept.txt", "door/new.txt", "shortcut", "dangling", "C:kept.txt", "a.txt:stream"),
        *("NUL", "a/con.txt", "COM1", "lpt¹.log", "a.", ".. ", "a\0b", "a" * 300, "a/" * 30, ""),
    ],
    ids=lambda path: ascii(path[:30]),
)
async def test_there_is_no_way_out(bench, tmp_path, path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "kept.txt").write_text("private")
    (bench.folder / "door").symlink_to(outside)
    (bench.folder / "shortcut").symlink_to(outside / "kept.txt")
    (bench.folder / "dangling").symlink_to(outside / "new.txt")
    path = path.replace("ABSOLUTE", str(outside / "kept.txt"))
    for attempt in (read, write):
        with pytest.raises(ToolError) as raised:
            await attempt(bench, path)
        assert str(tmp_path) not in str(raised.value)
    assert [file.read_text() for file in outside.iterdir()] == ["private"]
    assert (await bench.call("files", "list_files")).text == "There are no files."


async def test_size_limits(bench, monkeypatch):
    for limit, value in {"READ": 5, "WRITTEN": 8, "BYTES": 12, "FILES": 2}.items():
        monkeypatch.setattr(workspace, f"MOST_{limit}", value)
    with pytest.raises(ToolError, match="Split it up"):
        await write(bench, "a", "x" * 9)
    await write(bench, "a", "x" * 8)
    await write(bench, "a", "y" * 8)
    with pytest.raises(ToolError, match="too large"):
        await read(bench, "a")
    with pytest.raises(ToolError, match="is full"):
        await write(bench, "b", "x" * 8)
    await write(bench, "b")
    with pytest.raises(ToolError, match="is full"):
        await write(bench, "c")


async def test_a_failed_write_leaves_the_old_file(bench, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    await write(bench, "a.txt", "old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(ToolError, match="No space left"):
        await write(bench, "a.txt", "new")
    assert [file.read_text() for file in bench.folder.iterdir()] == ["old"]


def test_a_workspace_that_is_not_there_yet_is_empty_and_can_be_written_to(tmp_path):
    place = workspace.Workspace(tmp_path / "not" / "yet")
    assert list(place.files()) == []
    with pytest.raises(ToolError, match="is a folder"):
        place.write("", b"x")
    place.write("a.txt", b"x")
    assert list(place.files()) == [("a.txt", 1)]
