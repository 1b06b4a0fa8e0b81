"""The bulletin: the hosts' view of the feed. It says only which profiles and seeds have news."""

import secrets

from governance.rules.profile.bulletin import SALT, tag
from seedwire.crypto import boxes
from seedwire.crypto.secret import Secret
from seedwire.durations import DAY
from seedwire.errors import Corrupt, Refused
from seedwire.limits import MAX_BULLETIN_TAGS
from seedwire.v1.peer_pb2 import Cursor
from seedwire.v1.profile_pb2 import BulletinRequest, BulletinResponse
from shardnode.peers.feed import Feed
from shardnode.state.bulletin import ROW
from shardnode.state.core import Core

_CONTEXT = boxes.context("bulletin-cursor")
_CURSOR = 48
_OLDEST = DAY  # for a cursor. A bound on the facts to look through would let a caller count them


class Bulletin:
    def __init__(self, core: Core, feed: Feed) -> None:
        self._core, self._feed = core, feed
        # A cursor is encrypted, since a position would show every fact that the node takes.
        self._key = boxes.derive(Secret(core.identity.document.signing_seed), "bulletin-cursor")

    def read(self, request: BulletinRequest) -> BulletinResponse:
        """A revoked token may still read: its hosts must hear of orders."""
        core, salt = self._core, secrets.token_bytes(SALT)
        if not core.network.has_issued(request.admission):
            raise Refused("reading the bulletin needs an admission token", ["admission"])
        with core.db.locked():
            place = core.now().odometer.to_bytes(8, "big") + self._feed.head().SerializeToString()
            subjects = self._since(request.cursor)
        return BulletinResponse(
            edition=core.network.edition,
            cursor=boxes.wrap(self._key, boxes.pad(place, _CURSOR), _CONTEXT),
            gap=subjects is None,
            salt=salt,
            tags=sorted(tag(salt, subject) for subject in subjects or ()),
        )

    def _since(self, cursor: bytes) -> list[bytes] | None:
        try:
            place = boxes.unpad(boxes.unwrap(self._key, cursor, _CONTEXT))
        except Corrupt:
            return None
        if self._core.now().odometer - int.from_bytes(place[:8], "big") > _OLDEST:
            return None
        position = self._feed.position(Cursor.FromString(place[8:]))
        query = "SELECT seed FROM facts WHERE position > ? AND kind = ? LIMIT ?"
        subjects = self._core.db.column(query, position, ROW, MAX_BULLETIN_TAGS + 1)
        return subjects if len(subjects) <= MAX_BULLETIN_TAGS else None
