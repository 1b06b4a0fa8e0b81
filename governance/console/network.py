"""The network as the console draws it. A node that does not answer this machine counts as out."""

from collections import defaultdict
from dataclasses import dataclass

from governance.console import wording
from governance.members import wording as member_wording
from governance.rules.assurance.health import SILENT, Health
from governance.rules.council.modes import Act, Mode
from governance.rules.network import placement, weaknesses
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
    tone: str
    """`good`, `warn` or `bad`."""
    advice: str
    """What is wrong, what one more failure does, and whom to tell."""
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
    survives = weaknesses.outages_survived(network.charter)
    alerts: defaultdict[str, set[str]] = defaultdict(set)
    for kind, names in health.alerts.items():
        if kind != SILENT:
            alerts[member_wording.alert(kind)].update(names)
    silent = [node for node in body.nodes if node.name not in health.nodes]
    is_spread, to_spare = placement.reaches(entropy, floor), survives - len(silent)
    mode, meaning = _mode(health)
    is_stopped = mode not in (wording.MODES[each][0] for each in (Mode.NORMAL, Mode.DECELERATION))
    if live and not is_stopped and (not is_spread or len(live) < body.threshold):
        mode, meaning, is_stopped = "Stopped", "No memory can wake.", True
    elif not is_stopped and to_spare < 0:
        mode, meaning, is_stopped = "At risk", "Some memories may be unable to wake.", True
    elif silent and mode == wording.MODES[Mode.NORMAL][0]:
        mode, meaning = "At risk", "Memories can still wake."
    own = sorted({*weaknesses.of(network.charter), *{"council_thinning"} & health.alerts.keys()})
    has_others = bool(health.alerts.keys() - {SILENT, *own})
    advice = [_advice(silent, len(body.nodes), to_spare, body.threshold, has_others)]
    advice += [f"{member_wording.alert(kind).capitalize()}." for kind in own]
    advice += ["The council must put that right."] if own else []
    is_well = mode == wording.MODES[Mode.NORMAL][0] and not (alerts or own)
    return Picture(
        regimes=dict(sorted(regimes.items())),
        answering=set(health.nodes),
        entropy=entropy,
        floor=floor,
        is_spread=is_spread,
        survives=survives,
        to_spare=to_spare,
        mode=mode,
        meaning=meaning,
        tone="bad" if is_stopped else "good" if is_well else "warn",
        advice=" ".join(advice).strip(),
        alerts={text: sorted(names) for text, names in alerts.items()},
    )


def _advice(silent: list[Node], nodes: int, to_spare: int, threshold: int, has_alerts: bool) -> str:
    if len(silent) == nodes:
        return "Make sure that this computer is online. If it is, tell the operators."
    if not silent:
        return (
            "The nodes have alerts: read them, and pass on what is for the operators." * has_alerts
        )
    wrong = f"{len(silent)} of {nodes} nodes {'does' if len(silent) == 1 else 'do'} not answer."
    if to_spare > 0:
        outlook = f"Wakes go on if {to_spare} more {'fails' if to_spare == 1 else 'fail'}."
    elif to_spare == 0:
        outlook = "One more failure can stop wakes."
    else:
        outlook = f"A memory is lost for good if fewer than {threshold} of its nodes ever return."
    operators = member_wording.listed(f"{node.operator} ({node.name})" for node in silent)
    return f"{wrong} {outlook} Tell {operators}."


def _mode(health: Health) -> tuple[str, str]:
    said = [node.mode for node in health.nodes.values()]
    if not said:
        return "Unknown", "No node has told this computer how the network is."
    mode = max(reversed(Mode), key=said.count)  # a tie goes to the more limited one
    # A pause or a freeze leaves the mode normal, which is not what a member needs to hear.
    if mode is not Mode.SAFE_LIMITED and 2 * len(health.allowing(Act.RELEASE)) <= len(said):
        return "Paused", "No memory can wake, and the charter cannot change."
    return wording.MODES[mode]
