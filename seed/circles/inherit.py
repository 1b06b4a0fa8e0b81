"""Succession: heirs find a participant's seeds, and together stand in for the owner key."""

import secrets
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from governance.client import network_file
from governance.members.keys import MemberKey
from governance.members.member import cast
from governance.rules.seeds import circles as rules
from governance.rules.seeds import votes
from seed.custody import request, wake
from seed.custody.request import Permit
from seed.holders import search
from seed.holders.survey import Survey
from seed.home import host as hosts
from seed.home.host import Host
from seed.keys import circle_boxes
from seed.keys.keyring import Keyring
from seed.results import Progress, WakeRequest, Woken
from seedwire import files, ids
from seedwire.clock import Clock
from seedwire.crypto import boxes, signing
from seedwire.crypto.boxes import BoxKey
from seedwire.crypto.secret import Secret
from seedwire.errors import Corrupt, Invalid, Unavailable
from seedwire.net.rpc import Transport
from seedwire.v1.circle_pb2 import CIRCLE_HEIRS, Plan
from seedwire.v1.files_pb2 import KeyringFile
from seedwire.v1.heirs_pb2 import (
    HeirCardFile,
    HeirInvitationFile,
    HeirsBox,
    HeirsLetter,
    HeirTicketFile,
)
from seedwire.v1.seed_pb2 import CONTENT_MEMORY
from seedwire.v1.wake_pb2 import VERDICT_APPROVE

_RECIPIENT_CONTEXT = boxes.context("heir-recipient")


@dataclass(frozen=True, repr=False)
class Bequest:
    """One seed that is left to the heirs of a card."""

    survey: Survey
    box: HeirsBox
    letter: HeirsLetter

    @cached_property
    def plan(self) -> Plan:
        return signing.parse(Plan, self.box.plan.value)

    @property
    def wait(self) -> int:
        """Until the owner will have been silent for long enough, at t holders."""
        views = self.survey.views.values()
        return self.survey.at_threshold(
            [max(self.plan.inactivity_ms - v.silent_ms, 0) for v in views]
        )


