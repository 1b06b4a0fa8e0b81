"""The participant's two acts in a wake: the request, and later the consent.

The steps are numbered as under "Waking" in docs/protocol.md.
"""

import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from governance.rules.seeds import statements, wake
from governance.rules.seeds.notes import boxed
from seed.custody import deliver, notes, renew, status
from seed.custody.owner import owner_of
from seed.holders import expecting, sending
from seed.holders.handing_in import hand_in
from seed.holders.survey import Survey
from seed.home.host import Host
from seed.keys import circle_boxes, contact
from seed.keys.keyring import Owner, Root
from seed.results import WakeRequest
from seed.warning import warn
from seedwire import durations, files
from seedwire.crypto import boxes, signing
from seedwire.crypto.boxes import BoxKey
from seedwire.crypto.secret import Secret
from seedwire.crypto.signing import SigningKey
from seedwire.errors import Corrupt, Invalid, Refused, Unavailable
from seedwire.v1.circle_pb2 import CIRCLE_KIN, CIRCLE_UNSPECIFIED
from seedwire.v1.files_pb2 import InvitationFile, TicketFile
from seedwire.v1.heirs_pb2 import HeirInvitationFile
from seedwire.v1.seed_pb2 import Content, Note
from seedwire.v1.signed_pb2 import Fact, Signed
from seedwire.v1.wake_pb2 import Consent, Request
from seedwire.words import as_words

# Short, or a liar could keep a token that came too soon, and have the others release for nothing.
_EARLY_TOKEN_LIFE = durations.MINUTE


def request(
    host: Host, seed_id: bytes, root: Root, *, kin: bool = False, covers: Sequence[bytes] = ()
) -> WakeRequest:
    """Ask to wake a seed, which starts the time-lock at each holder.

    An open request is returned as it is, so that asking twice does not restart the time-lock.
    Asking again gives the contact note to any Ombud who has joined since.
    A new request lists `covers`, the digests of others that its words are to stand for.
    """
    deliver.deliver(host, seed_id)
    sending.flush(host, seed_id)  # or a revocation that waits here would kill the new request
    # 1. Ask for the seed's facts and revocations, and open the owner box.
    survey = Survey(host, seed_id, with_revocations=True)
    survey.require_threshold()
    owner = owner_of(survey, root)
    digest = survey.open_on(CIRCLE_KIN if kin else CIRCLE_UNSPECIFIED)
    notes.for_request(host, survey, root, owner, is_new=digest is None)
    if digest:
        if not host.events.is_own(seed_id, digest):
            warn(
                "another machine has made this request. If that was not you, someone has your "
                f"recovery phrase: run `deepseed revoke {seed_id.hex()[:12]}`, and tell an Ombud"
            )
        host.events.adopt_request(seed_id, digest)
        expecting.note(host, survey)
        return described(host, digest, survey.lock_left(digest))
    # 2. Sign a request with the owner key, and submit it to the holders.
    body = new_request(host, survey, contact.read(root, owner.box))
    wake.cover(body, covers)
    if kin:
        wrapped = survey.box_of(CIRCLE_KIN, owner.box.kin_box)
        if not wrapped:
            raise Invalid("this seed has no kin: leave out --kin, or run `deepseed kin appoint`")
        body.circle = CIRCLE_KIN
        body.plan.salt, body.plan.value = circle_boxes.kin_salt(owner.box), root.unwrap_kin(wrapped)
    wait = max(survey.terms.body.time_lock_ms, host.network.parameters.time_lock_ms)
    return described(host, submit(host, survey, owner.key, body), wait)


def described(host: Host, digest: bytes, wait: int) -> WakeRequest:
    """A request as the SDK returns it: its id, its words, and when the lock ends."""
    return WakeRequest(digest.hex(), as_words(digest), status.after(host, wait))


def new_request(host: Host, survey: Survey, note: Note) -> Request:
    """An unsigned request that lists every revocation, and has the contact note for each Ombud."""
    return Request(
        seed_id=survey.seed_id,
        deed=survey.terms.digest,
        nonce=secrets.token_bytes(16),
        supersedes=survey.to_supersede(survey.revocations),
        contact_notes=boxed(note, host.network.charter.ombuds),
    )


def submit(host: Host, survey: Survey, key: SigningKey, body: Request) -> bytes:
    """Sign and send a request, and return its digest. Raises unless t holders have it open."""
    fact = statements.sign(key, body, host.network)
    digest = statements.digest_of(fact, host.network)
    host.events.adopt_request(survey.seed_id, digest)
    hand_in(host, survey, fact, "the request")
    # A holder also takes a request that is dead on arrival, and ends it at once.
    after = Survey(host, survey.seed_id)
    expecting.note(host, after)
    if any(
        len(way.wakes(digest)) >= way.roster.threshold for way in (after, *after.ways_to_wake())
    ):
        return digest
    after.require_threshold()
    why = "a revocation came meanwhile: ask again"
    if "harm" in after.shut(None):
        why = status.next_steps(host, after, None, ["harm"]) + ", and then ask again"
    raise Refused(f"the request did not stay open, and retention runs on. Next: {why}", ["consent"])


@dataclass(frozen=True, repr=False)
class Permit:
    """All that opening a seed needs from its owner, good for one request and one recipient."""

    consent: Signed
    recipient: BoxKey
    owner_secret: Secret
    content: Content
    co_consents: Sequence[Signed] = ()
    renewal: Fact | None = None
    """It ends a memory seed's Rest, and is sent once that memory is live."""


