"""Closing an epoch: the gate, the noise and the variance floor, for each topic."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from governance.rules.collective import legibility, residue
from governance.rules.collective.legibility import FULL_WEIGHT, Arrival
from seedwire.v1.charter_pb2 import Parameters
from seedwire.v1.collective_pb2 import Finding
from seedwire.v1.programme_pb2 import Topic
from shardnode.collector import noise, resistance
from shardnode.collector.ledger import Epoch, Ledger

# A hair under an even split, so that rounding cannot carry the sum past the budget.
_SHARE = 1 - 1e-9


@dataclass
class Closing:
    epsilon_max: float
    resists: bool
    """Whether the mechanism passed its reconstruction tests."""
    findings: list[Finding] = field(default_factory=list)
    weights: dict[str, int] = field(default_factory=dict)
    """For the next epoch."""


def close(
    ledger: Ledger, epoch: Epoch, parameters: Parameters, make: Callable[[float], noise.Mechanism]
) -> Closing:
    """One participant may contribute to every topic, so the topics share the epoch's ε."""
    topics = epoch.terms.programme.topics
    epsilon_max = min(parameters.dp_epsilon_max, epoch.terms.epsilon_max)
    budget = epsilon_max / len(topics) * _SHARE
    closing = Closing(epsilon_max, all(result.passed for result in resistance.run(budget, make)))
    mechanism = make(budget) if closing.resists else None
    for topic in topics:
        finding, capped = _examine(ledger, epoch, topic, parameters, mechanism)
        closing.findings.append(finding)
        closing.weights |= {f"{topic.name}/{cohort}": weight for cohort, weight in capped.items()}
    return closing


def _examine(
    ledger: Ledger,
    epoch: Epoch,
    topic: Topic,
    parameters: Parameters,
    mechanism: noise.Mechanism | None,
) -> tuple[Finding, dict[str, int]]:
    weights, arrivals = epoch.weights(topic.name), list[Arrival]()

    def weighted() -> Iterator[tuple[int, Sequence[int]]]:
        for trail in ledger.trails(epoch, topic.name):
            arrivals.append(Arrival(trail.cohort, trail.slot))
            yield weights.get(trail.cohort, FULL_WEIGHT), trail.steps

    exact = noise.totals(weighted(), len(topic.cells))
    cohorts = epoch.terms.programme.cohorts
    finding = Finding(
        topic=topic.name, factors=legibility.judge(arrivals, cohorts, weights, parameters)
    )
    if mechanism is None:
        finding.withheld = "self_test"
    elif not all(finding.factors.values()):
        finding.withheld = "legibility"
    else:
        _release(finding, topic, mechanism, exact, parameters)
    # A cap is lifted only when the cohorts would be in balance without it.
    is_balanced = legibility.judge(arrivals, cohorts, {}, parameters)["influence"]
    is_free = is_balanced and finding.withheld != "variance_floor"
    return finding, {} if is_free else legibility.capped_weights(arrivals)


def _release(
    finding: Finding,
    topic: Topic,
    mechanism: noise.Mechanism,
    exact: list[int],
    parameters: Parameters,
) -> None:
    count, *cells = mechanism.release(exact)
    finding.epsilon = mechanism.epsilon
    error, floor, k = mechanism.error, parameters.plurality_floor, parameters.k_anonymity_min
    plurality = residue.plurality(topic, count, cells, error)
    if plurality is not None and plurality < floor:
        finding.withheld, finding.plurality = "variance_floor", plurality
        return
    finding.figures.extend(residue.figures(topic, count, cells, error, k))
    if (
        evened := residue.plurality(topic, count, residue.evened(topic, cells, k), error)
    ) is not None:
        finding.plurality = max(evened, floor)
