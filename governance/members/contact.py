"""What an Ombud can read of a seed's contact notes. Nothing counts unless it opens a commitment."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from governance.rules.seeds import deed, notes
from seedwire.crypto import boxes, signing
from seedwire.crypto.boxes import BoxKey
from seedwire.errors import Corrupt, Invalid
from seedwire.v1.node_pb2 import PendingWake
from seedwire.v1.seed_pb2 import Note

_MAX_BOXES = 8  # in one node's entry: an honest node has fewer


@dataclass(frozen=True, repr=False)
class Reading:
    """One note, as one Ombud reads it. None stands for a part that they cannot open."""

    text: str | None = None
    code_word: str | None = None
    """Empty if the note has none."""


@dataclass(frozen=True, repr=False)
class Contact:
    first: Reading
    """As it was when the seed was sealed."""
    changed: Reading | None = None
    """What the council has since put in force."""
    proposed: Reading | None = None
    """What a change that waits for the council would put in force."""

    @property
    def present(self) -> Reading:
        return self.changed or self.first

    def is_enough(self, path: str) -> bool:
        """Whether the Ombud has all that they need to attest. If not, they cannot tell.

        Heirs have only the first note, and ask for someone who can no longer say a code word.
        """
        if self.first.text is None:
            return False
        return path == "heirs" or self.present.code_word is not None


def read(entries: Sequence[PendingWake], key: BoxKey, threshold: int) -> Contact:
    """From the nodes' entries for one request, which agree on the deed's commitment."""
    offered = (
        each.box
        for e in entries
        for each in (e.contact_note, *e.more_notes[:_MAX_BOXES])
        if each.box
    )
    opened: dict[bytes, Reading] = {}
    for box in set(offered):
        with suppress(Corrupt, Invalid):
            note = signing.parse(Note, boxes.unpad(key.open(box, notes.CONTEXT)))
            commitment = deed.commit_to_note(note)
            if opened.get(commitment, Reading()).code_word is None:  # a copy may lack its boxes
                text = note.text.decode(errors="replace")
                opened[commitment] = Reading(text, notes.code_word(note, key))

    def agreed(commitments: list[bytes]) -> Reading | None:
        counts = Counter(commitments)
        enough = [each for each, count in counts.items() if count >= threshold]
        if enough == [b""]:
            return None
        # While the nodes disagree, nobody can say which note is in force.
        return opened.get(enough[0], Reading()) if len(enough) == 1 else Reading()

    return Contact(
        opened.get(entries[0].contact_commitment, Reading()),
        agreed([each.changed_commitment for each in entries]),
        agreed([each.proposed_commitment for each in entries]),
    )
