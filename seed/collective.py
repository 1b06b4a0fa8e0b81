"""Contributing to a collective signal: a pass, a blind anchor, a logged consent, and a trail."""

import secrets
from collections.abc import Mapping, Sequence, Sized
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from governance.rules.collective import trails
from governance.rules.network import programme
from seed.home.host import Host
from seed.results import Contribution
from seed.warning import warn
from seedwire import documents, files
from seedwire.crypto import boxes
from seedwire.crypto.secret import Secret
from seedwire.crypto.signing import SigningKey
from seedwire.errors import Corrupt, Invalid, Refused, Unavailable
from seedwire.extras import install_command
from seedwire.net import rpc
from seedwire.net.channels import Unreachable
from seedwire.net.rpc import Method, Q, R
from seedwire.v1 import collective_pb2 as pb
from seedwire.v1.programme_pb2 import SHAPE_CATEGORY, Programme, Topic
from seedwire.v1.signed_pb2 import Signed

Value = str | Sequence[float] | Mapping[str, float]
"""A category; or a vector or a topology, as a list or by the names of its cells."""

PASS = "pass.json"  # noqa: S105
_TRIES = 3


@dataclass(frozen=True, repr=False)
class _Anchor:
    epoch: int
    cohort: str
    issuer: bytes
    key: SigningKey
    tag: bytes
    sequence: int


def member_key(host: Host) -> SigningKey:
    """The same on every host and in every epoch, and not to be linked with any seed."""
    return SigningKey(boxes.derive(Secret(host.keyring.finder_keys[0]), "cohort-member"))


def _programme(host: Host) -> Programme:
    if not host.network.charter.body.programme.topics:
        host.nodes.refresh()
    found = host.network.charter.body.programme
    if not found.topics:
        raise Invalid("this network gathers no collective signals: its council has set no topics")
    return found


def join(host: Host, path: Path) -> str:
    """Returns the cohort's name."""
    document = documents.read(path, pb.PassFile)
    host.nodes.refresh()
    try:
        given = trails.verify_pass(document.sponsorship, _programme(host), host.network)
    except Corrupt:
        raise Invalid("the pass is not from the sponsor of one of this network's cohorts") from None
    if given.member_key != member_key(host).public:
        raise Invalid("the pass was made for someone else: send the sponsor `deepseed cohort id`")
    documents.write(host.home / PASS, document, replace=True)
    return given.cohort


def give_consent(host: Host, topic: str) -> str:
    name, token, now = _call(host, topic).topic.name, secrets.token_hex(12), host.clock.wall()
    with host.catalogue.transaction() as db:
        expires = now + host.network.parameters.token_ttl_ms
        db.execute("INSERT INTO consents VALUES (?, ?, ?, ?)", (token, name, now, expires))
    return token


def consent_log(host: Host) -> list[tuple[str, str, int, int]]:
    """Token, topic, and when it was given and ran out."""
    with host.catalogue.transaction() as db:
        return db.execute("SELECT * FROM consents ORDER BY rowid").fetchall()


def _consent_expiry(host: Host, token: str, topic: str) -> int:
    query = (
        "SELECT expires FROM consents WHERE id = ? AND topic = ? AND given <= ?3 AND ?3 < expires"
    )
    with host.catalogue.transaction() as db:
        for (expires,) in db.execute(query, (token, topic, host.clock.wall())):
            return int(expires)
    raise Refused("there is no fresh consent for this topic: ask the participant", ["consent"])


def _ask(host: Host, method: Method[Q, R], request: Q, tries: int = _TRIES) -> R:
    """Every call to the collector may be repeated. An anchor whose answer is lost is lost too."""
    collector = _programme(host).collector
    try:
        return host.nodes.call(collector, method, request).result()
    except Unreachable:
        if tries == 1:
            raise Unavailable(f"the collector, {collector}, does not answer. Try again") from None
        return _ask(host, method, request, tries - 1)


def _call(host: Host, topic: str) -> pb.Call:
    host.nodes.refresh()
    # Checked here first, so that what is not a topic's name never leaves this machine.
    name = programme.topic_named(_programme(host), topic).name
    call = host.network.from_node(
        _ask(host, rpc.CALL, pb.CallRequest(topic=name)).call, pb.Call
    ).body
    if (call.node, call.topic.name) != (_programme(host).collector, name):
        raise Corrupt("the collector's answer is for something else")
    return call


def _stored_anchor(host: Host, topic: str) -> _Anchor | None:
    """With the next sequence number, which is used up here."""
    query = "UPDATE anchors SET sequence = sequence + 1 WHERE topic = ?"
    with host.catalogue.transaction() as db:
        db.execute(query, (topic,))
        for _, epoch, cohort, issuer, seed, tag, sequence in db.execute(
            "SELECT * FROM anchors WHERE topic = ?", (topic,)
        ):
            return _Anchor(epoch, cohort, issuer, SigningKey(Secret(seed)), tag, sequence)
    return None


def _anchor(host: Host, call: pb.Call) -> _Anchor:
    with files.locked(host.home):  # two workers must not both claim the one anchor
        anchor = _stored_anchor(host, call.topic.name)
        # By its key and not by the epoch's number, which a new collector starts again at 1.
        is_good = anchor and anchor.issuer == call.issuer_keys.get(anchor.cohort)
        return anchor if anchor and is_good else _claim(host, call)


