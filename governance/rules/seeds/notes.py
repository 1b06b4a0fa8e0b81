"""The contact note as nodes and Ombuds see it: its boxes, its code word, and changes to it.

A *code word* is a part of the note that is encrypted to each Ombud when it is written. The phrase
opens the rest of the note, and can pass those boxes on, but cannot read them. The note's
`text_salt` is their hash, so a commitment to the note also fixes them and says that they exist.

A sealed seed's note changes only with Class H. The first note is never taken away.
"""

from collections.abc import Iterable, Sequence

from governance.rules.network import approvals
from governance.rules.network.charter import Charter
from governance.rules.network.directory import Network
from governance.rules.seeds import circles, deed, statements, votes
from seedwire.crypto import boxes, signing
from seedwire.crypto.boxes import BoxKey
from seedwire.crypto.signing import Verified
from seedwire.errors import Corrupt, Invalid
from seedwire.limits import MAX_CODE_READERS, MAX_CODE_WORD, MAX_MEMBERS
from seedwire.v1.charter_pb2 import Member
from seedwire.v1.holding_pb2 import HeldNote, Holding
from seedwire.v1.seed_pb2 import Note
from seedwire.v1.signed_pb2 import Signed
from seedwire.v1.wake_pb2 import NoteBox, Notes

PATH = "appointment of a contact note"  # how the council's list names a change
PLAIN = 512
LONG_PLAIN = 1536  # with a code word
CONTEXT = boxes.context("contact-note")

_CODE_CONTEXT = boxes.context("code-word")
_CODE_PLAIN = MAX_CODE_WORD + 4
_CODED = b"codeword"  # how the `text_salt` of a note with a code word begins
_READER = 8  # bytes that say whose a code box is
_CODE_BOX = _READER + _CODE_PLAIN + boxes.SMALL_BOX_OVERHEAD


def _reader(box_key: bytes) -> bytes:
    return signing.sha256(box_key)[:_READER]


def _salt_of(code_boxes: Iterable[bytes]) -> bytes:
    return (_CODED + signing.sha256(boxes.context("code-boxes", *code_boxes)))[:32]


def with_code_word(text: bytes, word: bytes, ombuds: Sequence[Member]) -> Note:
    """A note whose code word the first `MAX_CODE_READERS` of these Ombuds can read."""
    padded = boxes.pad(word, _CODE_PLAIN)
    sealed = [
        _reader(each.box_key) + boxes.seal_small(each.box_key, padded, _CODE_CONTEXT)
        for each in ombuds[:MAX_CODE_READERS]
    ]
    return Note(text=text, text_salt=_salt_of(sealed), code_boxes=sealed)


def has_code_word(note: Note) -> bool:
    """Whether the note was written with a code word, even if its boxes have been left out."""
    return note.text_salt.startswith(_CODED)


def code_boxes_fit(note: Note) -> bool:
    """Whether they are as few and as short as `with_code_word` makes them."""
    sizes = [len(each) for each in note.code_boxes]
    return len(sizes) <= MAX_CODE_READERS and all(size == _CODE_BOX for size in sizes)


def code_box(note: Note, box_key: bytes) -> bytes | None:
    """The box of the code word for one Ombud, if the note has one and fixes it."""
    if note.text_salt != _salt_of(note.code_boxes):
        return None
    mine = (each for each in note.code_boxes if each.startswith(_reader(box_key)))
    return next((each[_READER:] for each in mine), None)


def code_word(note: Note, key: BoxKey) -> str | None:
    """Empty if the note has none. None if it has one that this Ombud cannot read."""
    if not has_code_word(note):
        return ""
    try:
        padded = key.open_small(code_box(note, key.public) or b"", _CODE_CONTEXT)
    except Corrupt:
        return None
    return boxes.unpad(padded).decode(errors="replace")


def boxed(note: Note, ombuds: Iterable[Member]) -> list[NoteBox]:
    """The note, encrypted to each of these Ombuds."""
    padded = boxes.pad(note.SerializeToString(), LONG_PLAIN if note.code_boxes else PLAIN)
    return [NoteBox(member=m.name, box=boxes.seal(m.box_key, padded, CONTEXT)) for m in ombuds]


def check_boxes(given: Sequence[NoteBox], most: int = MAX_MEMBERS) -> None:
    """Raise unless they are few and of the right size, or an Ombud's list could not be sent."""
    if len(given) > most:
        raise Invalid("the contact notes have the wrong form")
    if any(len(each.box) - boxes.BOX_OVERHEAD not in (PLAIN, LONG_PLAIN) for each in given):
        raise Invalid("a contact note has the wrong size")


def verify(signed: Signed, owner_key: bytes, network: Network) -> Verified[Notes]:
    """Check the owner's message that gives the notes again, or that asks to change the note."""
    given = statements.verify_about(signed, Notes, deed.seed_id(owner_key), [owner_key], network)
    body = given.body
    check_boxes(body.boxes, 2 * MAX_MEMBERS)
    sizes = len(body.commitment), len(body.owner_box)
    if sizes not in ((0, 0), (32, LONG_PLAIN + boxes.BOX_OVERHEAD)):
        raise Invalid("the change of note has the wrong form")
    return given


def order(change: HeldNote) -> tuple[int, bytes]:
    """Of two changes that the council has approved, the higher holds."""
    return change.issued_ms, change.digest


def in_force(holding: Holding) -> HeldNote | None:
    """The latest change that the council has approved, if any."""
    return max((each for each in holding.notes if each.approved), key=order, default=None)


def settle(holding: Holding, charter: Charter, wall: int, odometer: int) -> list[HeldNote]:
    """Approve each change that has Class H, for good. Returns those that lapsed or were overtaken.

    None is approved while a finding of coercion stands, nor one that an Ombud declines.
    """
    is_bound = any(not each.lifted for each in holding.findings)
    for each in holding.notes:
        if is_bound or votes.is_stopped(each, charter, wall):
            continue
        people = approvals.signers(
            charter.body.members, votes.on_change(each, charter, wall).approve
        )
        each.approved |= approvals.satisfies(people, approvals.Class.H)
    holds = in_force(holding)
    return [
        each
        for each in holding.notes
        if (holds and order(each) < order(holds))
        or (not each.approved and odometer >= circles.lapses_at(each, charter))
    ]
