"""What the nodes say of themselves at one moment. It is their word, and nothing in it is signed."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from governance.rules.council import modes, sentinel
from governance.rules.council.modes import Act, Mode
from governance.rules.network.directory import Network
from seedwire.limits import MAX_ALERTS, MAX_NAME
from seedwire.v1.node_pb2 import ReportResponse

SILENT = "silent"
"""Stands for a node that does not answer, or has not yet heard its peers, beside the nodes' alerts."""


@dataclass(frozen=True)
class NodeHealth:
    mode: Mode
    live_entropy: float
    alerts: frozenset[str]

    @classmethod
    def of(cls, report: ReportResponse) -> "NodeHealth":
        # A mode or a figure that makes no sense must not pass for a response, or for a good spread.
        mode = Mode(report.mode) if report.mode in list(Mode) else Mode.NORMAL
        entropy = report.live_entropy if math.isfinite(report.live_entropy) else 0
        kinds = (each.kind.partition(":")[0][:MAX_NAME] for each in report.alerts[:MAX_ALERTS])
        return cls(mode, entropy, frozenset(kinds))

    def allows(self, act: Act) -> bool:
        triggers = (trigger for trigger in sentinel.TABLE if trigger in self.alerts)
        # Not `sentinel.allows`: an `entropy_floor` alert may concern one seed, and change no mode.
        forbidden = any(act in sentinel.TABLE[trigger].forbids for trigger in triggers)
        return modes.allows(self.mode, act) and not forbidden


@dataclass(frozen=True, repr=False)
class Health:
    network: Network
    nodes: Mapping[str, NodeHealth]
    """Those that answered, and are ready."""

    @classmethod
    def of(cls, network: Network, reports: Mapping[str, ReportResponse]) -> "Health":
        ready = (name for name in network.charter.nodes if name in reports and reports[name].ready)
        return cls(network, {name: NodeHealth.of(reports[name]) for name in ready})

    @property
    def alerts(self) -> dict[str, list[str]]:
        """Each kind, with the nodes that have it."""
        found: dict[str, list[str]] = {}
        for name in self.network.charter.nodes:
            for kind in self.nodes[name].alerts if name in self.nodes else [SILENT]:
                found.setdefault(kind, []).append(name)
        return dict(sorted(found.items()))

    @property
    def live_entropy(self) -> float:
        return min((node.live_entropy for node in self.nodes.values()), default=0)

    def raising(self, kinds: Iterable[str]) -> list[str]:
        return [name for name, node in self.nodes.items() if node.alerts.intersection(kinds)]

    def allowing(self, act: Act) -> list[str]:
        return [name for name, node in self.nodes.items() if node.allows(act)]
