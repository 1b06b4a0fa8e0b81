"""Placing, fetching and cutting the parts of a lease, at nodes that may be down or lying."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from governance.rules.profile import tethers
from seed.home.host import Host
from seed.home.leases import Leases
from seed.keys import combine
from seedwire.crypto import boxes, sharing, signing
from seedwire.crypto.boxes import BoxKey
from seedwire.crypto.secret import Secret
from seedwire.crypto.sharing import Share
from seedwire.errors import Corrupt, Unavailable
from seedwire.net import rpc
from seedwire.net.channels import Outdated
from seedwire.net.fanout import SHORT_GRACE, Answers
from seedwire.v1.tether_pb2 import (
    AskPart,
    Lease,
    PlacePart,
    TetherCall,
    TetherRequest,
    TetherResponse,
)

_Replies = Answers[TetherResponse]


def _never() -> bool:
    return False


class _Round:
    """One call to each of some nodes. One that finds our clock wrong is called again at its time."""

    def __init__(self, host: Host, calls: Mapping[str, TetherCall]) -> None:
        self._host, self._calls = host, calls
        self.digests: dict[str, bytes] = {}

    def run(self, enough: Callable[[_Replies], bool], within: float | None = None) -> _Replies:
        now, first = self._host.time.read().calendar, _Replies()
        first = self._send(dict.fromkeys(self._calls, now), first, enough, within)
        again = {name: each.retry_at_ms for name, each in first.good.items() if each.retry_at_ms}
        result = self._send(again, first, enough, within) if again and not enough(first) else first
        for name in [name for name, each in result.good.items() if each.retry_at_ms]:
            del result.good[name]
            result.failed[name] = Unavailable("its clock differs from this host's")
        return result

    def _send(
        self,
        times: Mapping[str, int],
        before: _Replies,
        enough: Callable[[_Replies], bool],
        within: float | None,
    ) -> _Replies:
        host, keyring, pending = self._host, self._host.keyring, {}
        for name, at in times.items():
            call = TetherCall(office=keyring.office, node=name, at_ms=max(at, 0))
            call.MergeFrom(self._calls[name])
            signed = keyring.office_key.sign(call, host.network.id)
            self.digests[name] = signing.digest(TetherCall, host.network.id, signed.body)
            token = host.admission if call.HasField("place") else b""
            pending[name] = host.nodes.call(
                name, rpc.TETHER, TetherRequest(call=signed, admission=token)
            )

        def joined(so_far: _Replies) -> _Replies:
            good = {name: each for name, each in before.good.items() if name not in times}
            return Answers(good | so_far.good, before.failed | so_far.failed)

        return joined(
            host.nodes.gatherer.gather(
                pending, lambda so_far: enough(joined(so_far)), grace=SHORT_GRACE, within=within
            )
        )


def _holding(replies: _Replies) -> set[str]:
    return {name for name, each in replies.good.items() if each.is_held}


def place(host: Host, lease: Lease, shares: Sequence[Share], needed: int) -> int:
    """Returns how many holders took their part. Raises Unavailable unless `needed` did."""
    context, calls = tethers.part_context(host.keyring.profile, lease), {}
    for name, share in zip(lease.holders, shares, strict=True):
        envelope = boxes.seal(host.network.cards[name].inbox_key, share.to_bytes(), context)
        calls[name] = TetherCall(place=PlacePart(lease=lease, envelope=envelope))
    replies = _Round(host, calls).run(lambda so_far: len(_holding(so_far)) == len(calls))
    if (count := len(_holding(replies))) < needed:
        raise Unavailable(
            f"{count} nodes took a part of the tether, and {needed} must ({replies.why()}). "
            "Nothing has changed: try again"
        )
    return count


@dataclass(repr=False)
class Standing:
    """What a lease's holders said of it."""

    holding: set[str] = field(default_factory=set)
    lacking: set[str] = field(default_factory=set)
    """Those that have no sound part, or have left the network. One that is down is in neither."""
    why: str = ""
    secret: Secret | None = None


