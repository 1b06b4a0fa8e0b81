"""The contact note after enrolment: giving it again to Ombuds who are new, and changing it."""

import secrets
from contextlib import suppress

from governance.rules.seeds import deed, notes, statements
from seed.custody import settings
from seed.custody.owner import all_seeds
from seed.holders import search
from seed.holders.handing_in import hand_in
from seed.holders.survey import Survey, survey_each
from seed.home.host import Host
from seed.keys import contact, personal
from seed.keys.keyring import Owner, Root
from seed.results import Appointed
from seed.warning import warn
from seedwire.crypto import boxes, signing
from seedwire.errors import Corrupt, Invalid, Unavailable
from seedwire.v1.seed_pb2 import Note
from seedwire.v1.signed_pb2 import Signed
from seedwire.v1.wake_pb2 import Notes
from seedwire.words import as_words


def _context(seed_id: bytes) -> bytes:
    return boxes.context("changed-note", seed_id)


def changed(host: Host, survey: Survey, root: Root) -> Note | None:
    """The note that the council has put in force, by the word of most holders that show one.

    The survey must be `with_revocations`. A wrong one does no harm: it opens no commitment.
    """
    shown = [v.note_change.SerializeToString() for v in survey.views.values() if v.note_change.body]
    for each in sorted(set(shown), key=shown.count, reverse=True):
        with suppress(Corrupt, Invalid):
            body = notes.verify(
                Signed.FromString(each), survey.terms.body.owner_key, host.network
            ).body
            padded = root.box_key.open(body.owner_box, _context(survey.seed_id))
            return personal.bounded(signing.parse(Note, boxes.unpad(padded)))
    return None


def _send(host: Host, survey: Survey, owner: Owner, body: Notes) -> bytes:
    body.seed_id, body.issued_ms = survey.seed_id, max(host.clock.wall(), 0)
    fact = statements.sign(owner.key, body, host.network)
    digest = statements.digest_of(fact, host.network)
    if body.commitment:
        host.events.note_own(survey.seed_id, digest)
    hand_in(host, survey, fact, "the contact note")
    return digest


def give(host: Host, survey: Survey, root: Root, owner: Owner) -> None:
    """Encrypt the first note, and the one in force, to the Ombuds who sit now. No timer moves."""
    known = filter(None, (contact.read(root, owner.box), changed(host, survey, root)))
    ombuds = host.network.charter.ombuds
    _send(host, survey, owner, Notes(boxes=[b for n in known for b in notes.boxed(n, ombuds)]))


def for_request(host: Host, survey: Survey, root: Root, owner: Owner, *, is_new: bool) -> None:
    """Give the Ombuds what a request does not bring them, and warn of what they cannot read."""
    later = changed(host, survey, root)
    if later or not is_new:
        try:
            give(host, survey, root, owner)
        except Unavailable as error:  # the request itself stands
            warn(f"an Ombud who is new may be unable to read your contact note: {error}")
    note = later or contact.read(root, owner.box)
    without = [o.name for o in host.network.charter.ombuds if not notes.code_box(note, o.box_key)]
    if notes.has_code_word(note) and without:
        warn(
            f"your code word was not written for {', '.join(without)}, who therefore cannot attest. "
            "Ask another Ombud, or give it again with `deepseed note change --code-word`"
        )


def change(host: Host, root: Root, text: str, code_word: str) -> list[Appointed]:
    """Set the note of later seeds, and ask the council to put it in force for each sealed one.

    A seed that cannot be reached does not hold up the rest.
    """
    seed_ids = all_seeds(host, root, search.GAP)
    note = contact.compose(text, code_word, host.network.charter)
    if counts_at := settings.change_note(host, root, personal.hide_note(root.box_key.public, note)):
        warn(f"what is sealed before {counts_at} still gets the old note")
    made, missed = [], []
    for survey in survey_each(host, seed_ids, with_revocations=True):
        if survey.gone:
            continue
        try:
            survey.require_threshold()
            made.append(_change(host, survey, root, note))
        except Corrupt:
            continue  # planted by the thief of a keyring
        except Unavailable as error:
            missed.append(f"seed {survey.seed_id.hex()[:12]} keeps its old note: {error}")
    if missed:
        asked = f"Asked for {len(made)} of {len(made) + len(missed)} seeds"
        raise Unavailable(f"{missed[0]}. {asked}: run this again for all of them")
    return made


def _change(host: Host, survey: Survey, root: Root, new: Note) -> Appointed:
    owner = root.open(survey.terms)
    give(host, survey, root, owner)  # so that an Ombud can ask the person before it is approved
    note = Note(salt=secrets.token_bytes(32))
    note.MergeFrom(new)
    padded = boxes.pad(note.SerializeToString(), notes.LONG_PLAIN)
    body = Notes(
        boxes=notes.boxed(note, host.network.charter.ombuds),
        commitment=deed.commit_to_note(note),
        owner_box=boxes.seal(root.box_key.public, padded, _context(survey.seed_id)),
    )
    digest = _send(host, survey, owner, body)
    return Appointed(survey.seed_id.hex(), digest.hex(), as_words(digest))
