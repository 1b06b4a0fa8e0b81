"""A participant's pass for a cohort, and the log of their consents to contribute."""

import secrets
from pathlib import Path

from governance.rules.collective import anchors
from governance.rules.network import programme
from seed.collective.line import Line, check_gathers
from seed.home.host import Host
from seedwire import documents
from seedwire.crypto import boxes
from seedwire.crypto.secret import Secret
from seedwire.crypto.signing import SigningKey
from seedwire.errors import Corrupt, Invalid, Refused
from seedwire.v1.collective_pb2 import Pass, PassFile
from seedwire.v1.programme_pb2 import Topic
from seedwire.v1.signed_pb2 import Signed

PASS = "pass.json"  # noqa: S105


def member_key(host: Host) -> SigningKey:
    """The same on every host and in every epoch, and not to be linked with any seed."""
    return SigningKey(boxes.derive(Secret(host.keyring.finder_keys[0]), "cohort-member"))


def join(host: Host, path: Path) -> str:
    """Returns the cohort's name."""
    document = documents.read(path, PassFile)
    current = check_gathers(Line(host).programme())
    try:
        given = anchors.verify_pass(document.sponsorship, current, host.network)
    except Corrupt:
        raise Invalid("the pass is not from the sponsor of one of this network's cohorts") from None
    if given.member_key != member_key(host).public:
        raise Invalid("the pass was made for someone else: send the sponsor `deepseed cohort id`")
    documents.write(host.home / PASS, document, replace=True)
    return given.cohort


def sponsorship(host: Host) -> tuple[Signed, str]:
    """The pass, and its cohort."""
    if not (host.home / PASS).exists():
        raise Invalid("this participant is in no cohort: see `deepseed cohort id`")
    signed = documents.read(host.home / PASS, PassFile).sponsorship
    return signed, Pass.FromString(signed.body).cohort


def open_topic(host: Host, topic: str) -> tuple[Topic, float]:
    """A topic that takes contributions now, and the ε that one costs."""
    opening = Line(host).epoch().opening.body
    return programme.topic_named(opening.programme, topic), opening.epsilon


def give_consent(host: Host, topic: str) -> str:
    name, token, now = open_topic(host, topic)[0].name, secrets.token_hex(12), host.clock.wall()
    with host.catalogue.transaction() as db:
        expires = now + host.network.parameters.token_ttl_ms
        db.execute("INSERT INTO consents VALUES (?, ?, ?, ?)", (token, name, now, expires))
    return token


def consent_log(host: Host) -> list[tuple[str, str, int, int]]:
    """Token, topic, and when it was given and ran out."""
    with host.catalogue.reading() as db:
        return db.execute("SELECT * FROM consents ORDER BY rowid").fetchall()


def consent_left(host: Host, token: str, topic: str) -> int:
    """For how much longer a consent holds. Raises Refused if it does not."""
    now = host.clock.wall()
    query = (
        "SELECT expires FROM consents WHERE id = ? AND topic = ? AND given <= ?3 AND ?3 < expires"
    )
    with host.catalogue.reading() as db:
        for (expires,) in db.execute(query, (token, topic, now)).fetchall():
            return int(expires) - now
    raise Refused("there is no fresh consent for this topic: ask the participant", ["consent"])


def end_consents(host: Host, topic: str) -> None:
    with host.catalogue.transaction() as db:
        for (name,) in db.execute("SELECT DISTINCT topic FROM consents").fetchall():
            if name.casefold() == topic.strip().casefold():
                query = "UPDATE consents SET expires = min(expires, ?) WHERE topic = ?"
                db.execute(query, (host.clock.wall(), name))
