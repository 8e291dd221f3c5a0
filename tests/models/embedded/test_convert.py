import json
from http.client import HTTPConnection
from urllib.parse import urlsplit

import gguf
import numpy as np
import pytest

from folkmoot.models.embedded.convert import _arrange_llama, _quantized


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        # The numbers are what Hugging Face's `tokenizers` gives for the original checkpoint.
        ("Hello, world! It's 2025.", [19556, 28, 905, 17, 657, 506, 216, 34, 32, 34, 37, 30]),
        ("  def f(x):\n\treturn x", [216, 753, 275, 24, 104, 727, 198, 197, 5406, 1792]),
        ("你好 🙂", [18645, 250, 48392, 138, 47526]),
        ("<|im_start|>user\nHi<|im_end|>", [1, 4093, 198, 26843, 2]),
    ],
)
def test_the_converted_model_splits_text_as_the_original_does(llama_server, text, ids):
    connection = HTTPConnection(urlsplit(llama_server.address).netloc)
    body = json.dumps({"content": text, "add_special": True})
    connection.request("POST", "/tokenize", body, {"Authorization": f"Bearer {llama_server.key}"})
    assert json.load(connection.getresponse())["tokens"] == ids
    connection.close()


def test_each_heads_halves_are_interleaved():
    config = {"num_attention_heads": 2, "num_key_value_heads": 1}
    rows = np.arange(8, dtype=np.float32).reshape(8, 1)

    def order(name):
        return _arrange_llama(f"blk.0.{name}.weight", rows, config).ravel().tolist()

    assert order("attn_q") == [0, 2, 1, 3, 4, 6, 5, 7]
    assert order("attn_k") == [0, 4, 1, 5, 2, 6, 3, 7]
    assert order("attn_v") == list(range(8))


@pytest.mark.parametrize("kind", ["Q4_0", "Q8_0", "F32"])
def test_a_tensor_that_is_rounded_in_pieces_equals_one_rounded_whole(kind):
    kind = gguf.GGMLQuantizationType[kind]
    values = np.random.default_rng(0).normal(size=(9000, 64)).astype(np.float32)
    bfloat16 = (values.view(np.uint32) >> 16).astype(np.uint16)
    widened = (values.view(np.uint32) & 0xFFFF0000).view(np.float32)
    assert _quantized(bfloat16, kind).tobytes() == gguf.quantize(widened, kind).tobytes()
