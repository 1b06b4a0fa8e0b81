"""What participants are told of Class H amendments: those that are coming, and those in force."""

from contextlib import suppress

from governance.client import agenda
from governance.rules.council.motions import standing
from governance.rules.network import approvals
from governance.rules.network.amendments import Proposal
from governance.rules.network.approvals import Class
from seed.home.host import Host
from seed.results import Notice
from seedwire import durations
from seedwire.errors import Unavailable


def current(host: Host) -> list[Notice]:
    coming = []
    with suppress(Unavailable):  # those in force are in this host's own copy of the charter
        for tabled in agenda.read(host.nodes).motions:
            approving, _ = standing(tabled.assents)
            people = approvals.signers(host.network.charter.body.members, approving)
            if tabled.proposal and approvals.satisfies(people, Class.H):
                coming.append(
                    (tabled.proposal, durations.instant(host.clock.wall() + tabled.left_ms))
                )
    every: list[tuple[Proposal, str | None]] = [(each, None) for each in host.network.amendments]
    return [
        Notice(
            version=proposal.charter.body.version,
            text=proposal.motion.body.amendment.notice,
            changes=[change.text for change in proposal.changes],
            proposed_at=durations.instant(proposal.motion.body.issued_ms),
            due_at=due_at,
        )
        for proposal, due_at in [*every, *coming]
        if proposal.needs is Class.H
    ]
