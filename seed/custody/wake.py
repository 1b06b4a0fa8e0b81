"""Opening a seed: collect t shares, rebuild its key, and stream its bytes.

These are steps 5 to 9 of "Waking" in docs/protocol.md. Start at `opening`.
"""

import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from governance.rules.seeds import deed, gates, generations, wake
from seed.custody import offers
from seed.custody import request as requests
from seed.custody.request import Permit
from seed.files import archive, frozen
from seed.holders import expecting, sending
from seed.holders.download import Download, Source, shortfall
from seed.holders.survey import Survey
from seed.home import unfinished
from seed.home.expected import Holders
from seed.home.host import Host
from seed.keys import combine, payload
from seed.keys.keyring import Root
from seed.results import Progress
from seed.warning import warn
from seedwire import documents, files
from seedwire.coding.layout import Manifest
from seedwire.crypto import boxes, sharing, signing
from seedwire.crypto.secret import Secret
from seedwire.crypto.sharing import Share
from seedwire.errors import Corrupt, DeepSeedError, Invalid, Refused, Unavailable
from seedwire.net import rpc
from seedwire.net.fanout import SHORT_GRACE, Answers
from seedwire.v1.files_pb2 import TicketFile
from seedwire.v1.node_pb2 import ReleaseRequest, ReleaseResponse
from seedwire.v1.seed_pb2 import (
    CONTENT_BYTES,
    CONTENT_FOLDER,
    CONTENT_MEMORY,
    CONTENT_TETHER,
    Content,
)
from seedwire.v1.signed_pb2 import Fact, Signed
from seedwire.v1.statement_pb2 import Revocation
from seedwire.v1.wake_pb2 import Consent

Authority = Root | TicketFile | None
"""None stands for the ticket with which the participant has accepted this host's offer."""

_ADVICE = {
    CONTENT_BYTES: "this seed is not a memory store: open it with `deepseed wake open`",
    CONTENT_FOLDER: "this seed is a folder: give `deepseed wake open` a path for it, with -o",
    CONTENT_MEMORY: "this seed is a memory store: open it with `deepseed memory wake`",
    CONTENT_TETHER: (
        "this seed is a tether's: run `deepseed memory wake` in the home that needs it. If that "
        "home has gone dark and delivered its memory, wake the memory's own seed"
    ),
}
_TRIES = 3  # the shares may be refreshed between our question and our call
_EARLY_WITHIN = 30.0  # seconds; then a status call finds out which holders hang


class _Moved(Unavailable):
    """A holder has another generation of shares, so the wake must start again."""


def authority(host: Host, phrase: str | None, ticket: str | None) -> Authority:
    """What the caller wakes with: the phrase, a ticket from the participant's device, or neither."""
    if ticket is None:
        return None if phrase is None else host.root(phrase)
    if phrase is not None:
        raise Invalid("waking takes either the phrase or a ticket")
    return documents.loads(ticket, TicketFile, "the ticket")


class _Shut(Refused):
    """So many holders have named these gates that t cannot release."""


