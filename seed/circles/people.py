"""The key of one of the kin, or of an heir."""

from governance.members.keys import MemberKey
from seedwire.v1.circle_pb2 import Person
from seedwire.v1.heirs_pb2 import PersonFile


def new_key(name: str, regime: str) -> tuple[MemberKey, PersonFile]:
    """The key, and the public file by which a participant names its owner."""
    made = MemberKey.generate(name.strip(), [])
    person = Person(
        name=made.member.name,
        regime=regime.strip().casefold(),
        signing_key=made.signing.public,
        box_key=made.box.public,
    )
    return made, PersonFile(person=person)
