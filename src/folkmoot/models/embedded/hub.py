"""Files from the Hugging Face hub, or from the mirror that HF_ENDPOINT names.

`hf_hub_download` would retry a silent hub for minutes, start an interrupted file again from its
first byte, and leave the abandoned part on disk for good. So the transfer is done here, with the
library's addresses, credentials and session.
"""

import hashlib
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import httpx2
import huggingface_hub
from huggingface_hub import constants
from huggingface_hub.errors import OfflineModeIsEnabled
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

from folkmoot.models.embedded.background import in_daemon

_REFUSALS = (401, 403, 404, 410, 451)
_TROUBLES = (httpx2.HTTPError, httpx2.InvalidURL, OfflineModeIsEnabled, TimeoutError, ValueError)


class HubError(Exception):
    """The message says what the hub did, in words that can follow a colon."""

    def __init__(self, message: str, *, refused: bool = False) -> None:
        super().__init__(message)
        self.refused = refused
        """The hub was reached, and will not hand out this file."""


@dataclass(frozen=True, slots=True)
class RemoteFile:
    name: str
    url: str
    size: int
    etag: str


def host() -> str:
    """The hub's host, without any password that its address holds."""
    address = _endpoint()
    return (urlsplit(address).netloc or address).rpartition("@")[2]


def look_up(repo: str, names: Sequence[str], patience: float) -> list[RemoteFile]:
    """Ask what the files are, in `patience` seconds at most."""
    # With telemetry on, the library fetches a list of coding agents and reports which is running.
    constants.HF_HUB_DISABLE_TELEMETRY = True
    # A socket's timeout covers neither the name's look-up nor the host's other addresses.
    answer = in_daemon(lambda: [_describe(repo, name, patience) for name in names])
    try:
        return answer.result(patience)
    except _TROUBLES as error:
        raise _explain(error) from None


def download(file: RemoteFile, target: Path, progress: Callable[[int], None]) -> None:
    """Fetch `file`, going on from where an earlier try stopped. The caller holds the lock.

    `target` exists only once it is whole. `progress` gets the bytes so far, and may raise.
    """
    part = _part_of(file, target)
    stitched = False
    while (start := part.stat().st_size) < file.size:
        stitched = stitched or start > 0
        try:
            _append(file, part, start, progress)
        except _TROUBLES as error:
            if part.stat().st_size <= start:
                raise _explain(error) from None
        if part.stat().st_size <= start:
            break
    if part.stat().st_size != file.size or (stitched and not _matches(part, file.etag)):
        part.unlink()
        raise HubError(f"the copy from {host()} was damaged, and has been deleted")
    part.replace(target)


def bytes_at_hand(file: RemoteFile, target: Path) -> int:
    """How much of `file` earlier tries left for `download`."""
    return _part_of(file, target).stat().st_size


def _endpoint() -> str:
    # The library reads the variable once, on import, which may be before `.env` was loaded.
    return (os.environ.get("HF_ENDPOINT") or constants.ENDPOINT).rstrip("/")


def _describe(repo: str, name: str, patience: float) -> RemoteFile:
    url = huggingface_hub.hf_hub_url(repo, name, endpoint=_endpoint())
    found = huggingface_hub.get_hf_file_metadata(url, timeout=patience, endpoint=_endpoint())
    if not (found.commit_hash and found.etag and found.size):
        raise HubError(f"{host()} answered, but not as a model hub does")
    return RemoteFile(name, url, found.size, found.etag)


def _part_of(file: RemoteFile, target: Path) -> Path:
    """The partial file, named for its version so that two versions are never joined."""
    version = hashlib.sha256(file.etag.encode()).hexdigest()[:12]
    part = target.with_name(f"{target.name}.{version}.part")
    for other in target.parent.glob("*.part"):
        if other != part and other.name.startswith(f"{target.name}."):
            other.unlink()
    part.touch()
    return part


def _append(file: RemoteFile, part: Path, start: int, progress: Callable[[int], None]) -> None:
    headers = build_hf_headers() | {"Accept-Encoding": "identity"}
    if start:
        headers["Range"] = f"bytes={start}-"
    # The session drops the token when a redirect leaves the hub.
    with huggingface_hub.get_session().stream(
        "GET", file.url, headers=headers, timeout=constants.HF_HUB_DOWNLOAD_TIMEOUT
    ) as response:
        response.raise_for_status()
        # A server that ignores ranges sends the file from its start.
        with part.open("ab" if response.status_code == 206 else "wb") as output:
            for chunk in response.iter_bytes():
                output.write(chunk)
                progress(output.tell())
                if output.tell() > file.size:
                    break


def _matches(part: Path, etag: str) -> bool:
    """The tag of a large file is its SHA-256. Other tags prove nothing either way."""
    if not re.fullmatch("[0-9a-f]{64}", etag):
        return True
    with part.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest() == etag


def _explain(error: Exception) -> HubError:
    # The libraries' own messages are left out: they quote addresses, which may be signed.
    if isinstance(error, OfflineModeIsEnabled):
        return HubError("HF_HUB_OFFLINE is set")
    if (response := getattr(error, "response", None)) is not None:
        refused = response.status_code in _REFUSALS
        verb = "refused it" if refused else "is out of order"
        return HubError(f"{host()} {verb} (HTTP {response.status_code})", refused=refused)
    if isinstance(error, TimeoutError | httpx2.TimeoutException):
        return HubError(f"{host()} did not answer")
    if isinstance(error, ValueError | httpx2.InvalidURL | httpx2.UnsupportedProtocol):
        return HubError("its address is not valid (look at the name, HF_ENDPOINT and any proxy)")
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        return HubError(f"the certificate of {host()} is not trusted (SSL_CERT_FILE adds one)")
    return HubError(f"the connection to {host()} failed")
