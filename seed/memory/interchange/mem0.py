"""mem0's exports, which may mix the memories of several people."""

from seed.memory.files import jsonstream
from seed.memory.files.inputs import Input
from seed.memory.files.intake import Intake, moment
from seed.memory.files.jsonstream import string
from seedwire.errors import Invalid

_NAMED = 10  # users that an error lists


def read(files: list[Input], intake: Intake, user: str | None) -> None:
    users: set[str] = set()
    matched = False
    for file in files:
        intake.file = intake.file and file.name
        for where, row in jsonstream.elements(file, ["results", "memories"], "memory", intake.skip):
            owner, text = str(row.get("user_id") or ""), string(row, "memory")
            if owner and len(users) <= _NAMED:
                users.add(owner)
            matched |= owner == user
            if user is None and len(users) > 1:
                continue  # only to learn who else is there
            if user not in (None, owner):
                intake.skip(where, "not that user's")
            elif not text:
                intake.skip(where, "no text under `memory`")
            else:
                key = ("mem0", owner, str(row.get("id") or text))
                at = moment(row.get("updated_at") or row.get("created_at"))
                intake.take(where, key, text, at=at, revisable=True)
    named = ", ".join(name[:80] for name in sorted(users)[:_NAMED]) or "none"
    if user is None and len(users) > 1:
        raise Invalid(f"the export holds several users ({named}): say whose it is, with --user")
    if user is not None and not matched:
        raise Invalid(f"the export holds nothing of that user: choose one of its own ({named})")
