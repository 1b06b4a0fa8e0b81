"""The three ways to set up a home: with a new phrase, from the card, or from an exported keyring."""

import os
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from governance.client import network_file
from governance.rules.network.directory import Network
from governance.rules.seeds import circles
from governance.rules.seeds.deed import commit_to_note
from seed.custody import retire, settings
from seed.holders import following, profile, search
from seed.holders.survey import Survey
from seed.home import host
from seed.home.host import Host
from seed.keys import choices, contact, personal, recovery_card
from seed.keys import phrase as phrases
from seed.keys.choices import HEIRS, KIN, NOTE, REST
from seed.keys.keyring import Keyring, Root
from seed.warning import warn
from seedwire import documents, files
from seedwire.clock import HostClock
from seedwire.errors import Corrupt, Invalid, Unavailable
from seedwire.net.rpc import Transport
from seedwire.v1.circle_pb2 import CIRCLE_HEIRS, CIRCLE_KIN
from seedwire.v1.files_pb2 import KeyringFile, NetworkFile
from seedwire.v1.seed_pb2 import Note


def read_network(path: Path) -> tuple[Network, bytes]:
    document = documents.read(path, NetworkFile)
    network = network_file.unpack(document)
    if document.admission and not network.has_issued(document.admission):
        raise Corrupt(
            "the network file's admission token is not in its charter. Get a fresh copy: a new "
            "token needs `deepseed council refresh --network FILE` once its amendment is active"
        )
    return network, document.admission


def locate(
    path: str | os.PathLike[str] | None, card: str | None, transport: Transport
) -> tuple[Network, bytes]:
    """As `read_network`, or else from the text of a recovery card, which has no admission token."""
    if path is not None:
        return read_network(Path(path))
    if card is not None:
        return recovery_card.locate(card, transport), b""
    raise Invalid("restoring needs the network file or the recovery card")


@dataclass(frozen=True, repr=False)
class Newcomer:
    """A new participant, of whom no disk and no node knows yet."""

    phrase: str
    root: Root
    keyring: Keyring
    network: Network
    admission: bytes


def newcomer(path: Path, note: str, code_word: str, *, no_note: bool, rests: bool) -> Newcomer:
    network, admission = read_network(path)
    phrase = phrases.generate()
    root = Root(phrase, network.id)
    bare = root.keyring(0, rest_on_spike=rests)
    keyring = contact.enrolled(bare, network.charter, note, code_word, no_note)
    return Newcomer(phrase, root, keyring, network, admission)


def found(home: Path, keyring: Keyring, network: Network, admission: bytes) -> None:
    """Set up a home whose settings are the participant's first. `settings.begin` signs them."""
    document = choices.without(keyring.document)
    document.settings_sequence = 1
    host.found(home, Keyring(document), network, admission)


@dataclass(frozen=True, repr=False)
class Past:
    """What the nodes tell of the keyring that a participant last used."""

    network: Network
    keyring: Keyring
    has_settings: bool
    """False for a participant of the first release, until a home of theirs is given the phrase."""


def look_back(home: Path, root: Root, network: Network, gap: int, transport: Transport) -> Past:
    """Read the profile, find the seeds, and leave their catalogue in `home`, which is no vault yet."""
    with tempfile.TemporaryDirectory(dir=files.make_folder(home)) as name:
        scratch = Path(name)
        host.found(scratch, root.keyring(0), network, b"")
        trial = Host(scratch, HostClock(), transport)
        with search.asking_ahead(trial, gap):
            reading = profile.fetch(trial)
            known = reading.require()
            scan = search.Scan(trial, gap if known.hosts else max(gap, search.WIDE_GAP), root)
        if not scan.thorough:
            raise Unavailable("too few nodes answered to find your seeds. Try again")
        surveys = list(scan.new.values())
        epoch = max(known.epoch, retire.newest_epoch(root, surveys))
        document = settings.recovered(trial, root, epoch, reading, surveys)
        (scratch / host.CATALOGUE).replace(home / host.CATALOGUE)
    if not surveys:
        warn("no seed was found for this phrase" + ("" if known.exists else ": check it"))
    if document is None:
        return Past(trial.network, _without_settings(root, epoch, surveys), has_settings=False)
    for circle, part in (CIRCLE_KIN, KIN), (CIRCLE_HEIRS, HEIRS):
        newest = [each for each in surveys if each.deed and not each.gone][-1:]
        if choices.fingerprint(document, part) and any(
            each.dismissals[circle] and circle not in each.appointments for each in newest
        ):
            warn(
                f"your settings name {circles.NAMES[circle]}, but a keyring has revoked those of "
                "your newest seed. If that was you, revoke them again with --phrase-file"
            )
    return Past(trial.network, Keyring(document), has_settings=True)


