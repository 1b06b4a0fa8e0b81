"""A store's key as a tethered home keeps it: wrapped under a secret that is on no disk."""

from dataclasses import dataclass

from seedwire.crypto import boxes, signing
from seedwire.crypto.secret import Secret

_HEADER = b"deepseed tethered key 1\n"
_SEED, _CHECKSUM = 32, 8


@dataclass(frozen=True, repr=False)
class TetheredKey:
    """`seed` is the id of the seed that holds the tether's secret, and names the tether."""

    seed: str
    box: bytes

    @classmethod
    def wrap(cls, seed: str, secret: Secret, key: Secret) -> "TetheredKey":
        """Encrypt a store's key under a tether's secret."""
        return cls(seed, boxes.wrap(secret, key.reveal(), _context(seed)))

    def unwrap(self, secret: Secret) -> Secret:
        """The store's key. Raises `Corrupt` under any other secret."""
        return Secret(boxes.unwrap(secret, self.box, _context(self.seed)))

    def to_bytes(self) -> bytes:
        """With a checksum, so that damage is not taken for the name of another tether."""
        data = _HEADER + bytes.fromhex(self.seed) + self.box
        return data + signing.sha256(data)[:_CHECKSUM]

    @classmethod
    def from_bytes(cls, data: bytes) -> "TetheredKey | None":
        """None unless `to_bytes` wrote exactly this."""
        body = data[len(_HEADER) : -_CHECKSUM]
        found = cls(body[:_SEED].hex(), body[_SEED:])
        return found if found.box and found.to_bytes() == data else None


def _context(seed: str) -> bytes:
    return boxes.context("tethered-key", bytes.fromhex(seed))
