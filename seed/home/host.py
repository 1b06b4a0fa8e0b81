"""One participant's state on this machine, and its line to the nodes."""

import copy
import os
import shutil
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from pathlib import Path

from governance.client import network_file
from governance.client.nodes import Nodes
from governance.rules.council.modes import Mode
from governance.rules.network.directory import Network
from governance.rules.seeds import deed
from seed.home import next_check
from seed.home.catalogue import RESERVE, Catalogue
from seed.home.errands import Errands
from seed.home.events import Events, note_first_version
from seed.home.expected import Expected
from seed.home.outbox import Outbox
from seed.home.stored_keyring import StoredKeyring
from seed.home.stored_profile import StoredProfile
from seed.home.timekeeping import HostTime
from seed.keys.keyring import Keyring, Root
from seedwire import documents, files
from seedwire.clock import Clock
from seedwire.crypto import boxes
from seedwire.errors import Corrupt, DeepSeedError, Invalid, Unavailable
from seedwire.limits import KIB
from seedwire.net.channels import Channels
from seedwire.net.rpc import Transport
from seedwire.v1.files_pb2 import NetworkFile
from seedwire.v1.signed_pb2 import KIND_ERASURE

CATALOGUE = "catalogue.db"
_KEYRING = "keyring.json"
_NETWORK = "network.json"
SPARE_NETWORK = "network.spare.json"  # so that one damaged file does not keep a vault from opening
PREDATES_PROFILE = "predates_profile"
"""A setting of the catalogue: other hosts may have a keyring of the first release, and hear no order."""
_RESERVE_SIZE = 256 * KIB
_MODES = (Mode.NORMAL, Mode.DECELERATION, Mode.SAFE_LIMITED)  # the most protective last


def is_vault(home: Path) -> bool:
    return (home / _KEYRING).exists()


def check_unused(home: Path) -> None:
    if is_vault(home):
        raise Invalid(f"{home} already holds a vault, which is never replaced: choose another home")


def found(home: Path, keyring: Keyring, network: Network, admission: bytes) -> None:
    """The keyring is written last: a home without one is not yet a vault, and may be set up again."""
    boxes.check_box_key(keyring.document.box_key)
    with files.locked(files.make_folder(home)):
        check_unused(home)
        documents.write(home / _NETWORK, network_file.pack(network, admission), replace=True)
        StoredProfile(home, network.id).drop_unless_of(keyring.profile)
        note_first_version(home, network.charter.body.version)
        documents.write(home / _KEYRING, keyring.document)


def _read_network(path: Path) -> tuple[Network, bytes]:
    stored = documents.read(path, NetworkFile)
    return network_file.unpack(stored), stored.admission


