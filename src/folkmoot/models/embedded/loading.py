"""The servers of this process: one for each file and window, started on first use."""

from pathlib import Path

from folkmoot.core.model import ModelFault
from folkmoot.models.embedded.background import Check, SharedWork
from folkmoot.models.embedded.catalog import Source
from folkmoot.models.embedded.server import LlamaServer
from folkmoot.models.embedded.weights import obtain

_Key = tuple[Path, int, bool]

_downloads: SharedWork[Source] = SharedWork()
_loads: SharedWork[LlamaServer] = SharedWork()
_loaded: dict[_Key, LlamaServer] = {}


def window_of(source: Source, wanted: int) -> int:
    """For a user's own file it may shrink on loading, to what the model was trained on."""
    key = _key(source, wanted)
    return _loaded[key].window if key in _loaded else key[1]


async def server_for(source: Source, window: int) -> LlamaServer:
    key = _key(source, window)
    if (server := _loaded.get(key)) and server.running:
        return server
    await _downloads.join(source.path, lambda check: obtain(source, check))
    return await _loads.join(key, lambda check: _start(source, key, check))


def _key(source: Source, window: int) -> _Key:
    return source.path, min(window, source.trained_window or window), source.embeds


def _start(source: Source, key: _Key, check: Check) -> LlamaServer:
    if server := _loaded.get(key):
        if server.running:
            return server
        server.stop()
    try:
        server = _loaded[key] = LlamaServer(source, key[1], check)
    except OSError as error:
        message = f"Cannot start a process for llama.cpp: {error}. Run `folkmoot doctor`."
        raise ModelFault("lasting", message) from None
    return server
