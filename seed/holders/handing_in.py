"""Giving a seed's holders a fact that gets no receipt, such as a wake request."""

from governance.rules.seeds import generations
from seed.holders.survey import Survey
from seed.home.host import Host
from seedwire.errors import Unavailable
from seedwire.net import rpc
from seedwire.net.fanout import Answers
from seedwire.v1.node_pb2 import STANDING_KEPT, SubmitRequest, SubmitResponse
from seedwire.v1.signed_pb2 import Fact


def hand_in(host: Host, survey: Survey, fact: Fact, what: str) -> None:
    """Raise unless t holders of one generation take it. `what` names it in the error."""
    rosters = [each.roster for each in survey.usable]

    def is_taken(so_far: Answers[SubmitResponse]) -> bool:
        takers = {name for name, each in so_far.good.items() if each.standing == STANDING_KEPT}
        return any(len(takers.intersection(each.holders)) >= each.threshold for each in rosters)

    answers = host.nodes.ask(
        rpc.SUBMIT,
        SubmitRequest(seed_id=survey.seed_id, fact=fact),
        is_taken,
        sorted(generations.involved(rosters)),
    )
    if not is_taken(answers):
        raise Unavailable(f"too few holders took {what} ({answers.why()}). Try again")