class Opened:
    """A seed whose holders have released it. `faulty` names those that sent wrong data."""

    def __init__(
        self,
        host: Host,
        terms: deed.SignedDeed,
        holders: Holders,
        permit: Permit,
        faulty: set[str],
        *,
        early: bool = False,
    ) -> None:
        """If `early`, no status call has just shown that the gates are open."""
        self._host, self._terms, self._holders, self._permit = host, terms, holders, permit
        self._roster = holders.generation.roster
        self.record: unfinished.Record | None = None
        """Through which a Harm Spike or an erasure stops this wake."""
        self.content, self.renewal = permit.content, permit.renewal
        self.faulty = faulty
        self._shares: dict[str, Share] = {}
        self._sources: dict[str, Source] = {}
        self._manifest: Manifest | None = None
        self._descriptor = Signed()
        self._failures: Answers[None] = Answers()
        self._seen: set[str] = set()
        self._is_close_queued = False
        self._owing: dict[str, Future[ReleaseResponse]] = {}
        began = time.monotonic()
        manifest = self._collect(early=early)
        took = time.monotonic() - began
        # 7. Combine t shares into S, derive K, and open the key box.
        seed_id, secret = terms.seed_id, combine.combine(list(self._shares.values()))
        key = payload.seed_key(secret, permit.owner_secret, seed_id)
        keys = boxes.unwrap(key, terms.body.key_box, payload.key_box_context(seed_id))
        self.store_key = Secret(keys[32:])
        self._decryption = payload.Decryption(Secret(keys[:32]), seed_id, manifest)
        if manifest.layout.chunks > self._roster.threshold:
            # Holders that are hardly further away may have the pieces that need no decoding.
            self.hear_late(within=min(took / 2, SHORT_GRACE))
        self._download = Download(
            host.nodes, manifest, self._sources, self.faulty, self._hear_more, took
        )
        self.size = self._decryption.size

    def _collect(self, *, early: bool) -> Manifest:
        """Step 5: call `Release` on the holders, until t of them have given good shares."""
        holders, nodes, threshold = self._holders, self._host.nodes, self._roster.threshold
        request = ReleaseRequest(
            seed_id=self._terms.seed_id,
            co_consents=self._permit.co_consents,
            generation=holders.certificate,
        )
        (request.early_consent if early else request.consent).CopyFrom(self._permit.consent)
        names = dict.fromkeys([*holders.known, *holders.others])
        calls = {name: nodes.call(name, rpc.RELEASE, request) for name in names}

        def is_decided(so_far: Answers[ReleaseResponse]) -> bool:
            is_hopeless = early and len(calls) - len(so_far.failed) < threshold
            return self._absorb(so_far) or self._is_over(so_far) or is_hopeless

        if early:
            answers = nodes.gatherer.first(calls, is_decided, _EARLY_WITHIN)
        else:
            answers = nodes.gatherer.gather(calls, is_decided, skip_late=True)
        self._keep_owing(calls, answers)
        if self._absorb(answers) and self._manifest:
            return self._manifest
        errors = self._failures.failed = answers.failed | self._failures.failed
        if any(isinstance(error, _Moved) for error in errors.values()):
            raise _Moved("the seed's shares keep moving. Try again")
        refusals = [set(error.gates) for error in errors.values() if isinstance(error, Refused)]
        willing: list[set[str]] = [set() for _ in self._shares]
        if len(refusals) + len(willing) >= threshold and (
            shut := gates.failing(refusals + willing, threshold)
        ):
            raise _Shut("the holders refuse", shut)
        raise shortfall(self._failures, threshold, len(self._roster.holders), "shares")

    def _keep_owing(
        self, calls: dict[str, Future[ReleaseResponse]], answers: Answers[ReleaseResponse]
    ) -> None:
        ended = {*answers.good, *answers.failed}.difference(answers.left_behind)
        self._owing = {name: call for name, call in calls.items() if name not in ended}

    def hear_late(self, within: float = 0) -> None:
        """Check the answers of the holders that were not needed, as far as they come in time."""
        answers = self._host.nodes.gatherer.first(self._owing, lambda _: False, within)
        self._keep_owing(self._owing, answers)
        self._absorb(answers)

    def _hear_more(self, is_needed: bool) -> bool:
        """If another holder `is_needed`, wait for one. False if none is left to wait for."""
        if not self._owing:
            return False
        if is_needed:
            self._host.nodes.gatherer.first(self._owing, lambda so_far: bool(so_far.good), math.inf)
        self.hear_late()
        return True

    def _absorb(self, answers: Answers[ReleaseResponse]) -> bool:
        """Check the answers that are new, and say whether there are now enough shares."""
        self.faulty.update(n for n, error in answers.failed.items() if isinstance(error, Corrupt))
        for name in [name for name in answers.good if name not in self._seen]:
            self._seen.add(name)
            try:
                self._check(name, answers.good[name])
            except DeepSeedError as error:
                self._failures.failed[name] = error
                if not isinstance(error, _Moved):
                    self.faulty.add(name)
        sound = [name for name in self._shares if name not in self.faulty]
        usable = self._shares if self._is_over(answers) else sound
        return len(usable) >= self._roster.threshold

    def _is_over(self, answers: Answers[ReleaseResponse]) -> bool:
        return {*answers.good, *answers.failed}.issuperset(self._holders.known)

    def _check(self, name: str, response: ReleaseResponse) -> None:
        """Step 6: check one holder's generation, descriptor, first pieces and share."""
        network = self._host.network
        if response.order != self._roster.order:
            raise _Moved("it holds another generation")  # which is no proof of a lie
        slot = generations.slot_of(self._roster, name)
        token = signing.digest(Consent, network.id, self._permit.consent.body)
        opened = self._permit.recipient.open(response.envelope, wake.release_context(token, name))
        # Its fragment may be sound though its share is not, and the other way round.
        source = self._sources[name] = Source(slot, opened[64:], list(response.pieces))
        try:
            manifest = self._manifest
            if manifest is None or response.descriptor != self._descriptor:
                manifest = deed.verify_descriptor(response.descriptor, self._terms.body, network)
            if self._manifest is None:
                self._manifest = manifest
                self._descriptor.CopyFrom(response.descriptor)
            manifest.check(manifest.layout.batch(0), slot, source.first_batch)
        except (Corrupt, Invalid):
            self.faulty.add(name)
        share = Share.from_bytes(slot, opened[:64])
        sharing.verify_share(share, tuple(self._holders.generation.commitments))
        self._shares[name] = share

    def blocks(self, progress: Progress | None = None) -> Iterator[bytes]:
        """Step 8: fetch, check and decrypt the content, block by block."""
        done = 0
        for block in self._decryption.blocks(self._download.chunks()):
            self._check_wanted()
            yield block
            done += len(block)
            if progress:
                progress("waking", done, self.size)

    def _check_wanted(self) -> None:
        if self.record:
            self.record.check_wanted()

    def save(
        self,
        path: Path,
        progress: Progress | None = None,
        *,
        staging: Callable[[Path], None] | None = None,
        before_publish: Callable[[], None] | None = None,
    ) -> None:
        """Write the content to a new file or folder, which appears only once it is whole.

        The callbacks are those of `files.creating`.
        """
        blocks = self.blocks(progress)
        if self.content == CONTENT_FOLDER:
            archive.unpack(blocks, path, staging=staging, before_publish=before_publish)
            return
        with files.creating(
            path, hide=staging is not None, staging=staging, before_publish=before_publish
        ) as file:
            files.stream(file, blocks)
        if self.content == CONTENT_MEMORY:
            frozen.separate_log(path)

    @cached_property
    def closing(self) -> Fact:
        """The revocation that closes the wake request."""
        return sending.from_guard(self._host, Revocation, self._terms.seed_id)

    def owe_close(self) -> None:
        """Queue the revocation that closes the request.

        Call it before the output appears, or a kill could leave the request open to a second wake.
        """
        self._check_wanted()
        seed_id = self._terms.seed_id
        self._is_close_queued = sending.queue(self._host, [(seed_id, self.closing)])
        if not self._is_close_queued:
            with suppress(DeepSeedError):  # `close` tries again, and reports a failure
                sending.close_request(self._host, seed_id, self.closing)

    def close(self, *, in_background: bool) -> None:
        """Step 9: close the request. It goes `in_background` only if it is safely queued."""
        host, seed_id, named = self._host, self._terms.seed_id, set(self.faulty)

        def send() -> None:
            try:
                sending.close_request(host, seed_id, self.closing)
            except DeepSeedError as error:  # the caller has the bytes, and is not told otherwise
                warn(f"the wake request could not be closed: {error}")
            self.hear_late()
            _tell_of(self.faulty - named)

        host.expected.pop(seed_id, None)
        _tell_of(named)
        if in_background and self._is_close_queued:
            host.errands.run(send)
        else:
            send()

    def read(self, progress: Progress | None = None) -> bytes:
        """The whole content."""
        content = b"".join(self.blocks(progress))
        self.owe_close()
        return content

    def publish(self, path: Path, progress: Progress | None = None) -> None:
        """Save to a path of the user's, unless a Harm Spike or an erasure comes first."""
        staging = self.record.note if self.record else None
        self.save(path, progress, staging=staging, before_publish=self.owe_close)

    def pour(self, into: BinaryIO, progress: Progress | None = None) -> None:
        """Write to a stream. The last block waits until the closing revocation is queued."""
        held = b""
        for block in filter(None, self.blocks(progress)):
            into.write(held)
            held = block
        self.owe_close()
        into.write(held)
        into.flush()


