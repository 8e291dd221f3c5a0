"""What the built-in embedding model makes of single tokens, thousands at a time.

llama.cpp would run the model once for each, with the two marks that open and close a text. Here
all tokens share one pair of marks, so each costs one row of a matrix product.
"""

import mmap
import struct
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

_HEADS = 12
_TABLE = "token_embd.weight"
_NUMBER_BYTES = (1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8)
"""By the type of a value in a GGUF file's header."""


class WordEncoder:
    """A BERT model's weights, from its GGUF file."""

    def __init__(self, path: Path) -> None:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            places = _Header(data).tensors()
        packed = {
            name: (
                np.memmap(path, np.uint8, "r", at, gguf.quant_shape_to_byte_shape(shape, kind)),
                kind,
            )
            for name, (at, shape, kind) in places.items()
        }
        self._table, self._kind = packed.pop(_TABLE)
        self._weights = {name: _unpacked(*each) for name, each in packed.items()}
        self._layers = sum(name.endswith("attn_q.weight") for name in packed)

    def encode(self, tokens: Sequence[int], frame: tuple[int, int, int]) -> Floats:
        """A vector of length 1 for each. `frame` is an ordinary word between the two marks."""
        weights, positions = self._weights, [0, 1, 2] + [1] * len(tokens)
        rows = _unpacked(self._table[[*frame, *tokens]], self._kind)
        rows = rows + weights["position_embd.weight"][positions] + weights["token_types.weight"][0]
        rows = self._normed(rows, "token_embd_norm")
        for layer in (f"blk.{number}" for number in range(self._layers)):
            heard = self._linear(self._attention(rows, layer), f"{layer}.attn_output")
            rows = self._normed(rows + heard, f"{layer}.attn_output_norm")
            wide = self._linear(rows, f"{layer}.ffn_up")
            wide *= 0.5 + 0.5 * np.tanh(0.851 * wide)  # Close to GELU.
            rows = self._normed(
                rows + self._linear(wide, f"{layer}.ffn_down"), f"{layer}.layer_output_norm"
            )
        vectors: Floats = rows[3:] / np.linalg.norm(rows[3:], axis=1, keepdims=True)
        return vectors

    def _attention(self, rows: Floats, layer: str) -> Floats:
        """The frame attends to itself. Each token takes the place of the frame's word."""
        queries, keys, values = (
            self._linear(rows, f"{layer}.attn_{part}").reshape(len(rows), _HEADS, -1)
            for part in "qkv"
        )
        middle = np.r_[1, 1, 1, 3 : len(rows)]
        seen = (slice(0, 1), middle, slice(2, 3))
        scores = np.stack([(queries * keys[at]).sum(-1, keepdims=True) for at in seen])
        shares = np.exp((scores - scores.max(0)) / queries.shape[-1] ** 0.5)
        shares /= shares.sum(0)
        mixed: Any = sum(share * values[at] for share, at in zip(shares, seen, strict=True))
        return np.reshape(mixed, rows.shape)

    def _linear(self, rows: Floats, name: str) -> Floats:
        return rows @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]

    def _normed(self, rows: Floats, name: str) -> Floats:
        spread: Floats = (rows - rows.mean(1, keepdims=True)) / rows.std(1, keepdims=True)
        return spread * self._weights[f"{name}.weight"] + self._weights[f"{name}.bias"]


def _unpacked(rows: NDArray[np.uint8], kind: gguf.GGMLQuantizationType) -> Floats:
    return np.asarray(gguf.dequantize(np.array(rows), kind), np.float32)


class _Header:
    """`gguf.GGUFReader` makes objects of all 250,000 words, which takes it 20 seconds."""

    def __init__(self, data: mmap.mmap) -> None:
        self._data, self._at = data, len(b"GGUF") + 4

    def tensors(self) -> dict[str, tuple[int, list[int], gguf.GGMLQuantizationType]]:
        """Where each starts in the file, its shape and its type."""
        tensors, values = self._read("QQ")
        for _ in range(values):
            self._text()
            self._skip(*self._read("I"))
        found = {}
        for _ in range(tensors):
            key, (dimensions,) = self._text(), self._read("I")
            found[key] = self._read(f"{dimensions}QIQ")
        start = self._at + -self._at % gguf.GGUF_DEFAULT_ALIGNMENT
        return {
            name.decode(): (start + offset, shape[::-1], gguf.GGMLQuantizationType(kind))
            for name, (*shape, kind, offset) in found.items()
        }

    def _read(self, layout: str) -> tuple[Any, ...]:
        values = struct.unpack_from(f"<{layout}", self._data, self._at)
        self._at += struct.calcsize(f"<{layout}")
        return values

    def _text(self) -> bytes:
        (length,) = self._read("Q")
        self._at += length
        return self._data[self._at - length : self._at]

    def _skip(self, kind: int, count: int = 1) -> None:
        if kind == gguf.GGUFValueType.ARRAY:
            self._skip(*self._read("IQ"))
        elif kind == gguf.GGUFValueType.STRING:
            for _ in range(count):
                self._text()
        else:
            self._at += _NUMBER_BYTES[kind] * count
