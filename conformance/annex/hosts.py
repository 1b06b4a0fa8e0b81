"""A participant's own device, and a service to which they have handed the keyring."""

import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Self

from conformance.annex.rig import Line, Rig
from seed import Vault
from seedwire.clock import Clock
from seedwire.errors import Dormant, Erased, Unavailable

ITEM = "Prefers mornings"


class Hosts:
    def __init__(self, rig: Rig, clock: Clock | None = None, *, tether: bool = False) -> None:
        """The service has live memory, with `ITEM` in it. `clock` is the service's."""
        folder = Path(tempfile.mkdtemp(dir=rig.cluster.folder, prefix="hosts-"))
        self.home, keyring = folder / "service", folder / "keyring"
        self.device, self.phrase = Vault.create(
            folder / "device", network=rig.cluster.network_file, transport=Line(rig)
        )
        self.device.export_keyring(keyring)
        self.service = Vault.attach(
            self.home, keyring, tether=tether, clock=clock, transport=Line(rig)
        )
        self.service.memory.remember(ITEM)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.service.close()
        self.device.close()


def recalls(vault: Vault, text: str = ITEM) -> bool:
    """Whether its memory opens, and has this item."""
    with suppress(Dormant, Erased, Unavailable):
        return text in [hit.text for hit in vault.memory.recall(text)]
    return False