def _tell_of(faulty: set[str]) -> None:
    if faulty:
        warn(f"wrong data came from {', '.join(sorted(faulty))}")


@contextmanager
def opening(
    host: Host, seed_id: bytes, authority: Authority, accepts: tuple[Content, ...]
) -> Iterator[Opened]:
    """Have the holders release a seed, and close its request when the block ends without an error.

    Until then the wake can be tried again. `accepts` lists the kinds of content that the caller can
    take.
    """
    is_clear = sending.flush(host, seed_id)  # a killed wake may owe its close
    with unfinished.recorded(host, seed_id) as record:  # before any holder releases its share
        given = offers.collect(host, seed_id) if authority is None else authority
        faulty: set[str] = set()
        opened = _open_early(host, seed_id, given, accepts, faulty) if is_clear else None
        opened = opened or _open(host, seed_id, given, accepts)
        opened.faulty |= faulty
        opened.record = record
        yield opened
    # 9. The output is safe: close the request. A memory's wake has more to send after that.
    with offers.finishing(host, seed_id):
        opened.close(in_background=opened.content in (CONTENT_BYTES, CONTENT_FOLDER))


def released(host: Host, survey: Survey, permit: Callable[[Survey], Permit]) -> Opened:
    """Collect t shares of one generation. Liars may hold one back, so each usable one is tried."""
    errors: list[DeepSeedError] = []
    for way in survey.ways_to_wake():
        try:
            # `faulty` is shared, so a liar stays named if another generation is tried.
            given = permit(way)
            return Opened(host, way.terms, expecting.holders(way), given, way.faulty)
        except _Shut as error:
            errors.append(requests.refusal(host, way, error.gates))
        except DeepSeedError as error:
            errors.append(error)
    raise next((each for each in errors if isinstance(each, _Moved)), errors[0])


