"""Opening a seed: collect t shares, rebuild its key, and stream its bytes.

These are steps 5 to 9 of "Waking" in docs/protocol.md. Start at `opening`.
"""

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
from seed.holders import sending
from seed.holders.download import Download, Source, shortfall
from seed.holders.survey import Survey
from seed.home import unfinished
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
from seedwire.net.fanout import Answers
from seedwire.v1.files_pb2 import TicketFile
from seedwire.v1.node_pb2 import ReleaseRequest, ReleaseResponse
from seedwire.v1.seed_pb2 import (
    CONTENT_BYTES,
    CONTENT_FOLDER,
    CONTENT_MEMORY,
    CONTENT_TETHER,
    Content,
)
from seedwire.v1.signed_pb2 import Fact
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


class _Moved(Unavailable):
    """A holder has another generation of shares, so the wake must start again."""


def authority(host: Host, phrase: str | None, ticket: str | None) -> Authority:
    """What the caller wakes with: the phrase, a ticket from the participant's device, or neither."""
    if ticket is None:
        return None if phrase is None else host.root(phrase)
    if phrase is not None:
        raise Invalid("waking takes either the phrase or a ticket")
    return documents.loads(ticket, TicketFile, "the ticket")


class Opened:
    """A seed whose holders have released it. `faulty` names those that sent wrong data."""

    def __init__(self, host: Host, survey: Survey, permit: Permit) -> None:
        self._host, self._survey, self._permit = host, survey, permit
        self.record: unfinished.Record | None = None
        """Through which a Harm Spike or an erasure stops this wake."""
        self.content, self.renewal = permit.content, permit.renewal
        self.faulty = survey.faulty  # shared, so a liar stays named if another generation is tried
        self._shares: dict[str, Share] = {}
        self._sources: dict[str, Source] = {}
        self._manifest: Manifest | None = None
        self._failures: Answers[None] = Answers()
        self._seen: set[str] = set()
        self._owing: dict[str, Future[ReleaseResponse]] = {}
        manifest = self._collect()
        # 7. Combine t shares into S, derive K, and open the key box.
        seed_id, secret = survey.seed_id, combine.combine(list(self._shares.values()))
        key = payload.seed_key(secret, permit.owner_secret, seed_id)
        keys = boxes.unwrap(key, survey.terms.body.key_box, payload.key_box_context(seed_id))
        self.store_key = Secret(keys[32:])
        self._decryption = payload.Decryption(Secret(keys[:32]), seed_id, manifest)
        self._download = Download(host.nodes, manifest, self._sources, self.faulty, self._hear_more)
        self.size = self._decryption.size

    def _collect(self) -> Manifest:
        """Step 5: call `Release` on the holders, until t of them have given good shares."""
        survey, nodes = self._survey, self._host.nodes
        request = ReleaseRequest(
            seed_id=survey.seed_id,
            consent=self._permit.consent,
            co_consents=self._permit.co_consents,
            generation=survey.certificate_of(survey.generation),
        )
        slow = [name for name in survey.answers.left_behind if name in survey.roster.holders]
        calls = {name: nodes.call(name, rpc.RELEASE, request) for name in [*survey.views, *slow]}
        answers = nodes.gatherer.gather(
            calls, lambda so_far: self._absorb(so_far) or self._is_over(so_far), skip_late=True
        )
        self._owing = {name: calls[name] for name in answers.left_behind}
        if self._absorb(answers) and self._manifest:
            return self._manifest
        errors = self._failures.failed = answers.failed | self._failures.failed
        if any(isinstance(error, _Moved) for error in errors.values()):
            raise _Moved("the seed's shares keep moving. Try again")
        refusals = [set(error.gates) for error in errors.values() if isinstance(error, Refused)]
        threshold = survey.roster.threshold
        willing: list[set[str]] = [set() for _ in self._shares]
        if len(refusals) + len(willing) >= threshold and (
            shut := gates.failing(refusals + willing, threshold)
        ):
            raise requests.refusal(self._host, survey, shut)
        raise shortfall(self._failures, threshold, len(survey.roster.holders), "shares")

    def _hear_more(self) -> bool:
        """Wait for another holder, since the first to answer may have too few sound pieces."""
        if not (calls := self._owing):
            return False
        answers = self._host.nodes.gatherer.gather(calls, lambda so_far: bool(so_far.good))
        self._owing = {name: calls[name] for name in answers.left_behind}
        self._absorb(answers)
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
        return len(usable) >= self._survey.roster.threshold

    def _is_over(self, answers: Answers[ReleaseResponse]) -> bool:
        return self._survey.views.keys() <= answers.good.keys() | answers.failed.keys()

    def _check(self, name: str, response: ReleaseResponse) -> None:
        """Step 6: check one holder's generation, descriptor, first pieces and share."""
        survey, network = self._survey, self._host.network
        if response.order != survey.roster.order:
            raise _Moved("it holds another generation")  # which is no proof of a lie
        slot = generations.slot_of(survey.roster, name)
        token = signing.digest(Consent, network.id, self._permit.consent.body)
        opened = self._permit.recipient.open(response.envelope, wake.release_context(token, name))
        # Its fragment may be sound though its share is not, and the other way round.
        source = self._sources[name] = Source(slot, opened[64:], list(response.pieces))
        try:
            manifest = deed.verify_descriptor(response.descriptor, survey.terms.body, network)
            self._manifest = self._manifest or manifest
            manifest.check(manifest.layout.batch(0), slot, source.first_batch)
        except (Corrupt, Invalid):
            self.faulty.add(name)
        share = Share.from_bytes(slot, opened[:64])
        sharing.verify_share(share, tuple(survey.generation.commitments))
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
        return sending.from_guard(self._host, Revocation, self._survey.seed_id)

    def owe_close(self) -> None:
        """Queue the revocation that closes the request.

        Call it before the output appears, or a kill could leave the request open to a second wake.
        """
        self._check_wanted()
        seed_id = self._survey.seed_id
        if not sending.queue(self._host, [(seed_id, self.closing)]):
            with suppress(DeepSeedError):  # `opening` tries again, and reports a failure
                sending.close_request(self._host, seed_id, self.closing)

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


@contextmanager
def opening(
    host: Host, seed_id: bytes, authority: Authority, accepts: tuple[Content, ...]
) -> Iterator[Opened]:
    """Have the holders release a seed, and close its request when the block ends without an error.

    Until then the wake can be tried again. `accepts` lists the kinds of content that the caller can
    take.
    """
    sending.flush(host, seed_id)  # a killed wake may owe its close
    with unfinished.recorded(host, seed_id) as record:  # before any holder releases its share
        given = offers.collect(host, seed_id) if authority is None else authority
        opened = _open(host, seed_id, given, accepts)
        opened.record = record
        yield opened
    if opened.faulty:
        warn(f"wrong data came from {', '.join(sorted(opened.faulty))}")
    # 9. The output is safe: close the request.
    with offers.finishing(host, seed_id):
        try:
            sending.close_request(host, seed_id, opened.closing)
        except DeepSeedError as error:  # the caller has the bytes, and must not be told otherwise
            warn(f"the wake request could not be closed: {error}")


def released(host: Host, survey: Survey, permit: Callable[[Survey], Permit]) -> Opened:
    """Collect t shares of one generation. Liars may hold one back, so each usable one is tried."""
    errors = []
    for way in survey.ways_to_wake():
        try:
            return Opened(host, way, permit(way))
        except DeepSeedError as error:
            errors.append(error)
    raise next((each for each in errors if isinstance(each, _Moved)), errors[0])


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
