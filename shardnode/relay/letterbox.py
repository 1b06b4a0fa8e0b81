"""Holding letters for a random time, and handing them to the collector in shuffled rounds.

A letter is kept under its ticket: its epoch, the round in which it is due, and its hash. So the
order of a round follows nothing but the hash, and no row has an address or a time of arrival.
Letters stay until the next epoch opens. Whenever either side restarts, the collector gets them all
again, so one that was put back to an older disk still counts every trail and withdrawal.
"""

import re
import secrets
from collections import Counter
from contextlib import suppress

from governance.rules.collective import letters, relays
from governance.rules.network import admissions
from seedwire.crypto import boxes, signing
from seedwire.durations import DAY
from seedwire.errors import Invalid, Refused, Unavailable
from seedwire.limits import MAX_LETTERS
from seedwire.v1 import relay_pb2 as pb
from shardnode.relay.witness import Witness
from shardnode.state.core import Core

LETTERS = "relay:letter:"
_REPLIES = "relay:reply:"
_REPLIES_KEPT = 90 * DAY
_TICKET = re.compile(r"([0-9a-f]{16}):([0-9a-f]{16}):([0-9a-f]{32})")
_END = "~"  # sorts after every ticket
_PAGE = 24  # letters that are deleted at once. On a full disk that must fit a step of the reserve
_PAGES = 10  # in one sweep
_REPLY_SIZE = letters.RECEIPT + boxes.WRAP_OVERHEAD


def check_token(core: Core, token: bytes) -> None:
    """A revoked one will do, since its holder may have a trail to withdraw."""
    if not core.network.has_issued(token):
        raise Refused("a relay needs an admission token of the network", ["admission"])


def _shelf(opening: bytes) -> str:
    return opening[:8].hex()


def _due(ticket: str) -> int:
    if not (parts := _TICKET.fullmatch(ticket)):
        raise Invalid("that is not a relay's ticket")
    return int(parts[2], 16)


def _reply(ticket: str) -> str:
    """The time comes first, so that old replies are found by their names."""
    return f"{_REPLIES}{_due(ticket):016x}:{ticket}"


class Letterbox:
    def __init__(self, core: Core, witness: Witness) -> None:
        self._core, self._witness = core, witness
        self.chance = secrets.SystemRandom()
        self._run = secrets.token_hex(8)
        """In each cursor. A restart can turn the odometer back, which voids the cursors so far."""
        self._posted: Counter[tuple[bytes, bytes]] = Counter()
        self._saved_ms: dict[bytes, int] = {}

    def post(self, request: pb.PostRequest) -> pb.PostResponse:
        core = self._core
        check_token(core, request.admission)
        letters.check_size(request.letter)
        parameters, left = core.parameters, request.consent_expires_ms - core.now().wall
        if not 0 < left <= parameters.token_ttl_ms + parameters.clock_tolerance_ms:
            raise Refused("the consent has expired or is dated in the future", ["consent"])
        core.check_quota(size=letters.SIZE)
        with core.db.writing():
            opening = self._witness.open_epoch(request.opening).opening.body
            slot = relays.slot_ms(opening.programme.epoch_ms)
            self._count(request)
            due = (core.now().odometer // slot + relays.hold(self.chance)) * slot
            if request.after and self._holds(request.after):
                due = max(due, _due(request.after) + slot)
            name = signing.sha256(request.letter)[:16].hex()
            ticket = f"{_shelf(request.opening)}:{due:016x}:{name}"
            core.db.set(LETTERS + ticket, request.letter)
        return pb.PostResponse(ticket=ticket)

    def _count(self, request: pb.PostRequest) -> None:
        if any(opening != request.opening for opening, _ in self._posted):
            self._posted.clear()
        sender = request.opening, signing.sha256(request.admission)
        is_revoked = not admissions.find(self._core.network.charter.body, request.admission)
        if self._posted[sender] >= (MAX_LETTERS // 100 if is_revoked else MAX_LETTERS):
            raise Unavailable("the admission token has posted too many letters in this epoch")
        self._posted[sender] += 1

    def _holds(self, ticket: str) -> bool:
        return bool(_TICKET.fullmatch(ticket) and self._core.db.setting(LETTERS + ticket))

    def redeem(self, request: pb.RedeemRequest) -> pb.RedeemResponse:
        reply = self._core.db.setting(_reply(request.ticket))
        return pb.RedeemResponse(reply=reply, waiting=not reply and self._holds(request.ticket))

    def collect(self, peer: str, request: pb.CollectRequest) -> pb.CollectResponse:
        core, db = self._core, self._core.db
        self._witness.check_collector(peer)
        with db.locked():
            held = self._witness.held()
            if held is None or held.opening.digest != request.opening:
                raise Refused("this relay has not witnessed that epoch", ["epoch"])
            if request.closing:
                self._witness.end()
            self._keep_replies(request)
            now, shelf = core.now().odometer, _shelf(request.opening)
            run, _, last = request.cursor.partition(" ")
            after = last if run == self._run and _TICKET.fullmatch(last) else ""
            before = f"{now + 1:016x}" if held.is_open and not request.closing else _END
            names = db.column(
                "SELECT name FROM settings WHERE name > ? AND name < ? ORDER BY name LIMIT ?",
                *(LETTERS + max(after, shelf), f"{LETTERS}{shelf}:{before}", letters.ROUND),
            )
            saved_ms = max(self._saved_ms.get(request.opening, 0), request.saved_ms)
            self._saved_ms = {request.opening: saved_ms}
            response = pb.CollectResponse(saved_ms=saved_ms)
            for name in names:
                after = name.removeprefix(LETTERS)
                response.letters.add(
                    ticket=after, letter=db.setting(name), age_ms=now - _due(after)
                )
        response.cursor = f"{self._run} {after}"
        return response

    def _keep_replies(self, request: pb.CollectRequest) -> None:
        """Not on a full disk, whose reserve is for statements. The host then asks another relay."""
        if request.replies:
            with suppress(Unavailable), self._core.db.writing():
                self._core.check_disk(len(request.replies) * _REPLY_SIZE)
                for ticket, reply in request.replies.items():
                    if self._holds(ticket) and len(reply) == _REPLY_SIZE:
                        self._core.db.set(_reply(ticket), reply)

    def sweep(self) -> None:
        """Delete the letters of past epochs, which no key opens any more, and old replies."""
        for _ in range(_PAGES):
            if not self._sweep_a_page():
                return

    def _sweep_a_page(self) -> bool:
        db, oldest = self._core.db, max(self._core.now().odometer - _REPLIES_KEPT, 0)
        with db.locked():
            held = self._witness.held()
            is_wanted = held and self._witness.serves(held.opening.body.node)
            shelf = LETTERS + (_shelf(held.opening.digest) if held and is_wanted else _END)
            return any(
                db.delete_some("settings", "name", "name > ? AND name < ?", *span, most=_PAGE)
                for span in (
                    (LETTERS, shelf),
                    (shelf + _END, LETTERS + _END),
                    (_REPLIES, f"{_REPLIES}{oldest:016x}"),
                )
            )
