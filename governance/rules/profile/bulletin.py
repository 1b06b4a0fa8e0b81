"""How the bulletin names a profile or a seed."""

from seedwire.crypto import signing

SALT = 16
_TAG = 8


def tag(salt: bytes, subject: bytes) -> bytes:
    """Only someone who knows the subject can match it, and no two answers share a salt."""
    return signing.sha256(b"deepseed/v1/bulletin" + salt + subject)[:_TAG]
