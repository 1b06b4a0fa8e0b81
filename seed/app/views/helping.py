"""Acting as someone else's kin or heir. The unlocked key is kept until the session ends."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from google.protobuf.message import Message

from governance.client import network_file
from governance.client.nodes import Nodes
from governance.members.keys import MemberKey
from governance.members.kin import Delegate
from governance.rules.network.directory import Network
from seed.app.device import Session
from seed.app.routes import (
    Answer,
    File,
    action,
    choice,
    done,
    go,
    is_sent,
    new_place,
    question,
    screen,
    show,
    text,
    upload,
    uploads,
)
from seed.circles import people
from seed.circles.inherit import Heir
from seed.custody.request import invitation_words
from seedwire import documents
from seedwire.errors import Invalid
from seedwire.v1.files_pb2 import MemberKeyFile
from seedwire.v1.heirs_pb2 import HeirCardFile, HeirInvitationFile, HeirTicketFile
from seedwire.v1.wake_pb2 import VERDICT_APPROVE, VERDICT_ATTEST, VERDICT_DECLINE
from seedwire.web.text import span
from seedwire.words import as_words, typed_words

_VOTES = {
    "approve": (VERDICT_APPROVE, "You approved the request"),
    "attest": (VERDICT_ATTEST, "You said that they act freely"),
    "decline": (VERDICT_DECLINE, "You declined the request"),
}


@dataclass(frozen=True, eq=False, repr=False)
class _Kin:
    key: MemberKey
    network: Network
    request: str

    def delegate(self, session: Session) -> Delegate:
        device = session.device
        return Delegate(self.key, Nodes(self.network, device.transport), device.clock)


@dataclass(frozen=True, eq=False, repr=False)
class _Heir:
    key: MemberKey
    card: HeirCardFile

    @contextmanager
    def at_work(self, session: Session) -> Iterator[Heir]:
        device = session.device
        with Heir.at_work(self.card, self.key, device.clock, device.transport) as heir:
            yield heir


def _file(label: str, name: str, document: Message) -> File:
    return File(label, name, documents.dumps(document).encode())


def _unlocked() -> MemberKey:
    with upload("key", "your key file") as path:
        locked = documents.read(path, MemberKeyFile)
    return MemberKey.unlock(locked, lambda: text("secret-passphrase"))


@screen
def start(session: Session) -> Answer:
    return show("helping.html")


@question
def key(session: Session) -> Answer:
    if not is_sent():
        return show("key.html")
    if text("secret-passphrase") != text("secret-again"):
        raise Invalid("the two passphrases differ")
    made, public = people.new_key(text("name"), text("regime"))
    return done(
        "Save both files now",
        "Keep your key safe, and never send it. Nobody can restore it, or its passphrase.",
        "Send the public file to the person who will name you.",
        files=[
            _file("Save my key", "me.key", made.locked(text("secret-passphrase"))),
            _file("Save the public file", "me.public.json", public),
        ],
    )


@question
def kin(session: Session) -> Answer:
    if not is_sent():
        return show("as_kin.html")
    with uploads("network") as paths:
        network = network_file.read(paths[0]) if paths else session.vault.network
    me = _Kin(_unlocked(), network, text("request"))
    me.delegate(session).look_up(me.request)
    return go("helping.vote", me=me)


@question
def vote(session: Session, me: _Kin) -> Answer:
    if not is_sent():
        status = me.delegate(session).look_up(me.request)
        unlocks_at = session.device.clock.wall() + status.lock_left_ms
        return show(
            "vote.html",
            words=as_words(status.request),
            shut=status.shut,
            unlocks_at=unlocks_at,
            lasts=me.network.parameters.attestation_ttl_ms,
        )
    verdict, heading = _VOTES[choice("answer", *_VOTES)]
    me.delegate(session).vote(me.request, verdict)
    return done(heading, onward=("Back to the request", "helping.vote", {"me": me}))


@question
def heir(session: Session) -> Answer:
    if not is_sent():
        return show("as_heir.html")
    with upload("card", "the heirs' card") as path:
        card = documents.read(path, HeirCardFile)
    return go("helping.bequests", me=_Heir(_unlocked(), card))


@screen
def bequests(session: Session, me: _Heir) -> Answer:
    with me.at_work(session) as heir:
        found = heir.bequests()
    return show("bequests.html", me=me, found=found, now=session.device.clock.wall())


@screen
def bequest(session: Session, me: _Heir, seed: str) -> Answer:
    with me.at_work(session) as heir:
        found = heir.find(seed)
    survey, now = found.survey, session.device.clock.wall()
    request = survey.open_request
    return show(
        "bequest.html",
        me=me,
        seed=seed,
        needed=found.plan.threshold,
        silent_at=found.wait and now + found.wait,
        words=request and as_words(request),
        shut=survey.shut(request),
        unlocks_at=request and now + found.wait + survey.lock_left(request),
    )


@action
def request(session: Session, me: _Heir, seed: str) -> Answer:
    with me.at_work(session) as heir:
        heir.request(heir.find(seed))
    return go("helping.bequest", me=me, seed=seed)


@action
def invite(session: Session, me: _Heir, seed: str) -> Answer:
    with me.at_work(session) as heir:
        invitation = heir.invite(heir.find(seed))
    lasts = span(network_file.unpack(me.card.network).parameters.token_ttl_ms)
    return done(
        "Send this invitation to the other heirs",
        f"Each sends back an answer, which lasts for {lasts}. Tell them these words by voice:",
        words=invitation_words(invitation),
        files=[_file("Save the invitation", "invitation.json", invitation)],
        onward=("Open it with their answers", "helping.open_it", {"me": me, "seed": seed}),
    )


@question
def answer(session: Session, me: _Heir) -> Answer:
    if not is_sent():
        return show("answer.html")
    with upload("invitation", "the invitation") as path:
        invitation = documents.read(path, HeirInvitationFile)
    if typed_words(text("secret-words")) != invitation_words(invitation):
        raise Invalid("this invitation has other words, so it may not be theirs. Ask for it again")
    with me.at_work(session) as heir:
        ticket = heir.consent(heir.find(invitation.seed_id.hex()), invitation)
    file = _file("Save my answer", "answer.json", ticket)
    return done("Send this answer back now", "It lasts for a few minutes.", files=[file])


@question
def open_it(session: Session, me: _Heir, seed: str) -> Answer:
    if not is_sent():
        return show("inherit.html", place=Path.home() / f"opened-{seed[:8]}")
    with uploads("answers") as paths:
        tickets = [documents.read(path, HeirTicketFile) for path in paths]
    with me.at_work(session) as heir:
        woken = heir.open(heir.find(seed), tickets, new_place())
    return done("It is open", f"It is saved as {woken.path}. Anyone at this device can read it.")
