"""Class H amendments, coming and in force, and the `network` events that tell of them."""

import hashlib
from contextlib import suppress
from dataclasses import replace

from governance.rules.network import approvals
from governance.rules.network.amendments import Proposal
from governance.rules.network.approvals import Class
from seed.home.host import Host
from seed.results import Notice
from seedwire import durations
from seedwire.errors import Unavailable
from seedwire.v1.council_pb2 import Assent

_WHAT_NEXT = "If you object, tell the council, or wake or erase your seeds"


def current(host: Host) -> list[Notice]:
    """Those in force, oldest first, and then those that wait for their delay."""
    with suppress(Unavailable):  # those in force are in this host's own copy of the charter
        coming = _coming(host)
        return _in_force(host) + coming
    return _in_force(host)


def note_in_force(host: Host) -> None:
    """An event for each that came after this home's enrolment. None pushes another out of sight."""
    for each in _in_force(host):
        if each.version > host.events.first_version:
            text = f"version {each.version} of the charter is in force: {_words(each)}"
            text += " Once you have read this, run `deepseed events --clear`"
            host.events.incident("network", f"charter {each.version:010}", text)
    for record in host.events.current():
        stage, _, rest = record.key.partition(" ")
        if stage == "coming" and int(rest.split()[0]) <= host.network.charter.body.version:
            host.events.end(record.kind, record.key)


def note_coming(host: Host) -> None:
    with suppress(Unavailable):
        texts = {
            _key(each): f"version {each.version} of the charter "
            f"{_when(host, each)}: {_words(each)} {_WHAT_NEXT} before then"
            for each in _coming(host)
        }
        earlier = [each.key for each in host.events.current() if each.key.startswith("coming ")]
        for key in {*earlier, *texts}:
            host.events.condition("network", key, texts.get(key))


def _key(coming: Notice) -> str:
    """Rivals have one version, and may have one date."""
    changes = hashlib.sha256(" ".join(coming.changes).encode()).hexdigest()[:8]
    return f"coming {coming.version} {coming.proposed_at} {changes}"


def _when(host: Host, notice: Notice) -> str:
    if not notice.is_frozen:
        return f"takes effect from {notice.due_at}"
    is_due = (notice.due_at or "") <= durations.instant(host.clock.wall())
    return (
        "is approved, but frozen by a rival amendment. If the council closes the rival, it takes "
        f"effect {'at once' if is_due else f'from {notice.due_at}'}"
    )


def _words(notice: Notice) -> str:
    """The changes come first, so that the council's own words cannot pass for them."""
    return f'{" ".join(notice.changes)} The council says: "{notice.text}"'


def _in_force(host: Host) -> list[Notice]:
    return [_notice(each, None) for each in host.network.amendments if each.needs is Class.H]


def _coming(host: Host) -> list[Notice]:
    # Only here, since the council's rules are slow to import.
    from governance.client import agenda
    from governance.rules.council.effects import State

    coming = []
    for tabled in agenda.read(host.nodes).motions:
        proposal, approved_at = tabled.proposal, _approved_at(host, tabled.assents)
        if proposal and proposal.needs is Class.H and approved_at is not None:
            due, is_frozen = host.clock.wall() + tabled.left_ms, tabled.state is State.FROZEN
            if is_frozen:  # the nodes give it no time, though its delay runs on
                due = max(due, approved_at + host.network.parameters.change_delay_ms)
            due_at = durations.instant(due // durations.MINUTE * durations.MINUTE)
            coming.append(replace(_notice(proposal, due_at), is_frozen=is_frozen))
    return coming


def _approved_at(host: Host, assents: list[Assent]) -> int | None:
    """When Class H first approved. None if it does not now."""
    from governance.rules.council.motions import standing  # slow to import, as above

    def approves(by: int) -> bool:
        approving, _ = standing([each for each in assents if each.issued_ms <= by])
        people = approvals.signers(host.network.charter.body.members, approving)
        return approvals.satisfies(people, Class.H)

    dates = sorted(each.issued_ms for each in assents)
    return next(filter(approves, dates)) if dates and approves(dates[-1]) else None


def _notice(proposal: Proposal, due_at: str | None) -> Notice:
    return Notice(
        version=proposal.charter.body.version,
        text=proposal.motion.body.amendment.notice,
        changes=[change.text for change in proposal.changes],
        proposed_at=durations.instant(proposal.motion.body.issued_ms),
        due_at=due_at,
    )
