"""Contributing a scent trail: a checked value, a logged consent, the budget, and an anchor."""

from collections.abc import Mapping, Sequence, Sized

from governance.rules.collective import trails
from governance.rules.network import programme
from seed.collective import book, budget, claiming, mail, membership
from seed.collective.line import Line, OpenEpoch
from seed.home.host import Host
from seed.results import Contribution
from seed.warning import warn
from seedwire.errors import DeepSeedError, Invalid
from seedwire.v1 import collective_pb2 as pb
from seedwire.v1.programme_pb2 import SHAPE_CATEGORY, Topic

Value = str | Sequence[float] | Mapping[str, float]
"""A category; or a vector or a topology, as a list or by the names of its cells."""


def _as_trail(value: Value, topic: Topic) -> pb.Trail:
    """No error quotes the value: it may be a memory that was passed by mistake."""
    cells = [cell.casefold() for cell in topic.cells]
    listed = ", ".join(topic.cells)
    if topic.shape == SHAPE_CATEGORY:
        if not isinstance(value, str) or value.strip().casefold() not in cells:
            raise Invalid(f"{topic.name} takes no free text, only one of: {listed}")
        return pb.Trail(category=cells.index(value.strip().casefold()))
    if isinstance(value, Mapping):
        by_cell = {str(name).casefold(): number for name, number in value.items()}
        if not by_cell.keys() <= set(cells):
            raise Invalid(f"the cells of {topic.name} are: {listed}")
        value = [by_cell.get(cell, 0) for cell in cells]
    if isinstance(value, str | bytes) or not isinstance(value, Sized) or len(value) != len(cells):
        raise Invalid(f"{topic.name} takes no free text, only {len(cells)} numbers: {listed}")
    try:
        return pb.Trail(vector=pb.Vector(values=value))
    except (TypeError, ValueError, OverflowError):
        raise Invalid(f"{topic.name} takes only numbers: {listed}") from None


def contribute(host: Host, topic: str, value: Value, consent: str) -> Contribution:
    line = Line(host)

    def checked(epoch: OpenEpoch) -> tuple[Topic, pb.Trail]:
        asked = programme.topic_named(epoch.opening.body.programme, topic)
        trails.steps(trail := _as_trail(value, asked), asked)
        return asked, trail

    def check(epoch: OpenEpoch) -> None:
        name = checked(epoch)[0].name
        membership.consent_left(host, consent, name)
        budget.check(line, kept.document, epoch, name)

    with book.opened(host) as kept:
        epoch = claiming.anchored_epoch(line, kept, check)
        asked, trail = checked(epoch)
        name = asked.name
        [anchor] = (each for each in kept.document.anchors if each.topic == name)
        # Again: a withdrawal has either ended the consent by now, or comes after this trail.
        left = membership.consent_left(host, consent, name)
        budget.charge(line, kept.document, epoch, name)
        was_withdrawing = anchor.state == book.WITHDRAWING
        try:
            mail.post(line, kept, epoch, anchor, trail, left)
        except DeepSeedError:
            if was_withdrawing:  # the earlier trail must not stay for want of this one
                anchor.state = book.WITHDRAWING
            raise
    clipped = trails.norm_of(trail.vector.values) > asked.norm
    if clipped:
        warn(f"it was scaled down to {name}'s norm of {asked.norm:g}")
    return Contribution(name, epoch.opening.body.epoch, clipped, budget.show(host))