def refusal(host: Host, survey: Survey, shut: list[str]) -> Refused:
    """The error for these shut gates, with what to do next."""
    steps = status.next_steps(host, survey, survey.open_request, shut)
    return Refused(f"shut: {', '.join(shut)}. Next: {steps}", shut)


def require_open_gates(host: Host, survey: Survey) -> bytes:
    """The open request's digest, if t holders say that they would release.

    This is no safeguard. It only keeps a few nodes from releasing when the rest would not.
    """
    survey.require_threshold()
    for way in (survey, *survey.ways_to_wake()):
        if (digest := way.open_request) and not way.shut(digest):
            return digest
    raise refusal(host, survey, survey.shut(survey.open_request) or ["consent"])


def consent(host: Host, survey: Survey, key: SigningKey, recipient_key: bytes) -> Signed:
    """Step 4: sign a short-lived token that lets the holders release to `recipient_key`."""
    request, life = require_open_gates(host, survey), host.network.parameters.token_ttl_ms
    return _token(
        host, survey.seed_id, key, Consent(request=request, recipient_key=recipient_key), life
    )


def _token(host: Host, seed_id: bytes, key: SigningKey, body: Consent, life: int) -> Signed:
    body.issued_ms = max(host.clock.wall(), 0)
    body.expires_ms = body.issued_ms + life
    note_own(host, seed_id, body)
    return key.sign(body, host.network.id)


def note_own(host: Host, seed_id: bytes, token: Consent) -> None:
    """The request and the release that a token of this home's is for are no news here."""
    host.events.adopt_request(seed_id, token.request)
    host.events.note_own(seed_id, wake.recipient_mark(token.recipient_key))


def permit_from_phrase(host: Host, survey: Survey, root: Root) -> Permit:
    """Consent to a wake on this machine, for a fresh recipient key that is never stored."""
    survey.require_kept()
    owner, recipient = owner_of(survey, root), BoxKey(Secret.random())
    token = consent(host, survey, owner.key, recipient.public)
    renewal = renew.after_wake(host, survey, owner)
    return Permit(token, recipient, Secret(owner.box.secret), owner.box.content, renewal=renewal)


def early_permit(host: Host, seed_id: bytes, owner: Owner, request: bytes) -> Permit:
    """As `permit_from_phrase`, before any holder has said that its gates are open."""
    recipient = BoxKey(Secret.random())
    body = Consent(request=request, recipient_key=recipient.public)
    token = _token(host, seed_id, owner.key, body, _EARLY_TOKEN_LIFE)
    return Permit(token, recipient, Secret(owner.box.secret), owner.box.content)


def invite(host: Host, seed_id: bytes) -> InvitationFile:
    """On the host: draw and store a recipient key, which replaces any earlier one for this seed."""
    path, seed = files.make_folder(host.recipients) / seed_id.hex(), Secret.random()
    with files.locked(host.recipients):
        files.shred(path)
        try:
            files.write(path, seed.reveal())
        except Invalid:  # its advice is to choose another path, and nobody chose this one
            raise Unavailable(f"{path.parent} is not writable. Fix that, then try again") from None
    return InvitationFile(seed_id=seed_id, recipient_key=BoxKey(seed).public)


def recipient_of(host: Host, seed_id: bytes) -> BoxKey | None:
    """On the host: the key of its latest invitation for this seed, if it still has one."""
    with suppress(FileNotFoundError):
        if stored := (host.recipients / seed_id.hex()).read_bytes():
            return BoxKey(Secret(stored))
    return None


def invitation_words(invitation: InvitationFile | HeirInvitationFile) -> str:
    """Eight words for both sides to compare, so that nobody can swap the recipient key."""
    return as_words(signing.sha256(invitation.seed_id + invitation.recipient_key))


def _secret_context(seed_id: bytes) -> bytes:
    return boxes.context("ticket", seed_id)


def ticket(host: Host, invitation: InvitationFile, root: Root) -> TicketFile:
    """On the participant's device: consent that the seed wake onto the host that invites."""
    survey = Survey(host, invitation.seed_id)
    survey.require_kept()
    owner, recipient = owner_of(survey, root), invitation.recipient_key
    return TicketFile(
        seed_id=survey.seed_id,
        consent=consent(host, survey, owner.key, recipient),
        content=owner.box.content,
        secret_box=boxes.seal(recipient, owner.box.secret, _secret_context(survey.seed_id)),
        renewal=renew.after_wake(host, survey, owner),
    )


def permit_from_ticket(host: Host, survey: Survey, given: TicketFile) -> Permit:
    """On the host: open the participant's answer to `invite`. It is not given the phrase."""
    if given.seed_id != survey.seed_id:
        raise Invalid("the ticket was made for another seed")
    require_open_gates(host, survey)
    recipient, secret = recipient_of(host, survey.seed_id), b""
    with suppress(Corrupt):
        if recipient:
            secret = recipient.open(given.secret_box, _secret_context(survey.seed_id))
    if not (recipient and secret):
        raise Invalid(
            "the ticket does not answer this host's latest invitation: run `deepseed wake invite`"
        )
    with suppress(Corrupt, Invalid):  # the nodes judge the token
        if (token := signing.parse(Consent, given.consent.body)).recipient_key == recipient.public:
            note_own(host, survey.seed_id, token)
    renewal = given.renewal if given.HasField("renewal") else None
    return Permit(given.consent, recipient, Secret(secret), given.content, renewal=renewal)