class Host:
    def __init__(self, home: Path, clock: Clock, transport: Transport) -> None:
        if not is_vault(home):
            raise Invalid(f"{home} holds no vault: run `deepseed init`, or check --home")
        self.home, self.clock = home, clock
        self.time = HostTime(home / "time", clock)
        self._network_stamp = self._stamp_of_network()
        spare, is_damaged = home / SPARE_NETWORK, False
        try:
            network, self.admission = _read_network(home / _NETWORK)
        except (Corrupt, Invalid):
            if not spare.exists():
                raise
            (network, self.admission), is_damaged = _read_network(spare), True
        self.nodes = Nodes(network, transport, self._try_to_save)
        with suppress(OSError):
            if is_damaged:
                self.save_network()
            elif not spare.exists():
                documents.write(spare, network_file.pack(network, self.admission), replace=True)
        self.catalogue = Catalogue(home / CATALOGUE)
        self.outbox = Outbox(home / "outbox")
        self.profile = StoredProfile(home, network.id)
        self.events = Events(home, self.time)
        self.recipients = home / "recipients"
        # Whoever brings their own network also decides when things happen.
        self.errands = Errands(home, in_threads=isinstance(transport, Channels))
        self.expected: dict[bytes, Expected] = {}
        """By seed: the wakes that this process has heard of, and may start early."""
        self.present_at = 0
        """The date of the last sign of life from this process. It is never written down."""
        self.has_new_terms = False
        """Whether the profile has changed the keyring since live memory's fallback was looked at."""
        self._keyring = StoredKeyring(home / _KEYRING)
        self.noted("mode")  # this makes a new home's catalogue, while there is room for it
        with suppress(OSError):
            if not (home / RESERVE).exists() and shutil.disk_usage(home).free > 4 * _RESERVE_SIZE:
                (home / RESERVE).touch(0o600)
                (home / RESERVE).write_bytes(os.urandom(_RESERVE_SIZE))

    @property
    def network(self) -> Network:
        return self.nodes.network

    @property
    def keyring(self) -> Keyring:
        return self._keyring.read()

    def replace_keyring(self, keyring: Keyring) -> None:
        self._keyring.replace(keyring)

    def update_keyring(self, change: Callable[[Keyring], Keyring]) -> None:
        self._keyring.update(change)

    def root(self, phrase: str) -> Root:
        root = Root(phrase, self.network.id)
        if root.box_key.public != self.keyring.document.box_key:
            raise Invalid("this is a valid phrase, but not this vault's: check the card and --home")
        if not self.keyring.profile:
            with suppress(OSError):  # it then holds in this process
                self.update_keyring(root.given_office)
            next_check.mark(self.home)
            self.note(PREDATES_PROFILE, 1)
        return root

    def with_catalogue_in_memory(self) -> "Host":
        """For work that must go on although the catalogue cannot be read or written."""
        twin = copy.copy(self)
        twin.catalogue = self.catalogue.in_memory()
        return twin

    def known_deed(self, seed_id: bytes) -> deed.SignedDeed | None:
        """None also if this host's copy is damaged, since the nodes have their own."""
        with suppress(Corrupt, Invalid, Unavailable):
            if signed := self.catalogue.deed(seed_id):
                listed = deed.authenticate(signed, self.network)
                if listed.seed_id == seed_id:
                    return listed
        with suppress(Corrupt, Invalid, OSError):
            if parcel := self.outbox.entry(seed_id).read():
                return deed.authenticate(parcel.deed, self.network)
        return None

    def is_gone(self, seed_id: bytes) -> bool:
        """Whether this host knows the seed to be erased or composted, or owes its erasure."""
        with suppress(Corrupt, Unavailable):
            return any(self.catalogue.seeds(seed_id.hex()).values()) or any(
                fact.kind == KIND_ERASURE for _, fact in self.catalogue.queued(seed_id)
            )
        return False

    @property
    def network_saved_at(self) -> int:
        return files.time_of(self.home / _NETWORK)

    def reload(self) -> None:
        """Take in what other processes have saved of the network, if that can be read."""
        with suppress(DeepSeedError, OSError):
            if (stamp := self._stamp_of_network()) != self._network_stamp:
                self._network_stamp = stamp
                network, admission = _read_network(self.home / _NETWORK)
                self.admission = admission or self.admission
                self.nodes.learn(network.directory)

    def take_network(self, view: Network, admission: bytes) -> None:
        """Take the newer addresses, and the admission token, of a network file."""
        if view.id != self.network.id:
            raise Invalid("that file describes another network")
        self.reload()
        self.nodes.learn(view.directory, across_fork=True)
        # An old file must not swap a good token for a revoked one.
        if self.network.admits(admission) or not self.network.admits(self.admission):
            self.admission = admission or self.admission
        self.save_network()
        self.time.check_again_in(0)

    def _stamp_of_network(self) -> tuple[int, int] | None:
        with suppress(OSError):
            status = (self.home / _NETWORK).stat()
            return status.st_ino, status.st_mtime_ns
        return None

    def save_network(self) -> None:
        packed = network_file.pack(self.network, self.admission)
        for name in (_NETWORK, SPARE_NETWORK):
            documents.write(self.home / name, packed, replace=True)

    def _try_to_save(self, _: Network) -> None:
        self.reload()  # or we could undo another process's new admission token
        with suppress(OSError):  # the nodes will tell us again
            self.save_network()

    def note(self, name: str, value: int | str | None) -> None:
        """Remember something that is nice to know, if the disk allows."""
        with suppress(Corrupt, Unavailable):
            self.catalogue.set(name, value)

    def noted(self, name: str) -> int | str | None:
        with suppress(Corrupt, Unavailable):
            return self.catalogue.setting(name)
        return None

    @property
    def has_spare_nodes(self) -> bool:
        return len(self.network.cards) > self.network.charter.body.holders

    @property
    def silent(self) -> set[str]:
        """The nodes that did not answer when they were last called."""
        return set(str(self.noted("silent") or "").splitlines())

    def note_silent(self, failed: Iterable[str], *, answered: Collection[str]) -> None:
        if answered and self.has_spare_nodes:  # if none answers, it is this host that is cut off
            self.note("silent", "\n".join(sorted(self.silent.union(failed).difference(answered))))

    @property
    def mode(self) -> Mode:
        """As last heard from the network."""
        heard = self.noted("mode")
        return next((mode for mode in Mode if mode == heard), Mode.NORMAL)

    def hear_modes(self, reported: Iterable[str]) -> None:
        """It takes t nodes to move the mode either way. If t say each, the more protective wins."""
        levels = sorted(_MODES.index(Mode(mode)) for mode in reported if mode in _MODES)
        threshold = self.network.charter.body.threshold
        if len(levels) >= threshold:
            at_least, at_most = levels[-threshold], levels[threshold - 1]
            level = max(at_least, min(_MODES.index(self.mode), at_most))
            self.note("mode", _MODES[level].value)

    def make_room(self) -> None:
        """Before going dark or queueing a statement: on a full disk, give up the reserve."""
        with suppress(OSError):
            if shutil.disk_usage(self.home).free < _RESERVE_SIZE // 2:
                (self.home / RESERVE).unlink(missing_ok=True)
