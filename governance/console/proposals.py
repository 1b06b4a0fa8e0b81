"""The usual amendments, from a form to a draft that the member reads and then proposes."""

import secrets
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from governance.client.agenda import Agenda
from governance.console.matters import Act, Matter
from governance.console.motions import moving
from governance.members import drafting, motions, outlook, seats
from governance.members.member import MemberSession
from governance.rules.network.charter import Charter
from seedwire import documents
from seedwire.errors import Invalid
from seedwire.limits import KIB
from seedwire.v1.charter_pb2 import Member
from seedwire.v1.council_pb2 import Amendment, Motion
from seedwire.v1.files_pb2 import MemberFile, NodeFile
from seedwire.web.text import span

MAX_FILE = 64 * KIB  # a node's public file, the larger kind, has about 4
_MAX_DRAFTS = 8

_File = TypeVar("_File", MemberFile, NodeFile)


@dataclass(frozen=True)
class Task:
    """One form. It has a list of names from the charter, and takes a public file."""

    title: str
    purpose: str
    names: str
    file: str
    notice: str
    rollback_plan: str


TASKS = {
    "key": Task(
        "Swap a member's key",
        "For a key that is lost or stolen. The member keeps their name and roles.",
        "Whose key?",
        "The public file of their new key",
        "A council member has a new key.",
        "Swap the key again.",
    ),
    "member": Task(
        "Add, remove or replace a member",
        "Choose who leaves, or the file of who joins, or both.",
        "Who leaves?",
        "The public file of who joins",
        "The council's members change.",
        "Propose the earlier members again.",
    ),
    "node": Task(
        "Add, remove or replace a node",
        "Choose the node that leaves, or the file of the one that joins, or both. "
        "A node that is removed can never return under its name.",
        "Which node leaves?",
        "The public file of the node that joins",
        "The nodes that hold your memory change.",
        "Remove the node that was added, or add a new one in place of the one that was removed.",
    ),
}


def edits(task: str, charter: Charter, name: str, file: bytes | None) -> drafting.Edits:
    """From a task's form, on which `name` was chosen and `file` was sent."""
    leaving = [name] if name else []
    if task == "key":
        old = next((each for each in charter.body.members if each.name == name), None)
        if old is None or file is None:
            raise Invalid("choose both the member and the public file of their new key")
        new = _read(file, MemberFile).member
        if new.signing_key in charter.members:
            raise Invalid("that key is on the council already: choose the file of the new key")
        swapped = Member(name=name, roles=old.roles, regime=new.regime or old.regime)
        swapped.signing_key, swapped.box_key = new.signing_key, new.box_key
        return drafting.Edits(add_members=[swapped], remove_members=leaving)
    if file is None and not name:
        raise Invalid("choose a name, or a file, or both")
    if task == "member":
        members = [] if file is None else [_read(file, MemberFile).member]
        return drafting.Edits(add_members=members, remove_members=leaving)
    nodes = [] if file is None else [_read(file, NodeFile)]
    return drafting.Edits(add_nodes=nodes, remove_nodes=leaving)


def _read(file: bytes, kind: type[_File]) -> _File:
    if len(file) > MAX_FILE:
        raise Invalid("that file is too large to be a public file")
    text = file.decode("utf-8-sig", errors="replace")
    with suppress(Invalid):  # the one file from `prepare` serves for either
        if kind is MemberFile and (both := documents.loads(text, NodeFile, "it")).HasField(
            "member"
        ):
            return kind(member=both.member)
    try:
        return documents.loads(text, kind, "it")
    except Invalid:
        whose, command = ("node", "node init") if kind is NodeFile else ("member", "council keygen")
        raise Invalid(
            f"that file is not a {whose}'s public file: ask for the one from `deepseed {command}`"
        ) from None


class Drafts:
    """They live only in this process, and no node hears of one until it is proposed."""

    def __init__(self, member: MemberSession) -> None:
        self._member = member
        self._amendments: dict[str, Amendment] = {}

    def add(self, edits: drafting.Edits, rollback_plan: str, notice: str) -> str:
        network = self._member.nodes.network
        amendment = drafting.draft(network, edits, rollback_plan=rollback_plan, notice=notice)
        motions.examine(self._member, amendment)
        name = secrets.token_hex(8)
        self._amendments = dict([*self._amendments.items(), (name, amendment)][-_MAX_DRAFTS:])
        return name

    def read(self, agenda: Agenda) -> list[Matter]:
        matters = []
        for name, amendment in self._amendments.items():
            with suppress(Invalid):  # the charter has changed since
                matters.append(self._matter(name, amendment, agenda))
        return matters

    def _matter(self, name: str, amendment: Amendment, agenda: Agenda) -> Matter:
        member = self._member
        network, proposal = member.nodes.network, motions.examine(member, amendment)
        lacks = seats.missing(network.charter, [member.name], proposal.needs)
        warnings = [
            f"{each.moved_by} has proposed exactly this already. Approve that one instead."
            for each in agenda.motions
            if each.motion.body.amendment.charter == amendment.charter
        ] or [
            f"If it is carried: {each}"
            for each in outlook.if_carried(Motion(amendment=amendment), agenda)
        ]
        act = Act(
            "propose",
            "Propose it",
            "Propose this change?",
            f"Proposing counts as your approval. It then needs {lacks}, and takes effect "
            f"{span(network.parameters.change_delay_ms)} after that.",
            "Your amendment is before the council",
            moving(member, amendment=amendment),
            tuple(warnings),
            prompt="Why? This is kept for good.",
            afterwards=(f"It still needs {lacks}.",),
        )
        details: dict[str, object] = {"proposal": proposal}
        return Matter("drafts", name, "draft", "A change to the charter", "", (), [act], details)
