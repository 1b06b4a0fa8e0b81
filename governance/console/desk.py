"""What a member's console last read from the nodes, and reading it again."""

from governance.client.agenda import Agenda
from governance.console import motions, network, powers, presence, proposals, wakes
from governance.console.matters import Matter
from governance.members import motions as member_motions
from governance.members.member import MemberSession
from governance.rules.assurance.health import Health
from seedwire.errors import DeepSeedError
from seedwire.net import rpc
from seedwire.v1.charter_pb2 import Role
from seedwire.v1.node_pb2 import ReportRequest


class Desk:
    """Each field is replaced whole, so requests share it with no lock, and a pause never waits."""

    def __init__(self, member: MemberSession) -> None:
        self.member = member
        self.drafts = proposals.Drafts(member)
        self.picture: network.Picture | None = None
        self.matters: list[Matter] = []
        """Those that wait for this member first, and within that the council's own business."""
        self.unread: dict[str, str] = {}
        """Why each source that could not be read failed."""
        self.read_at = 0
        self._answered: set[str] = set()
        self._agenda: Agenda | None = None
        self._pause_from: dict[Role, int] = {}

    def look_at_network(self) -> str:
        """Returns why no node answers, if none does."""
        nodes = self.member.nodes
        reports = nodes.ask(rpc.REPORT, ReportRequest())
        self.picture = network.draw(Health.of(nodes.network, reports.good))
        return "" if reports.good else reports.why()

    def look(self) -> None:
        matters: list[Matter] = []
        unread = {"network": why} if (why := self.look_at_network()) else {}
        for source in () if unread else ("business", "wakes"):
            try:
                matters += self.read(source)
            except DeepSeedError as error:
                unread[source] = str(error)
        self.matters, self.unread = sorted(matters, key=lambda each: not each.waits), unread
        self.read_at, self._answered = self.member.clock.wall(), set()

    def read(self, source: str) -> list[Matter]:
        match source:
            case "wakes":
                return wakes.read(self.member)
            case "business":
                return motions.read(self.member, self._read_agenda())
            case "drafts":
                return self.drafts.read(self._read_agenda())
            case "powers":
                return powers.read(self.member, self._pause_from)
            case "presence":
                return presence.read(self.member, self._agenda)
        return []

    def find(self, source: str, matter_id: str) -> Matter | None:
        return next((each for each in self.read(source) if each.id == matter_id), None)

    def next_after(self, done: Matter) -> Matter | None:
        """Note that a matter is answered, and find the next that waited when the list was read."""
        waiting = [each for each in self.matters if each.waits]
        at = next((n for n, each in enumerate(waiting) if each.id == done.id), -1)
        self._answered.add(done.id)
        ahead = waiting[at + 1 :] + waiting[: at + 1]
        return next((each for each in ahead if each.id not in self._answered), None)

    def _read_agenda(self) -> Agenda:
        agenda, now = member_motions.read(self.member), self.member.clock.wall()
        self._pause_from = {role: now + wait for role, wait in agenda.pause_waits.items() if wait}
        self._agenda = agenda
        return agenda