class Heir:
    def __init__(self, host: Host, card: HeirCardFile, key: MemberKey) -> None:
        self._host, self._card, self._key = host, card, key

    @classmethod
    @contextmanager
    def at_work(
        cls, card: HeirCardFile, key: MemberKey, clock: Clock, transport: Transport
    ) -> Iterator["Heir"]:
        """An heir keeps no state. The borrowed home can find seeds, and guards none of them."""
        keyring = KeyringFile(
            box_key=key.box.public,
            finder_key=card.finder_key,
            finder_keys=card.finder_keys,
            guard_root=secrets.token_bytes(32),
        )
        with tempfile.TemporaryDirectory() as home:
            hosts.found(Path(home), Keyring(keyring), network_file.unpack(card.network), b"")
            yield cls(Host(Path(home), clock, transport), card, key)

    def _bequest(self, survey: Survey) -> Bequest | None:
        """None unless the seed's heirs are those of this card, with this heir among them."""
        if survey.gone or survey.deed is None:
            return None
        survey.as_heir = True
        wrapped = survey.box_of(CIRCLE_HEIRS, survey.deed.body.heirs_box)
        with suppress(Corrupt, Invalid):
            box, letter = circle_boxes.open_heirs_box(self._card.heirs_key, survey.seed_id, wrapped)
            bequest = Bequest(survey, box, letter)
            keys = rules.keys_of(bequest.plan)
            sizes = {len(keys), len(letter.names), len(box.pieces), len(bequest.plan.piece_digests)}
            if self._key.signing.public in keys and len(sizes) == 1:
                return bequest
        return None

    def bequests(self, gap: int = search.WIDE_GAP) -> list[Bequest]:
        # Seeds that are not theirs count too, or a run of them would end the search.
        scan = search.Scan(self._host, gap, any_guard=True)
        if not scan.thorough:
            raise Unavailable("too few nodes answered. Try again")
        surveys = scan.surveys(self._host.catalogue.seeds())
        return [bequest for survey in surveys if (bequest := self._bequest(survey))]

    def find(self, typed: str) -> Bequest:
        prefix = ids.clean(typed, "seed")
        known = (
            [bytes.fromhex(prefix)]
            if len(prefix) == 64
            else [b.survey.seed_id for b in self.bequests()]
        )
        if seed_id := ids.match(prefix, known, "seed"):
            survey = Survey(self._host, seed_id, with_revocations=True)
            survey.require_threshold()
            if bequest := self._bequest(survey):
                return bequest
        raise Invalid("no such seed is left to you by this card: see `deepseed heir list`")

    def request(
        self, bequest: Bequest, *, new: bool = False, join: str | None = None
    ) -> WakeRequest:
        """Open the heirs' request, or join the one that is open. The lock starts at the threshold.

        Only an Ombud can tell that a request's contact note is spoilt. `new` and `join` let the
        other heirs go round the one who keeps making such requests.
        """
        host, survey, network = self._host, bequest.survey, self._host.network
        digest = None if new else survey.open_request
        if join is not None:
            theirs = (each for each, path in survey.requests.items() if path == CIRCLE_HEIRS)
            digest = ids.match(ids.clean(join, "request"), theirs, "request")
            if digest is None or new:
                raise Invalid("no such request can be joined: check its id, and leave out --new")
        if digest is None:
            body = request.new_request(host, survey, bequest.letter.note)
            body.circle = CIRCLE_HEIRS
            body.plan.CopyFrom(bequest.box.plan)
            digest = request.submit(host, survey, self._key.signing, body)
        wait = bequest.wait + max(survey.terms.body.time_lock_ms, network.parameters.time_lock_ms)
        vote = votes.new(
            self._key.signing.public,
            digest,
            VERDICT_APPROVE,
            wait,
            host.clock.wall(),
            network.parameters,
        )
        cast(host.nodes, self._key.signing.sign(vote, network.id))
        return request.described(host, digest, Survey(host, survey.seed_id).lock_left(digest))

    def invite(self, bequest: Bequest) -> HeirInvitationFile:
        seed = Secret.random()
        return HeirInvitationFile(
            seed_id=bequest.survey.seed_id,
            recipient_key=BoxKey(seed).public,
            recipient_box=boxes.seal(self._key.box.public, seed.reveal(), _RECIPIENT_CONTEXT),
        )

    def consent(self, bequest: Bequest, invitation: HeirInvitationFile) -> HeirTicketFile:
        """Give the inviting heir a token, and this heir's piece."""
        survey, recipient = bequest.survey, invitation.recipient_key
        context = circle_boxes.piece_context(survey.seed_id)
        place = rules.keys_of(bequest.plan).index(self._key.signing.public)
        piece = self._key.box.open(bequest.box.pieces[place], context)
        return HeirTicketFile(
            invitation=invitation,
            consent=request.consent(self._host, survey, self._key.signing, recipient),
            piece_box=boxes.seal(recipient, piece, context),
        )

    def open(
        self,
        bequest: Bequest,
        tickets: Sequence[HeirTicketFile],
        into: Path,
        progress: Progress | None = None,
    ) -> Woken:
        """A memory store comes back as a folder: the SQLCipher file, and its key in hex."""
        files.check_free(into)
        permit = self._permit(bequest, tickets)
        opened = wake.released(self._host, bequest.survey, lambda _: permit)
        if opened.content != CONTENT_MEMORY:
            opened.save(into, progress)
        else:
            with tempfile.TemporaryDirectory(dir=into.parent, prefix=".deepseed-") as scratch:
                folder = files.make_folder(Path(scratch) / "memory")
                opened.save(folder / "memory.db", progress)
                folder.rename(into)
            # Last, so that a kill leaves nothing readable under a hidden name.
            files.write(into / "key.txt", opened.store_key.reveal().hex().encode())
            files.sync_folder(into.parent)
        return Woken(into, sorted(opened.faulty))

    def _permit(self, bequest: Bequest, tickets: Sequence[HeirTicketFile]) -> Permit:
        invitation = tickets[0].invitation if tickets else self.invite(bequest)
        if invitation.seed_id != bequest.survey.seed_id or any(
            t.invitation != invitation for t in tickets
        ):
            raise Invalid("the tickets must all answer one invitation, for this seed")
        try:
            recipient = BoxKey(
                Secret(self._key.box.open(invitation.recipient_box, _RECIPIENT_CONTEXT))
            )
        except Corrupt:
            raise Invalid("only the heir who made the invitation can open the seed") from None
        # Ours goes last: a node lets a retry name the same recipient only under the same first token.
        tickets = [*tickets, self.consent(bequest, invitation)]
        pieces = _checked_pieces(bequest, tickets, recipient)
        first, *others = (ticket.consent for ticket in tickets)
        return Permit(first, recipient, _combine(pieces, bequest.plan), bequest.box.content, others)


def _checked_pieces(
    bequest: Bequest, tickets: Sequence[HeirTicketFile], recipient: BoxKey
) -> list[bytes]:
    """pyshamir gives a wrong key, silently, for a wrong piece. So each is checked first."""
    plan, keys = bequest.plan, rules.keys_of(bequest.plan)
    context = circle_boxes.piece_context(bequest.survey.seed_id)
    pieces = {}
    for ticket in tickets:
        signer = next((each.key for each in ticket.consent.signatures), b"")
        if signer not in keys:
            raise Invalid("a ticket does not come from one of this seed's heirs")
        place, piece = keys.index(signer), b""
        with suppress(Corrupt):
            piece = recipient.open(ticket.piece_box, context)
        if signing.sha256(piece) != plan.piece_digests[place]:
            raise Corrupt(
                f"the piece from {bequest.letter.names[place]} is wrong: leave out that ticket, "
                "and ask them or another heir for a new one"
            )
        pieces[place] = piece
    if len(pieces) < plan.threshold:
        raise Invalid(
            f"{plan.threshold} heirs must agree, and {len(pieces)} have: send the others "
            "`deepseed heir invite`, and pass each answer with --ticket"
        )
    return list(pieces.values())


def _combine(pieces: list[bytes], plan: Plan) -> Secret:
    import pyshamir

    if plan.threshold == 1:
        return Secret(pieces[0])
    return Secret(bytes(pyshamir.combine([bytearray(piece) for piece in pieces])))