def _sponsorship(host: Host) -> tuple[Signed, str]:
    if not (host.home / PASS).exists():
        raise Invalid("this participant is in no cohort: see `deepseed cohort id`")
    signed = documents.read(host.home / PASS, pb.PassFile).sponsorship
    return signed, pb.Pass.FromString(signed.body).cohort


def _claim(host: Host, call: pb.Call) -> _Anchor:
    try:
        from voprf import ristretto
    except ModuleNotFoundError:
        raise Invalid(
            f"contributing needs the `collective` extra: run `{install_command('collective')}`"
        ) from None

    (sponsorship, cohort), topic = _sponsorship(host), call.topic.name
    if cohort not in call.issuer_keys:
        raise Invalid(f"the cohort {cohort} takes no part in this epoch")
    seed = Secret.random()
    key = SigningKey(seed)
    client, blinded = ristretto.Client.blind(key.public)
    claim = pb.Claim(
        sponsorship=sponsorship, epoch=call.epoch, topic=topic, blinded=blinded.serialize()
    )
    answer = _ask(
        host, rpc.ISSUE, pb.IssueRequest(claim=member_key(host).sign(claim, host.network.id))
    )
    try:
        issuer = ristretto.PublicKey.deserialize(call.issuer_keys[cohort])
        tag = client.finalize(ristretto.VerifiableOutput.deserialize(answer.evaluated), issuer)
    except ValueError:
        raise Corrupt(
            "the collector did not issue the anchor under the key that it shows to all"
        ) from None
    with host.catalogue.transaction() as db:
        row = topic, call.epoch, cohort, call.issuer_keys[cohort], seed.reveal(), tag
        db.execute("INSERT OR REPLACE INTO anchors VALUES (?, ?, ?, ?, ?, ?, 1)", row)
    return _Anchor(call.epoch, cohort, call.issuer_keys[cohort], key, tag, 1)


def fetch_anchors(host: Host) -> int:
    """For every topic, so that the claims do not show which of them interest the participant."""
    host.nodes.refresh()
    calls = []
    for topic in _programme(host).topics:
        with suppress(Invalid):  # the charter's newest topics start with the next epoch
            calls.append(_call(host, topic.name))
    if not calls:
        raise Unavailable("the topics start with the next epoch: try again then")
    return max(_anchor(host, call).epoch for call in calls)


def _send(host: Host, anchor: _Anchor, topic: str, trail: pb.Trail) -> None:
    trail.epoch, trail.topic, trail.cohort = anchor.epoch, topic, anchor.cohort
    trail.anchor_key, trail.anchor_tag, trail.sequence = (
        anchor.key.public,
        anchor.tag,
        anchor.sequence,
    )
    _ask(host, rpc.CONTRIBUTE, pb.ContributeRequest(trail=anchor.key.sign(trail, host.network.id)))


def _as_trail(value: Value, topic: Topic) -> pb.Trail:
    """No error quotes the value: it may be a memory that was passed by mistake."""
    cells = [cell.casefold() for cell in topic.cells]
    listed = ", ".join(topic.cells)
    if topic.shape == SHAPE_CATEGORY:
        if not isinstance(value, str) or value.strip().casefold() not in cells:
            raise Invalid(f"{topic.name} takes no free text, only one of: {listed}")
        return pb.Trail(category=cells.index(value.strip().casefold()))
    if isinstance(value, Mapping):
        by_cell = {str(name).casefold(): number for name, number in value.items()}
        if not by_cell.keys() <= set(cells):
            raise Invalid(f"the cells of {topic.name} are: {listed}")
        value = [by_cell.get(cell, 0) for cell in cells]
    if isinstance(value, str | bytes) or not isinstance(value, Sized) or len(value) != len(cells):
        raise Invalid(f"{topic.name} takes no free text, only {len(cells)} numbers: {listed}")
    try:
        return pb.Trail(vector=pb.Vector(values=value))
    except (TypeError, ValueError, OverflowError):
        raise Invalid(f"{topic.name} takes only numbers: {listed}") from None


def contribute(host: Host, topic: str, value: Value, consent: str) -> Contribution:
    call = _call(host, topic)
    name, trail = call.topic.name, _as_trail(value, call.topic)
    trails.steps(trail, call.topic)
    _consent_expiry(host, consent, name)
    anchor = _anchor(host, call)
    # Again: a withdrawal has either ended the consent by now, or will have a higher sequence.
    trail.consent_expires_ms = _consent_expiry(host, consent, name)
    clipped = trails.norm_of(trail.vector.values) > call.topic.norm
    _send(host, anchor, name, trail)
    if clipped:
        warn(f"it was scaled down to {name}'s norm of {call.topic.norm:g}")
    return Contribution(name, call.epoch, clipped)


def withdraw(host: Host, topic: str) -> None:
    """It also ends the consents for the topic, so an agent cannot simply send it again."""
    with host.catalogue.transaction() as db:
        query = "SELECT topic FROM anchors UNION SELECT topic FROM consents"
        known = [name for (name,) in db.execute(query)]
        name = next((each for each in known if each.casefold() == topic.strip().casefold()), "")
        db.execute(
            "UPDATE consents SET expires = min(expires, ?) WHERE topic = ?",
            (host.clock.wall(), name),
        )
    anchor = _stored_anchor(host, name)
    if anchor is None:
        raise Invalid("this host has contributed nothing to that topic")
    _send(host, anchor, name, pb.Trail(withdrawn=True))


def open_topic(host: Host, topic: str) -> Topic:
    return _call(host, topic).topic
