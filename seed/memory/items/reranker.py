"""How well a text answers a query, by a cross-encoder in a local folder. It stores nothing."""

import functools
from pathlib import Path

from seed.memory.items import networks
from seedwire.errors import Invalid

_TOKENS = 256  # of the query and the text together


class Reranker:
    def __init__(self, folder: Path) -> None:
        self._network = networks.Network(folder, "ForSequenceClassification", "rerank-model")
        self._encode = networks.folder_encoder(folder, _TOKENS)
        trial = self._encode("a", "b")
        if self._network(trial.ids, trial.type_ids).shape != (1,):
            raise Invalid(f"the model in {folder} is not a reranker: choose a cross-encoder")

    def score(self, query: str, text: str) -> float:
        pair = self._encode(query[: 10 * _TOKENS], text[: 20 * _TOKENS])
        return float(self._network(pair.ids, pair.type_ids)[0])


@functools.lru_cache(maxsize=2)
def load(folder: str) -> Reranker:
    """One model serves every participant in the process."""
    return Reranker(Path(folder))
