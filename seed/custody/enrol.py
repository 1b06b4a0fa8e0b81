"""The three ways to set up a home: with a new phrase, from the card, or from an exported keyring."""

import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from governance.client import network_file
from governance.rules.network.directory import Network
from governance.rules.seeds.deed import commit_to_note
from seed.custody import retire
from seed.holders import search
from seed.home import host
from seed.home.host import Host
from seed.keys import contact, personal
from seed.keys.keyring import Keyring, Root
from seed.warning import warn
from seedwire import documents, files
from seedwire.clock import HostClock
from seedwire.errors import Corrupt, Invalid, Unavailable
from seedwire.net.rpc import Transport
from seedwire.v1.files_pb2 import KeyringFile, NetworkFile


def read_network(path: Path) -> tuple[Network, bytes]:
    document = documents.read(path, NetworkFile)
    network = network_file.unpack(document)
    if document.admission and not network.has_issued(document.admission):
        raise Corrupt(
            "the network file's admission token is not in its charter. Get a fresh copy: a new "
            "token needs `deepseed council refresh --network FILE` once its amendment is active"
        )
    return network, document.admission


@dataclass(frozen=True, repr=False)
class Past:
    """What a participant's seeds tell of the keyring that they last used."""

    network: Network
    epoch: int
    contact_note: str


def look_back(home: Path, root: Root, network: Network, gap: int, transport: Transport) -> Past:
    """Find the seeds, and leave their catalogue in `home`, which is not yet a vault."""
    with tempfile.TemporaryDirectory(dir=files.make_folder(home)) as name:
        scratch = Path(name)
        host.found(scratch, root.keyring(0), network, b"")
        trial = Host(scratch, HostClock(), transport)
        scan = search.Scan(trial, gap, root)
        if not scan.thorough:
            raise Unavailable("too few nodes answered to find your seeds. Try again")
        (scratch / host.CATALOGUE).replace(home / host.CATALOGUE)
    if not scan.new:
        warn("no seed was found for this phrase: check it, or raise --gap")
    surveys, notes = list(scan.new.values()), [b""]
    for deed in filter(None, (survey.deed for survey in surveys)):
        with suppress(Corrupt, Invalid):
            note = contact.read(root, root.open(deed).box)
            if commit_to_note(note) == deed.body.contact_commitment:
                notes.append(note.text)
    # A stolen keyring can seal too, with a note that leads an Ombud to the thief.
    if len(set(notes[1:])) > 1:
        warn(
            "your seeds have different contact notes, and the newest is the default: if a keyring "
            "was stolen, restore with a contact note of your own"
        )
    epoch = retire.newest_epoch(root, surveys)
    return Past(trial.network, epoch, notes[-1].decode(errors="ignore"))


def export(source: Host) -> KeyringFile:
    document = KeyringFile.FromString(source.keyring.document.SerializeToString())
    document.network.CopyFrom(network_file.pack(source.network, source.admission))
    document.next_index = source.catalogue.next_index
    return document


def attach(home: Path, path: Path, transport: Transport) -> None:
    """A home that has this participant already takes the keyring if it is no older than its own."""
    document = documents.read(path, KeyringFile)
    if not document.HasField("network"):
        raise Invalid(f"{path} is a vault's own keyring: use `deepseed keyring export` instead")
    network, admission = network_file.unpack(document.network), document.network.admission
    next_index = document.next_index
    document.ClearField("network")
    document.ClearField("next_index")
    keyring = Keyring(document)
    if not host.is_vault(home):
        host.found(home, keyring, network, admission)
    attached = Host(home, HostClock(), transport)
    present = attached.keyring.document
    if present.box_key != document.box_key:
        raise Invalid(f"{home} holds another participant's vault: choose another home")
    if present.guard_epoch > document.guard_epoch:
        raise Invalid("this keyring has been retired, and the home already has a newer one")
    attached.replace_keyring(keyring)
    attached.catalogue.skip_to(next_index)
    if personal.is_exposed(document):
        warn(
            f"{path} is from an earlier release, and shows your contact note or your heirs' names: "
            "delete it, and export a new one when you need it"
        )
