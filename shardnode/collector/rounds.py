"""The collector's calls to its relays in one epoch: to have it witnessed, and to fetch letters."""

from collections.abc import Iterable
from contextlib import suppress

from governance.rules.collective import letters, relays
from seedwire.durations import MINUTE
from seedwire.errors import Corrupt, Invalid, Refused
from seedwire.limits import MAX_LETTERS
from seedwire.net import rpc
from seedwire.net.fanout import Gatherer
from seedwire.v1 import relay_pb2 as pb
from seedwire.v1.signed_pb2 import Signed
from shardnode.collector.gathering import Gathering
from shardnode.state.core import Core

_PUT_BACK = "collector:put_back"


class Rounds:
    def __init__(self, core: Core, gathering: Gathering) -> None:
        self._core, self.gathering = core, gathering
        self._testimonies: dict[str, Signed] = {}
        self._told: dict[str, set[str]] = {}
        """The relays that have witnessed the opening, and whose testimonies each has been sent."""
        self._cursors: dict[str, str] = {}
        self.superseded_by = 0
        """The epoch of another opening of this node's own, which its disk has forgotten."""
        self.trouble = ""

    @property
    def is_witnessed(self) -> bool:
        names = relays.of(self._core.network)
        return len(self._testimonies.keys() & names) >= relays.majority(names)

    @property
    def is_put_back(self) -> bool:
        """Whether this disk is an older one of the epoch, and may lack what was signed for."""
        return bool(self._core.db.setting(_PUT_BACK) == self.gathering.opening.digest)

    def witness(self) -> None:
        """Twice: to gather the testimonies, and to leave them with each relay for the hosts."""
        core, opening = self._core, self.gathering.opening
        for _ in range(2):
            have = set(self._testimonies)
            shown = pb.Witnessed(signed=opening.signed, testimonies=self._testimonies.values())
            calls = {
                name: core.call(name, rpc.WITNESS_OPENING, self._request(name, shown))
                for name in relays.of(core.network)
                if self._told.get(name) != have
            }
            answers = Gatherer().gather(calls, lambda _: False)
            self.trouble = answers.why()
            for name, answer in answers.good.items():
                if answer.HasField("held"):
                    self._hear_of(answer.held)
                elif found := relays.witnesses(opening.digest, [answer.testimony], core.network):
                    self._told[name] = have
                    self._testimonies |= found
            if have == self._testimonies.keys():
                return

    def _request(self, relay: str, shown: pb.Witnessed) -> pb.WitnessOpeningRequest:
        secret = self.gathering.issuer_secret(relay).reveal()
        return pb.WitnessOpeningRequest(opening=shown, issuer_secret=secret)

    def _hear_of(self, signed: Signed) -> None:
        """Only this node's own signature counts, so no relay can end an epoch."""
        ours = self.gathering.opening
        with suppress(Corrupt, Invalid):
            other = self._core.network.from_node(signed, pb.EpochOpening)
            is_own = other.signer == ours.signer and other.digest != ours.digest
            if is_own and other.body.epoch >= ours.body.epoch:
                self.superseded_by = max(self.superseded_by, other.body.epoch)

    def collect(self, *, closing: bool) -> bool:
        """Fetch and answer the letters that are due. Returns whether no relay is left out."""
        core, digest = self._core, self.gathering.opening.digest
        names, ends = relays.of(core.network), core.now().odometer + MINUTE
        asked = [name for name in names if name in self._told]
        replies: dict[str, dict[str, bytes]] = {name: {} for name in asked}
        # After a restart, a relay that has not answered may have witnessed the epoch before it.
        is_whole = asked == names if self.gathering.is_resumed else self.is_witnessed
        taken = dict.fromkeys(asked, 0)
        while replies:
            calls = {}
            for name, owed in replies.items():
                request = pb.CollectRequest(
                    opening=digest,
                    cursor=self._cursors.get(name),
                    replies=owed,
                    closing=closing,
                    saved_ms=core.time.saved_at,
                )
                calls[name] = core.call(name, rpc.COLLECT, request)
            answers, sent, replies = Gatherer().gather(calls, lambda _: False), replies, {}
            for name, error in answers.failed.items():
                is_whole = False
                if sent[name]:  # so that it gets those replies after all
                    self._cursors.pop(name, None)
                if isinstance(error, Refused):  # it has lost the opening
                    del self._told[name]
            for name, answer in answers.good.items():
                # A relay's word proves nothing, so it counts only if this node has restarted.
                is_behind = self.gathering.is_resumed and answer.saved_ms > core.time.saved_at
                if is_behind and not self.is_put_back:
                    with core.db.writing(essential=True):
                        core.db.set(_PUT_BACK, digest)
                taken[name] += max(len(answer.letters), letters.ROUND)
                if not answer.letters:
                    continue
                if taken[name] > MAX_LETTERS or core.now().odometer > ends:
                    is_whole = False  # or one relay could hold up the others, and the close
                else:
                    replies[name], self._cursors[name] = self._answer(answer.letters), answer.cursor
        return is_whole

    def _answer(self, held: Iterable[pb.HeldLetter]) -> dict[str, bytes]:
        return {each.ticket: reply for each in held if (reply := self.gathering.answer(each))}
