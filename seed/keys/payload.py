"""A payload as a stream: padded, and encrypted in chunks that cannot be reordered or cut off."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from seedwire.coding.layout import CHUNK, Manifest, padded_size, piece_hash
from seedwire.coding.stripe import Stripe
from seedwire.crypto import boxes
from seedwire.crypto.secret import Secret
from seedwire.errors import Corrupt, Invalid
from seedwire.limits import GIB, MAX_PAYLOAD
from seedwire.v1.seed_pb2 import Descriptor

_SIZE_NONCE = bytes(11) + b"\x02"


def _nonce(index: int, *, last: bool) -> bytes:
    # A counter is a safe nonce here: each payload key encrypts one stream. A frozen memory store
    # may be encrypted again after a crash, but it is the same stream, to the same bytes.
    return index.to_bytes(11, "big") + bytes([last])


def check_size(size: int) -> None:
    """Raise `Invalid` if content of this size is too large for one seed."""
    if size > MAX_PAYLOAD:
        raise Invalid(f"a seed holds at most {MAX_PAYLOAD // GIB} GiB: seal it in parts")


def seed_key(secret: Secret, owner_secret: Secret, seed_id: bytes) -> Secret:
    """Derive K from S, the nodes' half, and O, the owner's. Either alone tells nothing of it."""
    return boxes.derive(Secret(secret.reveal() + owner_secret.reveal()), "seed-key", seed_id)


def key_box_context(seed_id: bytes) -> bytes:
    """The context of the box in which K wraps the payload key and the store key."""
    return boxes.context("key-box", seed_id)


class _Padded:
    """Blocks of any size, as padded chunks. Afterwards `size` is the size before padding."""

    def __init__(self, blocks: Iterable[bytes]) -> None:
        self._blocks = blocks
        self.size = 0

    def _with_padding(self) -> Iterator[bytes]:
        for block in self._blocks:
            self.size += len(block)
            check_size(self.size)
            yield block
        for missing in range(padded_size(self.size) - self.size, 0, -CHUNK):
            yield bytes(min(missing, CHUNK))

    def __iter__(self) -> Iterator[tuple[bytes | memoryview, bool]]:
        """Each chunk, and whether it is the last."""
        parts: list[memoryview] = []
        room = CHUNK
        for block in self._with_padding():
            rest = memoryview(block)
            while rest:
                if room == 0:
                    yield parts[0] if len(parts) == 1 else b"".join(parts), False
                    parts, room = [], CHUNK
                parts.append(rest[:room])
                rest, room = rest[room:], room - len(parts[-1])
        yield b"".join(parts), True


@dataclass(frozen=True, repr=False)
class Batch:
    """Chunks that travel together: their ciphertext, and each one's pieces in the order of slots."""

    first: int
    chunks: list[bytes]
    pieces: list[list[bytes]]
    descriptor: Descriptor | None = None
    """The last batch has it."""


def encrypt(
    blocks: Iterable[bytes], key: Secret, seed_id: bytes, stripe: Stripe
) -> Iterator[Batch]:
    """Pad and encrypt a stream, and code each chunk into one piece for each holder.

    Any t pieces give the chunk back. The last batch has the descriptor, with every piece's hash.
    """
    cipher, padded, hashes = AESGCM(key.reveal()), _Padded(blocks), bytearray()
    batch = Batch(0, [], [])
    for index, (chunk, last) in enumerate(padded):
        batch.chunks.append(cipher.encrypt(_nonce(index, last=last), chunk, seed_id))
        batch.pieces.append(stripe.encode(batch.chunks[-1]))
        hashes += b"".join(map(piece_hash, batch.pieces[-1]))
        if len(batch.chunks) == stripe.threshold and not last:
            yield batch
            batch = Batch(index + 1, [], [])
    descriptor = Descriptor(
        seed_id=seed_id,
        padded_size=padded_size(padded.size),
        piece_hashes=bytes(hashes),
        size_box=cipher.encrypt(_SIZE_NONCE, padded.size.to_bytes(8, "big"), seed_id),
    )
    yield replace(batch, descriptor=descriptor)


class Decryption:
    """The reverse of `encrypt`, given whole chunks. `size` is the content's, without padding."""

    def __init__(self, key: Secret, seed_id: bytes, manifest: Manifest) -> None:
        self._cipher, self._seed_id, self._layout = AESGCM(key.reveal()), seed_id, manifest.layout
        self.size = int.from_bytes(self._open(_SIZE_NONCE, manifest.size_box), "big")
        if padded_size(self.size) != self._layout.padded_size:
            raise Corrupt("the payload's size does not match its descriptor")

    def _open(self, nonce: bytes, sealed: bytes) -> bytes:
        try:
            return self._cipher.decrypt(nonce, sealed, self._seed_id)
        except InvalidTag:
            raise Corrupt("the payload does not decrypt: it was sealed wrongly") from None

    def blocks(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        """Decrypt the chunks in order. Each block is authenticated before it is yielded."""
        for index, sealed in zip(range(self._layout.chunks), chunks, strict=True):
            plain = self._open(_nonce(index, last=index == self._layout.chunks - 1), sealed)
            if block := plain[: max(self.size - index * CHUNK, 0)]:
                yield block
