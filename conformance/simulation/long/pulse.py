"""Years of heartbeats at the price of a few. Only those run that can bring news."""

from conformance.simulation.ledger import Ledger
from shardnode.node import Node

_MOST_ROUNDS = 8


class Pulse:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._storm = ledger, ledger.storm
        self._heard: dict[tuple[object, str], object] = {}
        """For each boot of a node and each peer: the peer's `_state` at their last heartbeat."""

    def _state(self, name: str) -> object:
        """It changes whenever a node has something new to say. None while the node is down."""
        storm = self._storm
        if name not in storm.nodes:
            return None
        feed = storm.disks[name].query("SELECT seq FROM sqlite_sequence WHERE name = 'facts'")
        return storm.power[name], feed, storm.nodes[name].core.network.edition

    def _round(self) -> bool:
        """Returns whether any node had a reason to call."""
        storm, called = self._storm, False
        states = {name: self._state(name) for name in storm.power}
        for name in storm.random.sample(list(storm.nodes), len(storm.nodes)):
            core = storm.nodes[name].core
            for peer in core.peers:
                pair, state, contact = (
                    (storm.power[name], peer),
                    states.get(peer),
                    core.contacts[peer],
                )
                if self._heard.get(pair, ()) != state or contact.answering != bool(state):
                    asked_at, called = core.now().odometer, True
                    storm.beat(name, peer)
                    if state is None or contact.caught_up_at == asked_at:
                        self._heard[pair] = state
                    states[name] = self._state(name)
        return called

    def settle(self, *, everyone: bool = False) -> bool:
        """Let the news spread, and return whether there was any. `everyone` calls all the same."""
        if everyone:
            self._heard.clear()
        rounds = 0
        while rounds < _MOST_ROUNDS and self._round():
            rounds += 1
        return rounds > 0

    def leap(self, millis: int) -> None:
        """Time passes, and every link that works goes on carrying heartbeats with nothing in them."""
        storm = self._storm
        for name, node in storm.nodes.items():
            for peer in storm.nodes.keys() & node.core.peers:
                self._keep_in_touch(name, node, peer, millis)
        storm.elapse(millis)
        storm.tick()

    def _keep_in_touch(self, name: str, node: Node, peer: str, millis: int) -> None:
        contact = node.core.contacts[peer]
        if contact.answering and contact.heard_at is not None:
            contact.heard_at += millis
            self._ledger.heard[name][peer].at += millis
            if contact.caught_up_at is not None:
                contact.caught_up_at += millis
