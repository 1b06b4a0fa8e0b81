"""The network as the console draws it. A node that does not answer this machine counts as out."""

from collections import defaultdict
from dataclasses import dataclass

from governance.console import wording
from governance.members import founding
from governance.members import wording as member_wording
from governance.rules.assurance.health import SILENT, Health
from governance.rules.council.modes import Act, Mode
from governance.rules.network import placement
from seedwire.v1.charter_pb2 import Node


@dataclass(frozen=True)
class Picture:
    regimes: dict[str, list[Node]]
    answering: set[str]
    entropy: float
    floor: float
    is_spread: bool
    survives: int
    """Outages, with every node running."""
    to_spare: int
    """For a seed that every silent node holds. Negative if such a seed may be unable to wake."""
    mode: str
    meaning: str
    is_normal: bool
    alerts: dict[str, list[str]]
    """The nodes behind each. The words are the console's own, so no node can write to a member."""


def draw(health: Health) -> Picture:
    network = health.network
    body, floor = network.charter.body, network.parameters.entropy_floor
    regimes: defaultdict[str, list[Node]] = defaultdict(list)
    for node in body.nodes:
        regimes[node.regime].append(node)
    live = network.charter.listed(health.nodes)
    entropy = placement.best_entropy(live, body.holders)
    survives = founding.outages_survived(network)
    alerts: defaultdict[str, set[str]] = defaultdict(set)
    for kind, names in health.alerts.items():
        if kind != SILENT:
            alerts[member_wording.alert(kind)].update(names)
    mode = _mode(health)
    return Picture(
        regimes=dict(sorted(regimes.items())),
        answering=set(health.nodes),
        entropy=entropy,
        floor=floor,
        is_spread=placement.reaches(entropy, floor),
        survives=survives,
        to_spare=survives - (len(body.nodes) - len(live)),
        mode=mode[0],
        meaning=mode[1],
        is_normal=mode == wording.MODES[Mode.NORMAL],
        alerts={text: sorted(names) for text, names in alerts.items()},
    )


def _mode(health: Health) -> tuple[str, str]:
    said = [node.mode for node in health.nodes.values()]
    if not said:
        return "Unknown", "No node has told this computer how the network is."
    mode = max(reversed(Mode), key=said.count)  # a tie goes to the more limited one
    # A pause or a freeze leaves the mode normal, which is not what a member needs to hear.
    if mode is not Mode.SAFE_LIMITED and 2 * len(health.allowing(Act.RELEASE)) <= len(said):
        return "Paused", "No memory can wake, and the charter cannot change."
    return wording.MODES[mode]
