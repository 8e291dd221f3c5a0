"""Turns a Hugging Face checkpoint into a GGUF file, with numpy alone.

`convert` does what every architecture needs. An architecture is one `_Recipe`: the metadata it
writes, and what it does to its tensors.
"""

import base64
import json
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

Tensor = NDArray[Any]
Config = Mapping[str, Any]

_Index = dict[str, gguf.LocalTensor]
_Kind = gguf.GGMLQuantizationType
_BLOCK = gguf.GGML_QUANT_SIZES[_Kind.Q8_0][0]
_VALUES_AT_ONCE = 2**18
_STORED_AS = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}


@dataclass(frozen=True)
class _Recipe:
    architecture: gguf.MODEL_ARCH
    describe: Callable[[gguf.GGUFWriter, Config, Path], None]
    """Writes its own dimensions, and the tokenizer."""
    arrange: Callable[[str, Tensor, Config], Tensor]
    """Gives a tensor, known by its GGUF name, the layout that llama.cpp expects."""
    unused: tuple[str, ...] = ()
    """How the names of the tensors to leave out begin."""


def convert(
    checkpoint: Path, target: Path, between_tensors: Callable[[], None], precision: str = "Q8_0"
) -> None:
    """Write the folder `checkpoint` to `target`, in Q8_0 or Q4_0, with one tensor in memory.

    `between_tensors` may raise to stop the work. Damaged input raises ValueError or KeyError.
    """
    config = _read_json(checkpoint / "config.json")
    recipe = _RECIPES[config["model_type"]]
    weights = gguf.SafetensorsLocal(checkpoint / "model.safetensors")
    tensors = _renamed(weights.tensors, recipe, config)
    wanted = gguf.GGMLQuantizationType[precision]
    kinds = {name: _kind_of(name, each.shape, wanted) for name, each in tensors.items()}
    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[recipe.architecture])
    with closing(writer):
        writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{precision}"])
        writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
        writer.add_block_count(config["num_hidden_layers"])
        writer.add_context_length(config["max_position_embeddings"])
        writer.add_embedding_length(config["hidden_size"])
        writer.add_feed_forward_length(config["intermediate_size"])
        writer.add_head_count(config["num_attention_heads"])
        recipe.describe(writer, config, checkpoint)
        for name, stored in tensors.items():
            size = int(np.prod(gguf.quant_shape_to_byte_shape(stored.shape, kinds[name])))
            writer.add_tensor_info(name, stored.shape, np.dtype("f4"), size, kinds[name])
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for name, stored in tensors.items():
            between_tensors()
            tensor = recipe.arrange(name, _read_tensor(stored), config)
            writer.write_tensor_data(_quantized(tensor, kinds[name]))


def _read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _read_tensor(stored: gguf.LocalTensor) -> Tensor:
    place, count = stored.data_range, int(np.prod(stored.shape))
    values = np.fromfile(place.filename, _STORED_AS[stored.dtype], count, offset=place.offset)
    return values.reshape(stored.shape)


def _renamed(tensors: _Index, recipe: _Recipe, config: Config) -> _Index:
    names = gguf.get_tensor_name_map(recipe.architecture, config["num_hidden_layers"])
    renamed = {}
    for original, stored in tensors.items():
        if original.startswith(recipe.unused):
            continue
        if (name := names.get_name(original, try_suffixes=(".weight", ".bias"))) is None:
            raise ValueError(f"the tensor {original} has no place in a GGUF file")
        renamed[name] = stored
    return renamed


def _kind_of(name: str, shape: tuple[int, ...], wanted: _Kind) -> _Kind:
    # llama.cpp wants norms, biases, positions and token types in full precision.
    if len(shape) != 2 or shape[1] % _BLOCK or name.startswith(("position_embd.", "token_types.")):
        return _Kind.F32
    # These choose the next word directly, and suffer most from rounding.
    return _Kind.Q8_0 if name.startswith(("token_embd.", "output.")) else wanted