def ask(
    host: Host,
    lease: Lease,
    *,
    for_secret: bool,
    within: float | None = None,
    gives_up: Callable[[], bool] = _never,
) -> Standing:
    """Without `for_secret` the nodes give nothing, and record no opening."""
    recipient = BoxKey(Secret.random()) if for_secret else None
    public = recipient.public if recipient else b""
    question = AskPart(lease=tethers.lease_id(lease), recipient=public)
    names = [name for name in lease.holders if name in host.network.cards]
    calls, threshold = dict.fromkeys(names, TetherCall(ask=question)), len(lease.commitments)
    round_, shares = _Round(host, calls), dict[str, Share]()
    standing = Standing(lacking=set(lease.holders) - set(names))

    def absorb(replies: _Replies) -> bool:
        for name, reply in replies.good.items():
            if name in standing.holding | standing.lacking or reply.retry_at_ms:
                continue
            if reply.is_held and recipient:
                with suppress(Corrupt):
                    context = tethers.answer_context(round_.digests[name])
                    opened = recipient.open(reply.envelope, context)
                    share = Share.from_bytes(tethers.slot_of(lease, name), opened)
                    sharing.verify_share(share, tuple(lease.commitments))
                    shares[name] = share
            is_sound = name in shares if recipient else reply.is_held
            (standing.holding if is_sound else standing.lacking).add(name)
        return len(standing.holding) >= threshold or gives_up()

    replies = round_.run(absorb, within)
    absorb(replies)
    replies.failed.update(dict.fromkeys(standing.lacking, Unavailable("it has no part")))
    standing.why = replies.why()
    if len(shares) >= threshold:
        standing.secret = combine.combine(list(shares.values()))
    return standing


def cut_ended(host: Host, within: float | None = None) -> bool:
    """Have the nodes destroy the parts of ended leases. Returns whether too few parts are left."""
    leases, is_effective = Leases(host.home), True
    for lease_id, document in leases.ended().items():
        names, needed = list(host.network.cards), host.nodes.most  # if its holders are unknown
        if document:
            names = [name for name in document.lease.holders if name in names]
            needed = len(names) - len(document.lease.commitments) + 1
        calls = dict.fromkeys(names, TetherCall(cut=lease_id))
        replies = _Round(host, calls).run(_at_least(needed), within)
        is_effective &= len(replies.good) >= needed
        if all(isinstance(error, Outdated) for error in replies.failed.values()):
            leases.remove(lease_id)
        elif not replies.good:
            break  # each further call would wait as long
    return is_effective


def _at_least(count: int) -> Callable[[_Replies], bool]:
    return lambda so_far: sum(not each.retry_at_ms for each in so_far.good.values()) >= count


@dataclass(frozen=True)
class Overview:
    """What the nodes know of all of a person's tethers."""

    answered: int
    emptied: int
    """How many nodes have no part of any."""
    openings: dict[bytes, int]
    """By home. One honest node takes part in each, so liars can only make one look later."""
    why: str


def survey(host: Host, within: float | None = None) -> Overview:
    """A node whose release has no tethers counts as one with no part."""
    calls = dict.fromkeys(host.network.cards, TetherCall(survey=True))
    replies = _Round(host, calls).run(_at_least(host.nodes.most), within)
    outdated = sum(isinstance(error, Outdated) for error in replies.failed.values())
    emptied = sum(not each.parts for each in replies.good.values()) + outdated
    openings = _latest(replies.good.values(), host.time.read().calendar)
    return Overview(len(replies.good), emptied, openings, replies.why())


def _latest(replies: Iterable[TetherResponse], now: int) -> dict[bytes, int]:
    latest: dict[bytes, int] = {}
    for reply in replies:
        for each in reply.openings:
            latest[each.home] = max(latest.get(each.home, 0), min(each.at_ms, now))
    return latest
