"""Reads the pictures that go with a topic."""

import base64
import os
from collections.abc import Iterable
from pathlib import Path

from folkmoot.core.errors import InputError
from folkmoot.core.model import Image

_LARGEST = 5_000_000
_MOST = 20
_SIGNATURES = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg", b"GIF8": "gif"}


def read_images(
    paths: Iterable[str | os.PathLike[str]] | str | os.PathLike[str],
) -> tuple[Image, ...]:
    files = [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))
    if len(files) > _MOST:
        raise InputError(f"a topic takes at most {_MOST} images, not {len(files)}.", "images")
    return tuple(_read(file, index) for index, file in enumerate(files))


def _read(file: Path, index: int) -> Image:
    try:
        with file.open("rb") as stream:
            data = stream.read(_LARGEST + 1)
    except OSError as error:
        raise InputError(
            f"cannot read {file}: {error.strerror}. Check the path.", "images", index
        ) from None
    kinds = [kind for start, kind in _SIGNATURES.items() if data.startswith(start)]
    kinds += ["webp"] * (data[8:12] == b"WEBP")
    if not kinds or len(data) > _LARGEST:
        raise InputError(
            f"{file} must be a PNG, JPEG, GIF or WebP image of at most 5 MB. Convert or shrink it.",
            "images",
            index,
        )
    return Image(f"image/{kinds[0]}", base64.b64encode(data).decode(), file.name)