def _quantized(tensor: Tensor, kind: _Kind) -> Tensor:
    """A few rows at a time, since the arithmetic takes many times their size."""
    rows = tensor.reshape(-1, tensor.shape[-1])
    packed = np.empty(gguf.quant_shape_to_byte_shape(rows.shape, kind), np.uint8)
    step = max(1, _VALUES_AT_ONCE // rows.shape[1])
    for at in range(0, len(rows), step):
        values = rows[at : at + step]
        if values.dtype == np.uint16:
            # A bfloat16 is the upper half of a float32.
            values = (values.astype(np.uint32) << 16).view(np.float32)
        packed[at : at + step] = gguf.quantize(values.astype(np.float32), kind).view(np.uint8)
    return packed


def _describe_llama(writer: gguf.GGUFWriter, config: Config, checkpoint: Path) -> None:
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_vocab_size(config["vocab_size"])
    _describe_smollm_tokenizer(writer, config, checkpoint)


def _describe_smollm_tokenizer(writer: gguf.GGUFWriter, config: Config, checkpoint: Path) -> None:
    tokenizer = _read_json(checkpoint / "tokenizer.json")
    special = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    ids = tokenizer["model"]["vocab"] | special
    tokens = sorted(ids, key=ids.__getitem__)
    merges = tokenizer["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    # The chat template opens with that token already.
    writer.add_add_bos_token(False)
    writer.add_chat_template(_read_json(checkpoint / "tokenizer_config.json")["chat_template"])


def _arrange_llama(name: str, tensor: Tensor, config: Config) -> Tensor:
    """Rotary embeddings pair a head's two halves in a checkpoint, and neighbours in llama.cpp."""
    if ".attn_q." in name:
        heads = config["num_attention_heads"]
    elif ".attn_k." in name:
        heads = config["num_key_value_heads"]
    else:
        return tensor
    halves = tensor.reshape(heads, 2, -1, tensor.shape[1])
    return halves.transpose(0, 2, 1, 3).reshape(tensor.shape)


def _describe_bert(writer: gguf.GGUFWriter, config: Config, checkpoint: Path) -> None:
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_causal_attention(False)
    writer.add_pooling_type(gguf.PoolingType.MEAN)
    writer.add_token_type_count(config["type_vocab_size"])
    _describe_unigram_tokenizer(writer, config, checkpoint)


def _describe_unigram_tokenizer(writer: gguf.GGUFWriter, config: Config, checkpoint: Path) -> None:
    tokenizer = _read_json(checkpoint / "tokenizer.json")
    special = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    tokens, scores = map(list, zip(*tokenizer["model"]["vocab"], strict=True))
    kinds = [gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens]
    kinds[special["<unk>"]] = gguf.TokenType.UNKNOWN
    # The checkpoint has a few more rows than there are tokens, and llama.cpp wants them equal.
    spare = range(len(tokens), config["vocab_size"])
    writer.add_tokenizer_model("t5")
    writer.add_token_list(tokens + [f"<unused{row}>" for row in spare])
    writer.add_token_scores(scores + [0.0] * len(spare))
    writer.add_token_types(kinds + [gguf.TokenType.CONTROL] * len(spare))
    writer.add_precompiled_charsmap(
        base64.b64decode(tokenizer["normalizer"]["precompiled_charsmap"])
    )
    writer.add_add_space_prefix(True)
    writer.add_remove_extra_whitespaces(True)
    writer.add_bos_token_id(special["<s>"])
    writer.add_eos_token_id(special["</s>"])
    writer.add_sep_token_id(special["</s>"])
    writer.add_pad_token_id(special["<pad>"])
    writer.add_unk_token_id(special["<unk>"])
    writer.add_add_bos_token(True)
    writer.add_add_eos_token(True)


_RECIPES = {
    "llama": _Recipe(gguf.MODEL_ARCH.LLAMA, _describe_llama, _arrange_llama),
    "bert": _Recipe(
        gguf.MODEL_ARCH.BERT,
        _describe_bert,
        lambda name, tensor, config: tensor,
        unused=("pooler.", "embeddings.position_ids"),
    ),
}
