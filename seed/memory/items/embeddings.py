"""Recall by meaning, with a sentence model in a local folder. Vectors live inside the store."""

import functools
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from seed.memory.items import index, networks
from seed.memory.store.database import Transaction
from seedwire.errors import Invalid

_TOKENS = 256  # what the MiniLM models were trained on
_UNRELATED = 0.2  # a cosine that unrelated sentences reach
_STEP = 8  # items embedded in one transaction, so that going dark never waits for long

Vectors = NDArray[np.float32]


class Embedder:
    def __init__(self, folder: Path) -> None:
        self._network = networks.Network(folder, "", "embedding-model")
        self._encode = networks.folder_encoder(folder, _TOKENS)
        self._name = self._network.fingerprint()
        if self._network(self._encode("a").ids).ndim != 2:
            raise Invalid(f"the model in {folder} gives no embeddings: choose a sentence model")

    def embed(self, text: str) -> Vectors:
        mean: Vectors = self._network(self._encode(text[: 20 * _TOKENS]).ids).mean(axis=0)
        return mean / np.float32(np.linalg.norm(mean))

    def catch_up(self, tx: Transaction) -> bool:
        """Embed the next few items that have no vector. Returns whether more may be waiting."""
        if tx.meta("embedder") != self._name:
            tx.run("DELETE FROM vectors")
            tx.set_meta("embedder", self._name)
        waiting = tx.column(
            "SELECT n FROM items WHERE n > (SELECT coalesce(max(item), 0) FROM vectors) "
            "ORDER BY n LIMIT ?",
            _STEP,
        )
        for n in waiting:
            vector = self.embed(index.searchable(tx, n))
            tx.run("INSERT INTO vectors VALUES (?, ?)", n, vector.astype("<f2").tobytes())
        return len(waiting) == _STEP

    def nearest(self, tx: Transaction, text: str, size: int) -> Iterator[list[tuple[int, float]]]:
        """Pages of related items, best first, scored by how far they are above unrelated."""
        numbers, cosines = self._compare(tx, self.embed(text))
        related = np.flatnonzero(cosines > _UNRELATED)
        order = related[np.argsort(-cosines[related])]
        for start in range(0, len(order), size):
            yield [
                (numbers[i], float(cosines[i]) - _UNRELATED) for i in order[start : start + size]
            ]

    def alike(self, tx: Transaction, n: int, least: float) -> list[int]:
        """The few items that are closest to item `n`, if their cosine reaches `least`."""
        stored = tx.row("SELECT vector FROM vectors WHERE item = ?", n)
        if not stored:
            return []
        numbers, cosines = self._compare(tx, np.frombuffer(stored[0], "<f2").astype(np.float32))
        close = np.flatnonzero(cosines >= least)
        return [numbers[i] for i in close[np.argsort(-cosines[close])][:10] if numbers[i] != n]

    def _compare(self, tx: Transaction, vector: Vectors) -> tuple[list[int], Vectors]:
        numbers, matrix = tx.cache.get(self._name) or ([], np.empty((0, len(vector)), np.float32))
        new = tx.rows(
            "SELECT * FROM vectors WHERE item > ? ORDER BY 1", numbers[-1] if numbers else 0
        )
        if new:
            known, count = len(numbers), len(numbers) + len(new)
            if count > len(matrix):  # with room to grow, so that adding one item copies nothing
                matrix = np.resize(matrix, (count + count // 4, len(vector)))
            packed = np.frombuffer(b"".join(row[1] for row in new), "<f2")
            matrix[known:count] = packed.reshape(len(new), -1)
            numbers += [row[0] for row in new]
            tx.cache[self._name] = numbers, matrix
        return numbers, matrix[: len(numbers)] @ vector


@functools.lru_cache(maxsize=2)
def load(folder: str) -> Embedder:
    """One model serves every participant in the process."""
    return Embedder(Path(folder))
