import pytest

from seedwire.coding.layout import CHUNK, Layout, Manifest, padded_size, piece_hash
from seedwire.errors import Corrupt


def test_padding_is_small_stable_and_at_least_a_page():
    assert padded_size(0) == padded_size(4096) == 4096
    for size in (2**bits + extra for bits in range(12, 34) for extra in (0, 1, 999)):
        assert size <= padded_size(size) == padded_size(padded_size(size)) <= size * 1.12


def test_batches_cover_every_chunk_once():
    assert Layout(6 * CHUNK + 1, 3).batches() == [range(3), range(3, 6), range(6, 7)]


def test_a_piece_needs_its_hash_and_its_length():
    layout = Layout(4096, 3)
    good, short = b"a" * layout.piece_size(0), b"a"
    manifest = Manifest(layout, 2, piece_hash(good) + piece_hash(short), b"")
    assert manifest.check(range(1), 1, [good]) == [good]
    for slot, pieces in [
        (1, []),
        (1, [good, good]),
        (1, [good[1:] + b"b"]),
        (2, [good]),
        (2, [short]),
    ]:
        with pytest.raises(Corrupt):
            manifest.check(range(1), slot, pieces)
