"""Names and places, found by a BERT token classifier in a local folder."""

import functools
import json
import re
from collections.abc import Iterator
from pathlib import Path

import tokenizers

from seed.memory.items import networks
from seed.memory.scrub.rules import Span
from seedwire.errors import Invalid

_TOKEN = re.compile(r"\w+|[^\w\s]")
_PIECES_A_WORD = 8
_WORDS_A_PASS = 60  # with the line above, this stays within BERT's 512 positions
_LABELS = {"PER": "name", "ORG": "name", "LOC": "place"}


class Tagger:
    def __init__(self, folder: Path) -> None:
        self._network = networks.Network(folder, "ForTokenClassification", "names-model")
        try:
            labels = json.loads((folder / "config.json").read_bytes())["id2label"]
            self._tags = {int(index): tag[2:] for index, tag in labels.items()}
            pieces = (folder / "vocab.txt").read_text("utf-8").split("\n")
            vocabulary = {piece: index for index, piece in enumerate(pieces)}
            self._first, self._last = vocabulary["[CLS]"], vocabulary["[SEP]"]
        except (OSError, ValueError, KeyError) as error:
            raise Invalid(
                f"cannot load a BERT name tagger from {folder} ({error}): it needs config.json "
                "and vocab.txt"
            ) from None
        if self._network([self._first, self._last]).shape != (2, len(self._tags)) or (
            _LABELS.keys().isdisjoint(self._tags.values())
        ):
            raise Invalid(f"the model in {folder} tags no names: choose one that does")
        model = tokenizers.models.WordPiece(vocabulary, unk_token="[UNK]")  # noqa: S106
        self._encode = networks.encoder(tokenizers.Tokenizer(model), _PIECES_A_WORD)

    def __call__(self, text: str) -> Iterator[Span]:
        found = list(_TOKEN.finditer(text))
        # A cased model sees no names in text without capitals, so such text is given some.
        recase = str.capitalize if text.islower() else str
        for start in range(0, len(found), _WORDS_A_PASS):
            window = found[start : start + _WORDS_A_PASS]
            ids, firsts = [self._first], []
            for word in window:
                firsts.append(len(ids))
                ids += self._encode(recase(word[0])).ids
            tags = self._network([*ids, self._last]).argmax(axis=-1)
            for word, first in zip(window, firsts, strict=True):
                if (label := _LABELS.get(self._tags[tags[first]])) and word[0].isalnum():
                    yield *word.span(), label


@functools.lru_cache(maxsize=1)
def load(folder: str) -> Tagger:
    return Tagger(Path(folder))
