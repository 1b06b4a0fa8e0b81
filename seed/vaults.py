"""One vault a participant, for a service that has thousands."""

import hashlib
import resource
import threading
from collections import OrderedDict
from collections.abc import Iterable
from pathlib import Path

from seed.custody import orders
from seed.home import events, host
from seed.home.errands import Errands
from seed.memory_link import removal
from seed.results import Erasure, Event, Removal
from seed.rounds import Rounds
from seed.vault import Place, Vault
from seed.warning import warn
from seedwire import files, forking
from seedwire.clock import Clock, HostClock
from seedwire.errors import DeepSeedError, Invalid, Unavailable, disk_errors
from seedwire.net.channels import Channels
from seedwire.net.rpc import Transport

_LONGEST_ID = 1024


def _default_keep_open() -> int:
    limit, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return 128 if limit == resource.RLIM_INFINITY else max(min(128, limit // 2 // 3), 1)


class Vaults:
    """`vaults[participant]` is that participant's Vault. Threads and processes may share a root.

    Ids are compared exactly. At most `keep_open` vaults hold files open, three each. By
    default that is 128, or fewer if they would take over half of the process's descriptors.
    """

    @disk_errors()
    def __init__(
        self,
        root: Place,
        *,
        keep_open: int | None = None,
        clock: Clock | None = None,
        transport: Transport | None = None,
    ) -> None:
        if keep_open is None:
            keep_open = _default_keep_open()
        if keep_open < 1:
            raise Invalid("keep_open must be at least 1")
        self._root = files.make_folder(Path(root).absolute())
        self._keep_open = keep_open
        self._clock, self._transport = clock or HostClock(), transport or Channels()
        self._lock = threading.Lock()
        self._open: OrderedDict[Path, Vault] = OrderedDict()
        self._rounds = Rounds(self._root, self._clock, self._transport)
        self._rounds.ticker.start()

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
        code_word: str = "",
        no_contact_note: bool = False,
        rest_on_spike: bool = True,
        tether: bool = False,
    ) -> tuple[Vault, str]:
        """Enrol a participant. The phrase is returned once: hand it to them, and do not keep it."""
        home = self.home(participant)
        _, phrase = Vault.create(
            home,
            clock=self._clock,
            transport=self._transport,
            network=network,
            contact_note=contact_note,
            code_word=code_word,
            no_contact_note=no_contact_note,
            rest_on_spike=rest_on_spike,
            tether=tether,
        )
        self._evict(home)
        return self[participant], phrase

    def attach(self, participant: str, keyring: Place, *, tether: bool = False) -> Vault:
        """Host a participant who enrolled on their own device."""
        home = self.home(participant)
        Vault.attach(
            home, keyring, tether=tether, clock=self._clock, transport=self._transport
        )._link.close()
        self._evict(home)
        return self[participant]

    def __contains__(self, participant: str) -> bool:
        return host.is_vault(self.home(participant))

    __iter__ = None  # ids are not stored, so they cannot be listed

    def __getitem__(self, participant: str) -> Vault:
        home = self.home(participant)
        if not host.is_vault(home):
            self._evict(home)
            raise Invalid("that participant has no vault here: call create or attach first")
        with forking.guarded(), self._lock:
            if home not in self._open:
                self._open[home] = self._rounds.open(home)
            self._open.move_to_end(home)
            vault = self._open[home]
            surplus = list(self._open)[: -self._keep_open]
        for oldest in surplus:
            self._evict(oldest)
        return vault

    def _evict(self, home: Path) -> None:
        with forking.guarded(), self._lock:
            vault = self._open.pop(home, None)
        if vault:
            vault._link.close()  # a caller that still holds it just opens the store again

    @disk_errors()
    def erase(self, participant: str, phrase: str) -> Erasure:
        """Erase a participant's live memory and every seed, then remove their home."""
        certificates = self[participant].erase_all(phrase)
        if not all(certificate.effective for certificate in certificates):
            raise Unavailable("too few nodes answered for the erasure to take effect. Try again")
        orders.leave(self[participant]._host)
        self._destroy(self.home(participant))
        if certificates.waiting_for:
            warn(
                "this service's home for them is gone. To erase what their other hosts deliver "
                "later, the participant runs `deepseed erase --all` on a machine of their own"
            )
        return certificates

    @disk_errors()
    def remove(self, participant: str) -> Removal:
        """Destroy all that this service holds of a participant, and say what the nodes still keep.

        It needs no phrase, and so erases no seed. Live memory is destroyed, and not sealed.
        """
        home = self.home(participant)
        if not home.is_dir():
            raise Invalid("that participant has no vault here, so there is nothing to remove")
        self._let_go(home)
        undelivered = removal.undelivered(home)
        try:
            vault = self._rounds.open(home)
            return removal.wind_up(vault._host, vault._link)
        except (DeepSeedError, OSError) as error:  # a damaged home must go all the same
            warn(f"what the nodes keep of this participant is not known: {error}")
            return Removal([], complete=False, lost=sorted(undelivered), unsent=None)
        finally:
            self._destroy(home)

    def _let_go(self, home: Path) -> None:
        Errands(home).wait()  # or one could write to the home as it is being destroyed
        self._evict(home)

    def _destroy(self, home: Path) -> None:
        self._let_go(home)
        removal.destroy(home)

    def attention(self, participants: Iterable[str]) -> dict[str, list[Event]]:
        """Those of these participants who have events, as of each one's last sync.

        It opens no vault and calls no node, so it may be given all of a service's ids.
        """
        if isinstance(participants, str):
            raise Invalid("give a list of participants' ids, and not one id")
        now, found = self._clock.wall(), {}
        for participant in participants:
            records = events.stored(self.home(participant) / events.FOLDER)
            if standing := events.in_order(records, now):
                found[participant] = [each.event for each in standing]
        return found

    def sync(self) -> int:
        """Deliver every outbox and tend every store. Returns how many things still wait."""
        return self._rounds.sync()

    def close(self) -> None:
        self._rounds.ticker.stop()
        for home in list(self._open):
            self._evict(home)
        self._transport.close()

    def __enter__(self) -> "Vaults":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
