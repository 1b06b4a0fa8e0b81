"""One vault a participant, for a service that has thousands."""

import hashlib
import shutil
import threading
import warnings
from collections import OrderedDict
from contextlib import suppress
from pathlib import Path

from seed import host
from seed.results import Certificate
from seed.vault import Place, Vault
from seedwire import files
from seedwire.channels import Channels
from seedwire.clock import Clock, SystemClock
from seedwire.durations import DAY
from seedwire.errors import Corrupt, DeepSeedError, Invalid, Unavailable, disk_errors
from seedwire.rpc import Transport

_LONGEST_ID = 1024
_REFRESH_EVERY = DAY  # a vault with nothing to deliver still needs a recent charter


class Vaults:
    """`vaults[participant]` is that participant's Vault. Threads and processes may share a root.

    Ids are compared exactly. At most `keep_open` vaults hold files open, three each.
    """

    @disk_errors()
    def __init__(
        self,
        root: Place,
        *,
        keep_open: int = 128,
        clock: Clock | None = None,
        transport: Transport | None = None,
    ) -> None:
        if keep_open < 1:
            raise Invalid("keep_open must be at least 1")
        self._root = files.make_folder(Path(root).absolute())
        self._keep_open = keep_open
        self._clock, self._transport = clock or SystemClock(), transport or Channels()
        self._lock = threading.Lock()
        self._open: OrderedDict[Path, Vault] = OrderedDict()
        self._synced: dict[Path, int] = {}

    def home(self, participant: str) -> Path:
        """The folder for `--home`. It is named by a hash, so no id can reach another's."""
        if not isinstance(participant, str) or not participant.strip():
            raise Invalid("a participant's id must be a string that is not empty")
        if len(participant) > _LONGEST_ID:
            raise Invalid(f"a participant's id has at most {_LONGEST_ID} characters")
        name = hashlib.sha256(participant.encode(errors="surrogatepass")).hexdigest()
        return self._root / name[:2] / name[2:]

    def create(
        self,
        participant: str,
        *,
        network: Place,
        contact_note: str = "",
        rest_on_spike: bool = False,
    ) -> tuple[Vault, str]:
        """Enrol a participant. The phrase is returned once: hand it to them, and do not keep it."""
        home = self.home(participant)
        _, phrase = Vault.create(
            home, network=network, contact_note=contact_note, rest_on_spike=rest_on_spike
        )
        self._evict(home)
        return self[participant], phrase

    def attach(self, participant: str, keyring: Place) -> Vault:
        """Host a participant who enrolled on their own device."""
        Vault.attach(self.home(participant), keyring).close()
        self._evict(self.home(participant))
        return self[participant]

    def __contains__(self, participant: str) -> bool:
        return host.is_vault(self.home(participant))

    __iter__ = None  # ids are not stored, so they cannot be listed

    def __getitem__(self, participant: str) -> Vault:
        home = self.home(participant)
        if not host.is_vault(home):
            self._evict(home)
            raise Invalid("that participant has no vault here: call create or attach first")
        with self._lock:
            if home not in self._open:
                self._open[home] = self._vault(home)
            self._open.move_to_end(home)
            vault = self._open[home]
            surplus = list(self._open)[: -self._keep_open]
        for oldest in surplus:
            self._evict(oldest)
        return vault

    def _vault(self, home: Path) -> Vault:
        return Vault(home, clock=self._clock, transport=self._transport)

    def _evict(self, home: Path) -> None:
        with self._lock:
            vault = self._open.pop(home, None)
        if vault:
            vault._tender.close()  # a caller that still holds it just opens the store again

    @disk_errors()
    def erase(self, participant: str, phrase: str) -> list[Certificate]:
        """Erase a participant's live memory and every seed, then remove their home."""
        vault = self[participant]
        vault.recovery_card(phrase)  # a wrong phrase must change nothing
        with suppress(Corrupt):  # a damaged store must not stand in the way of its own erasure
            vault.memory.go_dark()
        certificates = vault.erase_all(phrase)
        if not all(certificate.effective for certificate in certificates):
            raise Unavailable("too few nodes answered for the erasure to take effect. Try again")
        home = self.home(participant)
        self._evict(home)
        for key in home.glob("memory/*.key"):
            files.shred(key)
        shutil.rmtree(home)
        return certificates

    def sync(self) -> int:
        """Deliver every outbox and tend every store. Returns how many things still wait."""
        pending = 0
        for home in filter(host.is_vault, sorted(self._root.glob("*/*"))):
            try:
                pending += self._sync(home)
            except (DeepSeedError, OSError) as error:  # one vault must not hold up the rest
                warnings.warn(f"a vault could not be synced: {error}", stacklevel=2)
                pending += 1
        return pending

    def _sync(self, home: Path) -> int:
        vault, now = self._vault(home), self._clock.monotonic()
        try:
            vault._tender.tend()
            last = self._synced.get(home)
            if not vault._tender.has_work() and last is not None and now - last < _REFRESH_EVERY:
                return 0
            self._synced[home] = now
            return vault.sync()
        finally:
            vault._tender.close()

    def close(self) -> None:
        for home in list(self._open):
            self._evict(home)
        self._transport.close()

    def __enter__(self) -> "Vaults":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
