"""Opening a seed: collect t shares, rebuild its key, and stream its bytes."""

import warnings
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from pathlib import Path

from governance.rules import deed, gates, generations, wake
from seed import combine, courier, folder, payload, requesting
from seed.download import Download, Source, shortfall
from seed.host import Host
from seed.keyring import Root
from seed.requesting import Permit
from seed.results import Progress
from seed.survey import Survey
from seedwire import boxes, files, rpc, sharing, signing
from seedwire.errors import Corrupt, DeepSeedError, Invalid, Refused, Unavailable
from seedwire.fanout import Answers
from seedwire.layout import Manifest
from seedwire.secret import Secret
from seedwire.sharing import Share
from seedwire.v1.files_pb2 import TicketFile
from seedwire.v1.node_pb2 import ReleaseRequest, ReleaseResponse
from seedwire.v1.seed_pb2 import CONTENT_BYTES, CONTENT_FOLDER, CONTENT_MEMORY, Content
from seedwire.v1.wake_pb2 import Consent

Authority = Root | TicketFile

_ADVICE = {
    CONTENT_BYTES: "this seed is not a memory store: open it with `deepseed wake open`",
    CONTENT_FOLDER: "this seed is a folder: give `deepseed wake open` a path for it, with -o",
    CONTENT_MEMORY: "this seed is a memory store: open it with `deepseed memory wake`",
}
_TRIES = 3  # the shares may be refreshed between our question and our call


class _Moved(Unavailable):
    pass


class Opened:
    """A seed whose holders have released it."""

    def __init__(self, host: Host, survey: Survey, permit: Permit) -> None:
        self._host, self._survey, self._permit = host, survey, permit
        self.content = permit.content
        self.faulty = set(survey.faulty)
        self._shares: dict[str, Share] = {}
        self._sources: dict[str, Source] = {}
        self._manifest: Manifest | None = None
        self._failures: Answers[None] = Answers()
        self._seen: set[str] = set()
        self._owing: dict[str, Future[ReleaseResponse]] = {}
        manifest = self._collect()
        seed_id, secret = survey.seed_id, combine.combine(list(self._shares.values()))
        key = payload.seed_key(secret, permit.owner_secret, seed_id)
        keys = boxes.unwrap(key, survey.terms.body.key_box, payload.key_box_context(seed_id))
        self.store_key = Secret(keys[32:])
        self._decryption = payload.Decryption(Secret(keys[:32]), seed_id, manifest)
        self._download = Download(host.nodes, manifest, self._sources, self.faulty, self._hear_more)
        self.size = self._decryption.size

    def _collect(self) -> Manifest:
        survey, nodes = self._survey, self._host.nodes
        request = ReleaseRequest(
            seed_id=survey.seed_id,
            consent=self._permit.consent,
            co_consents=self._permit.co_consents,
            generation=survey.certificate.signed if survey.certificate else None,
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
            raise requesting.refusal(self._host, survey, shut)
        raise shortfall(self._failures, threshold, len(survey.roster.holders), "shares")

    def _hear_more(self) -> bool:
        """The holders that answered first may turn out to have too few sound pieces."""
        if not (calls := self._owing):
            return False
        answers = self._host.nodes.gatherer.gather(calls, lambda so_far: bool(so_far.good))
        self._owing = {name: calls[name] for name in answers.left_behind}
        self._absorb(answers)
        return True

    def _absorb(self, answers: Answers[ReleaseResponse]) -> bool:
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
        done = 0
        for block in self._decryption.blocks(self._download.chunks()):
            yield block
            done += len(block)
            if progress:
                progress("waking", done, self.size)

    def save(self, path: Path, progress: Progress | None = None) -> None:
        if self.content == CONTENT_FOLDER:
            folder.unpack(self.blocks(progress), path)
            return
        with files.creating(path) as file:
            files.stream(file, self.blocks(progress))


@contextmanager
def opening(
    host: Host, seed_id: bytes, authority: Authority, accepts: tuple[Content, ...]
) -> Iterator[Opened]:
    """The request is closed only if the block ends without an error. Until then it can be retried."""
    opened = _open(host, seed_id, authority, accepts)
    yield opened
    if opened.faulty:
        warnings.warn(f"wrong data came from {', '.join(sorted(opened.faulty))}", stacklevel=3)
    with suppress(OSError):
        files.shred(host.recipients / seed_id.hex())
    try:
        courier.close_request(host, seed_id)
    except DeepSeedError as error:  # the caller has the bytes, and must not be told otherwise
        warnings.warn(f"the wake request could not be closed: {error}", stacklevel=3)


def _open(
    host: Host,
    seed_id: bytes,
    authority: Authority,
    accepts: tuple[Content, ...],
    tries: int = _TRIES,
) -> Opened:
    hasty = tries == _TRIES
    survey = Survey(host, seed_id, hasty=hasty)
    try:
        return Opened(host, survey, _permit(host, survey, authority, accepts))
    except DeepSeedError as error:
        missed_some = hasty and survey.answers.left_behind
        if tries == 1 or not (missed_some or isinstance(error, _Moved)):
            raise
    return _open(host, seed_id, authority, accepts, tries - 1)


def _permit(
    host: Host, survey: Survey, authority: Authority, accepts: tuple[Content, ...]
) -> Permit:
    if isinstance(authority, Root):
        permit = requesting.permit_from_phrase(host, survey, authority)
    else:
        permit = requesting.permit_from_ticket(host, survey, authority)
    if permit.content not in accepts:
        raise Invalid(_ADVICE.get(permit.content, "this seed's content is unknown: upgrade"))
    return permit
