"""Who takes part in a long history.

An actor starts its stories with `Decade.start` or `now_and_then`, and adds to `Decade.checks` what
must hold at all times. Something that a participant does is one more of `Participant.episodes`.
"""

from conformance.simulation.long import growth
from conformance.simulation.long.claims import Claims
from conformance.simulation.long.decade import Decade
from conformance.simulation.long.government import Government
from conformance.simulation.long.heirs import Testator
from conformance.simulation.long.hosts import Hosted
from conformance.simulation.long.operators import Operators
from conformance.simulation.long.people import Participant
from conformance.simulation.long.survival import Survival


def play(decade: Decade) -> None:
    survival = Survival(decade)
    government, claims = Government(decade, survival), Claims(decade, survival)
    Operators(decade, survival, government)
    decade.now_and_then(4, survival.routine)
    decade.start(Participant(decade, survival, government, claims).life(), finish=True)
    decade.start(Testator(decade, survival, government, claims).life(), finish=True)
    if decade.number % 6 == 1:  # only so many, since its seeds cost as much as the others'
        decade.start(Hosted(decade, survival, government, claims).life())
    decade.run()
    growth.check(decade, survival)