def _without_settings(root: Root, epoch: int, surveys: list[Survey]) -> Keyring:
    """Only seeds can tell of the note, and a stolen keyring can seal too, with a note of its own."""
    keyring, notes = root.keyring(epoch), {}
    for survey in surveys:
        if survey.deed and keyring.guard(survey.seed_id).public in survey.guards:
            with suppress(Corrupt, Invalid):
                note = contact.read(root, root.open(survey.deed).box)
                if commit_to_note(note) == survey.deed.body.contact_commitment:
                    notes[note.text, note.text_salt if note.code_boxes else b""] = note
    document = choices.without(keyring.document)
    document.finder_key = keyring.finder_keys[0]  # the only one that the other hosts have
    if len(notes) > 1:
        outcome = "Your seeds have different contact notes, so later ones get none: give yours"
    elif (note := next(iter(notes.values()), Note())).text:
        if note.code_boxes:  # the phrase cannot write these anew
            note.ClearField("salt")
            document.MergeFrom(personal.hide_note(document.box_key, note))
        else:
            document.contact_note = note.text.decode(errors="ignore")
        outcome = "Later seeds get the contact note that all your seeds have"
    else:
        outcome = "Later seeds get no contact note: give yours"
    if surveys:
        warn(
            f"the nodes have no settings of yours. {outcome}. Name any kin and heirs again, and if "
            "a keyring was ever stolen, run `deepseed keyring retire`"
        )
    return Keyring(document)


def found_again(home: Path, past: Past, admission: bytes, given: Keyring) -> None:
    """`given` has the note and the answer about Rest, if the participant has stated them anew."""
    if past.has_settings:
        host.found(home, past.keyring, past.network, admission)
        return
    parts = [NOTE] * given.has_note + [REST] * given.rest_is_answered
    keyring = Keyring(choices.taking(past.keyring.document, given.document, *parts))
    found(home, keyring, past.network, admission)


def resume(restored: Host, root: Root, past: Past, given: Keyring) -> None:
    """Tell the profile of a restored home's first settings, or of those that were `given` anew."""
    if not past.has_settings:
        settings.begin(restored, root, incomplete=True)
        restored.note(host.PREDATES_PROFILE, 1 if restored.catalogue.seeds() else None)
    profile.fetch(restored)
    present = restored.keyring
    if given.rest_is_answered and past.has_settings:
        settings.change(restored, root, given.document, REST)
    note, old = (personal.open_note(root.box_key, k.document.note_box) for k in (given, present))
    if given.has_note and note.text != old.text:
        settings.change_note(restored, root, given.document)


def export(source: Host) -> KeyringFile:
    document = KeyringFile.FromString(source.keyring.document.SerializeToString())
    document.network.CopyFrom(network_file.pack(source.network, source.admission))
    document.next_index = source.catalogue.next_index
    waiting = source.profile.waiting()
    for offer in following.offers(source, source.profile.known())[-1:]:
        if (signed := offer.entry.statement.signed) in waiting:
            document.undelivered.append(signed)
    return document


def attach(home: Path, path: Path, transport: Transport) -> None:
    """A home that has this participant already takes the keyring if it is no older than its own."""
    document = documents.read(path, KeyringFile)
    if not document.HasField("network"):
        raise Invalid(f"{path} is a vault's own keyring: use `deepseed keyring export` instead")
    network, admission = network_file.unpack(document.network), document.network.admission
    next_index, undelivered = document.next_index, document.undelivered[:1]
    document = choices.without(document, ("network", "next_index", "undelivered"))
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
    if undelivered:
        profile.queue(attached, *undelivered)
    if personal.is_exposed(document):
        warn(
            f"{path} is from an earlier release, and shows your contact note or your heirs' names: "
            "delete it, and export a new one when you need it"
        )
