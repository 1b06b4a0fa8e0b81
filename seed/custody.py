"""What live memory needs of custody: to go dark, to be delivered, and to be fetched back."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from seed import finding, sealing, syncing, waking
from seed.host import Host
from seed.results import Sealed
from seed.sealing import Terms
from seedwire import documents, files, signing
from seedwire.clock import Clock
from seedwire.errors import Invalid
from seedwire.secret import Secret
from seedwire.v1.charter_pb2 import Parameters
from seedwire.v1.files_pb2 import TicketFile
from seedwire.v1.seed_pb2 import CONTENT_MEMORY


def authority(host: Host, phrase: str | None, ticket: str | None) -> waking.Authority:
    if phrase is not None and ticket is None:
        return host.root(phrase)
    if ticket is not None and phrase is None:
        return documents.loads(ticket, TicketFile, "the ticket")
    raise Invalid("waking takes either the phrase or a ticket")


class Custody:
    def __init__(self, host: Host) -> None:
        self._host = host

    @property
    def clock(self) -> Clock:
        return self._host.clock

    @property
    def parameters(self) -> Parameters:
        return self._host.network.parameters

    @property
    def owner(self) -> str:
        return signing.sha256(self._host.keyring.document.box_key).hex()

    def mode(self) -> str:
        return self._host.mode

    def darken(self, frozen: Path, store_key: Secret, *, label: str, spike: bool = False) -> str:
        resting = spike and self._host.keyring.document.rest_on_spike
        terms = Terms(CONTENT_MEMORY, label, resting=resting, store_key=store_key)
        return sealing.darken(self._host, frozen, terms).hex()

    def darkened(self, frozen: Path) -> str | None:
        for entry in self._host.outbox.entries():
            with suppress(FileNotFoundError):
                if os.path.samefile(entry.frozen, frozen):  # noqa: PTH121
                    return entry.seed_id.hex()
        return None

    def checkpoint(self, copy: Path, store_key: Secret, *, retention: int) -> Sealed:
        terms = Terms(CONTENT_MEMORY, "memory checkpoint", retention, store_key=store_key)
        return self.deliver(sealing.seal(self._host, sealing.file_blocks(copy), terms).hex())

    def deliver(self, seed_id: str) -> Sealed:
        return Sealed(seed_id, syncing.deliver_new(self._host, bytes.fromhex(seed_id)))

    def resolve(self, typed: str) -> str:
        return finding.resolve(self._host, typed).hex()

    def is_gone(self, seed_id: str) -> bool:
        return any(self._host.catalogue.seeds(seed_id).values())

    def authority(self, phrase: str | None, ticket: str | None) -> waking.Authority:
        return authority(self._host, phrase, ticket)

    @contextmanager
    def fetch(self, seed_id: str, proof: waking.Authority, into: Path, /) -> Iterator[Secret]:
        """`proof` comes from `authority`."""
        files.check_free(into)
        known = finding.resolve(self._host, seed_id)
        with waking.opening(self._host, known, proof, (CONTENT_MEMORY,)) as opened:
            opened.save(into)
            yield opened.store_key
