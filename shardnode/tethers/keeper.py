"""Taking, giving and destroying the parts of leases."""

from governance.rules.profile import tethers
from governance.rules.profile.fold import Profile
from governance.rules.profile.statements import Statement
from governance.rules.profile.tethers import Call
from seedwire.crypto import boxes, sharing
from seedwire.crypto.sharing import Share
from seedwire.errors import Refused, Unavailable
from seedwire.limits import MAX_LEASES
from seedwire.v1.profile_pb2 import ProfileRequest
from seedwire.v1.seed_pb2 import Roster
from seedwire.v1.tether_pb2 import Lease, TetherRequest, TetherResponse
from shardnode.custody.admission import Tokens
from shardnode.profiles import store
from shardnode.profiles.keeper import Profiles
from shardnode.state.core import Core
from shardnode.tethers.book import Book


class Tethers:
    """Answers `Tether`, and acts on each new order."""

    def __init__(self, core: Core, tokens: Tokens, profiles: Profiles) -> None:
        self._core, self._tokens, self._profiles = core, tokens, profiles
        profiles.on_order.append(self._obey)

    def tether(self, request: TetherRequest) -> TetherResponse:
        """A cut can only destroy, so it needs neither the right time nor a keyring in office."""
        core = self._core
        call = tethers.verify_call(request.call, core.network.id, core.name)
        response, now = TetherResponse(edition=core.network.edition), core.now().wall
        with core.db.locked():
            book = Book(core, call.office.profile)
            if call.body.HasField("cut"):
                self._cut(call, book)
            elif abs(call.body.at_ms - now) > core.parameters.clock_tolerance_ms:
                response.retry_at_ms = max(now, 1)
            elif call.body.HasField("place"):
                self._place(call, book, request.admission)
                response.is_held = True
            elif call.body.HasField("ask"):
                self._give(call, book, response)
            else:
                self._survey(call, book, response)
        return response

    def _obey(self, order: Statement) -> None:
        book = Book(self._core, order.profile)
        book.keep_only([p for p in book.parts if not tethers.ends(order, p.lease, p.epoch)])

    def _cut(self, call: Call, book: Book) -> None:
        if part := book.find(call.body.cut):
            _require_epoch(call, part.epoch)
            with self._core.db.writing(essential=True):
                book.keep_only([each for each in book.parts if each != part])

    def _place(self, call: Call, book: Book, token: bytes) -> None:
        core, office, lease = self._core, call.office, call.body.place.lease
        self._tokens.admit(token)
        tethers.check_lease(lease)
        context = tethers.part_context(office.profile, lease)
        opened = core.identity.open_envelope(call.body.place.envelope, context)
        share = Share.from_bytes(tethers.slot_of(lease, core.name), opened)
        sharing.verify_share(share, tuple(lease.commitments))
        # A token pays for each profile, and so for the parts that a profile may have.
        offer = ProfileRequest(profile=office.profile, statements=[office.signed], admission=token)
        if refusal := self._profiles.profile(offer).refusal:
            raise Refused(refusal, ["admission"])
        if tethers.is_ended(self._in_office(call), lease, office.epoch):
            raise Refused("an order has come that this home has not obeyed", ["order"])
        if book.find(tethers.lease_id(lease)):
            return
        if len(book.parts) >= MAX_LEASES:
            raise Refused("the profile has too many tethers: `deepseed panic` ends all", ["room"])
        with core.db.writing():
            book.add(lease, office.epoch, share)

    def _give(self, call: Call, book: Book, response: TetherResponse) -> None:
        core, ask = self._core, call.body.ask
        self._in_office(call)
        part = book.find(ask.lease)
        if part is None or (share := book.read(part)) is None:
            return
        _require_epoch(call, part.epoch)
        self._require_current(part.lease)
        response.is_held = True
        if ask.recipient:
            context = tethers.answer_context(call.digest)
            response.envelope = boxes.seal(ask.recipient, share.to_bytes(), context)
            with core.db.writing(essential=True):
                book.note_opening(part.lease.home, core.now().wall)

    def _survey(self, call: Call, book: Book, response: TetherResponse) -> None:
        self._in_office(call)
        response.parts = len(book.owners())
        response.openings.extend(book.openings)

    def _in_office(self, call: Call) -> Profile:
        profile = store.load(self._core, call.office.profile)
        if profile.is_retired(call.office.epoch):
            raise Refused("this keyring has been retired: attach the newest one", ["office"])
        return profile

    def _require_current(self, lease: Lease) -> None:
        roster = Roster(holders=lease.holders, threshold=len(lease.commitments))
        if not self._core.is_current(roster):
            raise Unavailable("the node has not heard from enough of its peers")


def _require_epoch(call: Call, epoch: int) -> None:
    if call.office.epoch < epoch:
        raise Refused("a newer keyring placed this part: attach the newest one", ["office"])
