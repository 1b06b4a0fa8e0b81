import pytest

from seedwire.crypto import boxes
from seedwire.crypto.secret import Secret
from seedwire.errors import Corrupt

SECRET, OTHER = Secret(bytes(32)), Secret(b"x" * 32)


def test_a_box_opens_only_whole_with_its_key_and_context():
    key = boxes.BoxKey(SECRET)
    box = boxes.seal(key.public, b"share", b"here")
    assert (key.open(box, b"here"), len(box)) == (b"share", 5 + boxes.BOX_OVERHEAD)
    for opener, given, context in [
        (boxes.BoxKey(OTHER), box, b"here"),
        (key, box, b"there"),
        (key, box[:-1], b"here"),
        (key, b"", b"here"),
    ]:
        with pytest.raises(Corrupt):
            opener.open(given, context)


def test_a_weak_or_malformed_box_key_is_refused():
    public = boxes.BoxKey(SECRET).public
    unreduced = public[:1] + b"\xff\xff" + public[3:]  # a coefficient above ML-KEM's modulus
    weak = [public[:-32] + point.to_bytes(32, "little") for point in (0, 1, 2**255 - 20)]
    for key in (b"", b"\x03" + public[1:], public[:-1], unreduced, *weak):
        with pytest.raises(Corrupt):
            boxes.check_box_key(key)


def test_wrapping_is_fresh_and_bound_to_key_and_context():
    wrapped = boxes.wrap(SECRET, b"data", b"here")
    assert wrapped != boxes.wrap(SECRET, b"data", b"here")
    assert boxes.unwrap(SECRET, wrapped, b"here") == b"data"
    for arguments in [(OTHER, wrapped, b"here"), (SECRET, wrapped, b""), (SECRET, b"", b"here")]:
        with pytest.raises(Corrupt):
            boxes.unwrap(*arguments)


def test_padding_hides_the_length_and_never_cuts():
    for data in (b"", b"\0", b"x" * 12):
        assert (len(boxes.pad(data, 16)), boxes.unpad(boxes.pad(data, 16))) == (16, data)
    with pytest.raises(OverflowError):
        boxes.pad(b"x" * 13, 16)