def _open_early(
    host: Host,
    seed_id: bytes,
    authority: Root | TicketFile,
    accepts: tuple[Content, ...],
    faulty: set[str],
) -> Opened | None:
    """Open it in one round trip. None if there are no grounds to try, or if that fails in any way."""
    if not isinstance(authority, Root) or not (expected := expecting.take(host, seed_id)):
        return None
    with suppress(DeepSeedError):
        if terms := host.known_deed(seed_id):
            owner = authority.open(terms)
            # Waking a memory ends its Rest, and for that the seed's latest terms are needed.
            if owner.box.content in accepts and owner.box.content != CONTENT_MEMORY:
                permit = requests.early_permit(host, seed_id, owner, expected.request)
                return Opened(host, terms, expected.holders, permit, faulty, early=True)
    return None


def _open(
    host: Host,
    seed_id: bytes,
    authority: Root | TicketFile,
    accepts: tuple[Content, ...],
    tries: int = _TRIES,
) -> Opened:
    hasty = tries == _TRIES
    survey = Survey(host, seed_id, hasty=hasty)
    try:
        return released(host, survey, lambda way: _permit(host, way, authority, accepts))
    except DeepSeedError as error:
        missed_some = hasty and survey.answers.left_behind
        if tries == 1 or not (missed_some or isinstance(error, _Moved)):
            raise
    return _open(host, seed_id, authority, accepts, tries - 1)


def _permit(
    host: Host, survey: Survey, authority: Root | TicketFile, accepts: tuple[Content, ...]
) -> Permit:
    if isinstance(authority, Root):
        permit = requests.permit_from_phrase(host, survey, authority)
    else:
        permit = requests.permit_from_ticket(host, survey, authority)
    if permit.content not in accepts:
        raise Invalid(_ADVICE.get(permit.content, "this seed's content is unknown: upgrade"))
    return permit
