"""Turns bytes into text, in whatever encoding they were saved."""

import re

# Plain ASCII, such as a key in base64, can pass for these.
_NEVER = ("utf-7", "hz")


def decoded(raw: bytes, errors: str = "strict") -> str:
    """The text, with plain line ends. Raises UnicodeDecodeError if the bytes are not text."""
    import chardet

    encoding = chardet.detect(raw, max_bytes=len(raw) or 1, exclude_encodings=_NEVER)["encoding"]
    if encoding is None:
        raise UnicodeDecodeError("utf-8", raw[:1], 0, 1, "binary data")
    return re.sub(r"\r\r?\n|\r", "\n", raw.decode(encoding, errors).lstrip("\ufeff"))
