"""Names and places, found by a BERT token classifier in a local folder.

The forward pass is a few lines of NumPy, which spares users a deep-learning framework.
"""

import functools
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import tokenizers

from seed.memory.scrub.rules import Span
from seedwire.errors import Invalid

_TOKEN = re.compile(r"\w+|[^\w\s]")
_PIECES_A_WORD = 8
_WORDS_A_PASS = 60  # with the line above, this stays within BERT's 512 positions
_LABELS = {"PER": "name", "ORG": "name", "LOC": "place"}


class Tagger:
    def __init__(self, folder: Path) -> None:
        try:
            self._config = json.loads((folder / "config.json").read_bytes())
            pieces = (folder / "vocab.txt").read_text("utf-8").split("\n")
            self._weights = safetensors.numpy.load_file(folder / "model.safetensors")
            self._tags = [
                tag[2:]
                for _, tag in sorted(
                    (int(index), tag) for index, tag in self._config["id2label"].items()
                )
            ]
        except (OSError, ValueError, KeyError, safetensors.SafetensorError) as error:
            raise Invalid(
                f"cannot load a BERT name tagger from {folder} ({error}): it needs config.json, "
                "vocab.txt and model.safetensors"
            ) from None
        self._vocabulary = {piece: index for index, piece in enumerate(pieces)}
        model = tokenizers.models.WordPiece(self._vocabulary, unk_token="[UNK]")  # noqa: S106
        self._tokenizer = tokenizers.Tokenizer(model).compile()

    def __call__(self, text: str) -> Iterator[Span]:
        found = list(_TOKEN.finditer(text))
        # A cased model sees no names in text without capitals, so such text is given some.
        recase = str.capitalize if text.islower() else str
        for start in range(0, len(found), _WORDS_A_PASS):
            window = found[start : start + _WORDS_A_PASS]
            ids, firsts = [self._vocabulary["[CLS]"]], []
            for word in window:
                firsts.append(len(ids))
                ids += self._tokenizer.encode(recase(word[0])).ids[:_PIECES_A_WORD]
            tags = self._forward([*ids, self._vocabulary["[SEP]"]]).argmax(axis=-1)
            for word, first in zip(window, firsts, strict=True):
                if (label := _LABELS.get(self._tags[tags[first]])) and word[0].isalnum():
                    yield *word.span(), label

    def _dense(self, x: Any, name: str) -> Any:
        return x @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]

    def _norm(self, x: Any, name: str) -> Any:
        x = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-12)
        return (
            x * self._weights[f"{name}.LayerNorm.weight"] + self._weights[f"{name}.LayerNorm.bias"]
        )

    def _forward(self, ids: list[int]) -> Any:
        count, heads = len(ids), self._config["num_attention_heads"]
        word, position, segment = (
            self._weights[f"bert.embeddings.{table}_embeddings.weight"]
            for table in ("word", "position", "token_type")
        )
        x = self._norm(word[ids] + position[:count] + segment[0], "bert.embeddings")
        for number in range(self._config["num_hidden_layers"]):
            layer = f"bert.encoder.layer.{number}"
            query, key, value = (
                self._dense(x, f"{layer}.attention.self.{part}")
                .reshape(count, heads, -1)
                .swapaxes(0, 1)
                for part in ("query", "key", "value")
            )
            scores = query @ key.swapaxes(1, 2) / query.shape[-1] ** 0.5
            attention = np.exp(scores - scores.max(-1, keepdims=True))
            mixed = (attention / attention.sum(-1, keepdims=True) @ value).swapaxes(0, 1)
            x += self._dense(mixed.reshape(count, -1), f"{layer}.attention.output.dense")
            x = self._norm(x, f"{layer}.attention.output")
            y = self._dense(x, f"{layer}.intermediate.dense")
            y *= 0.5 + 0.5 * np.tanh(0.7978845608 * (y + 0.044715 * y * y * y))  # GELU
            x = self._norm(x + self._dense(y, f"{layer}.output.dense"), f"{layer}.output")
        return self._dense(x, "classifier")


@functools.lru_cache(maxsize=1)
def load(folder: str) -> Tagger:
    return Tagger(Path(folder))
