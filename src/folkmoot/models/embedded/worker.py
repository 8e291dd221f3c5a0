"""The program that holds llama.cpp, run by its path so that it imports nothing of Folkmoot's.

It reads one line of settings, answers with one line that holds its address, and serves until its
standard input closes. That happens however the parent ends, `kill -9` included.
"""

import json
import os
import sys
from typing import Any

READY = "listening on "
NO_RUNTIME = 10
NOT_LOADED = 11

_ERRORS_ONLY = 1
_PROMPT_CACHE_MIB = 2048
_SPARE_TOKENS = 8
"""llama.cpp keeps room for a reply, even where there will be none."""


def _serve(settings: dict[str, Any]) -> Any:
    # The parent may have found its packages by a path that it added while running.
    sys.path.extend(settings["import_path"])
    import xllamacpp  # type: ignore[import-untyped]

    params = xllamacpp.CommonParams()
    params.model.path = settings["file"]
    params.n_ctx = settings["window"]
    # Slots would divide the window, and batching makes a reply depend on its neighbours.
    params.n_parallel = 1
    # With one slot, this is what lets seats take turns without rereading their prompts.
    params.cache_ram_mib = _PROMPT_CACHE_MIB
    # Or a seat whose prompt opens like the last one's would overwrite it, and not find its own.
    params.slot_prompt_similarity = 0
    if settings["embeds"]:
        params.embedding = True
        # An encoder reads a text in one step, so a step must hold the longest.
        params.n_batch = params.n_ubatch = params.n_ctx = settings["window"] + _SPARE_TOKENS
        params.cache_ram_mib = 0
    if len(xllamacpp.get_device_info()) == 1:
        # With only a processor, flash attention reads a little faster and writes much slower.
        params.flash_attn_type = type(params.flash_attn_type).LLAMA_FLASH_ATTN_TYPE_DISABLED
    for threads in (params.cpuparams, params.cpuparams_batch):
        threads.n_threads = settings["threads"]
        threads.poll = 0
    params.enable_reasoning = 0
    params.default_template_kwargs = {"enable_thinking": "false"}
    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.api_keys = [settings["key"]]
    params.ui = False
    params.endpoint_slots = False
    params.verbosity = _ERRORS_ONLY
    return xllamacpp.Server(params)


def main() -> None:
    try:
        server = _serve(json.loads(sys.stdin.readline()))
    except (ImportError, RuntimeError) as error:
        print(error, file=sys.stderr)
        sys.exit(NO_RUNTIME if isinstance(error, ImportError) else NOT_LOADED)
    try:
        print(f"\n{READY}{server.listening_address}", flush=True)
        sys.stdin.read()
    finally:
        # An orderly shutdown would wait for the reply in progress, and there is nothing to save.
        os._exit(0)


if __name__ == "__main__":
    main()
