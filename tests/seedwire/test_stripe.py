import itertools
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest

from seedwire.coding import stripe
from seedwire.coding.stripe import Stripe, piece_size
from seedwire.errors import Corrupt, Invalid

SMALLEST, LARGEST = 4096 + 16, 2**20 + 16


@pytest.fixture(params=["native", "portable"])
def codec(request, monkeypatch):
    if request.param == "native":
        pytest.importorskip("pyeclib")
        assert stripe._driver(3, 5) is not None
    else:
        monkeypatch.setattr(stripe, "_driver", lambda *_: None)


def round_trip(code, chunk, subsets):
    pieces = code.encode(chunk)
    assert [len(piece) for piece in pieces] == [piece_size(len(chunk), code.threshold)] * code.count
    for slots in subsets:
        assert code.decode({slot: pieces[slot - 1] for slot in slots}, len(chunk)) == chunk
    return pieces


@pytest.mark.parametrize("count", [*range(1, 16), stripe.MAX_COUNT])
def test_both_codecs_give_the_same_bytes(count, monkeypatch):
    pytest.importorskip("pyeclib")
    random = Random(count)
    for threshold in range(1, count + 1):
        code = Stripe(threshold, count)
        sizes = [1, SMALLEST, random.randrange(SMALLEST, 20_000)]
        for size in sizes + [LARGEST] * (threshold == count // 2 + 1):
            chunk = random.randbytes(size)
            subsets = [random.sample(range(1, count + 1), threshold) for _ in range(2)]
            native = round_trip(code, chunk, subsets)
            with monkeypatch.context() as patch:
                patch.setattr(stripe, "_driver", lambda *_: None)
                assert round_trip(code, chunk, subsets) == native


@pytest.mark.parametrize(("threshold", "count"), [(1, 3), (2, 3), (3, 5), (4, 7), (5, 9), (3, 3)])
def test_every_large_enough_subset_decodes(codec, threshold, count):
    subsets = [
        slots
        for size in range(threshold, count + 1)
        for slots in itertools.combinations(range(1, count + 1), size)
    ]
    round_trip(Stripe(threshold, count), Random(0).randbytes(SMALLEST), subsets)


def test_the_matrix_and_padding_are_the_documented_ones(codec):
    # 1/2 = 0x8e, 1/3 = 0xf4, 1/4 = 0x47 and 1/5 = 0xa7 in this field.
    pieces = Stripe(3, 5).encode(bytes([1, 0, 0, 0, 1, 0, 0]))
    assert [piece.hex() for piece in pieces] == ["010000", "000100", "000000", "f48e00", "47a700"]


def test_a_reused_buffer_is_accepted(codec):
    chunk = Random(0).randbytes(SMALLEST)
    pieces = Stripe(2, 3).encode(memoryview(bytearray(chunk)))
    assert Stripe(2, 3).decode({1: memoryview(pieces[0]), 3: pieces[2]}, SMALLEST) == chunk


def test_threads_share_a_code(codec):
    def work(number):
        round_trip(Stripe(3, 5), Random(number).randbytes(SMALLEST + number), [(2, 4, 5)])

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(200)))


@pytest.mark.parametrize(
    ("pieces", "size"),
    [
        ({}, 6),
        ({1: b"ab", 5: b"ab"}, 6),
        ({0: b"ab", 2: b"ab", 5: b"ab"}, 6),
        ({1: b"ab", 2: b"ab", 6: b"ab"}, 6),
        ({1: b"ab", 2: b"ab", 5: b"a"}, 6),
        ({1: b"ab", 2: b"ab", 3: b"abc"}, 6),
        ({1: b"ab", 2: b"ab", 5: b"ab"}, 7),
        ({1: b"", 2: b"", 5: b""}, 0),
        ({1: b"", 2: b"", 5: b""}, -1),
    ],
)
def test_malformed_pieces_never_reach_a_codec(pieces, size, monkeypatch):
    monkeypatch.setattr(stripe, "_driver", None)
    with pytest.raises(Corrupt):
        Stripe(3, 5).decode(pieces, size)


def test_chunks_are_bounded():
    huge = bytes(stripe.MAX_CHUNK + 1)
    for chunk in (b"", huge):
        with pytest.raises(Invalid):
            Stripe(1, 2).encode(chunk)
    with pytest.raises(Corrupt):
        Stripe(1, 2).decode({2: huge}, len(huge))


@pytest.mark.parametrize(("threshold", "count"), [(0, 3), (4, 3), (17, 33)])
def test_an_impossible_code_is_refused(threshold, count):
    with pytest.raises(Invalid):
        Stripe(threshold, count)


def test_pyeclib_is_imported_late_and_may_be_absent():
    script = """
import sys
from seedwire.coding.stripe import Stripe
code = Stripe(1, 2)
assert code.decode({1: b"a"}, 1) == b"a" and "pyeclib" not in sys.modules
sys.modules["pyeclib"] = None
assert code.decode({2: code.encode(b"a")[1]}, 1) == b"a"
"""
    subprocess.run([sys.executable, "-c", script], check=True)
