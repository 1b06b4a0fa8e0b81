"""After a whole life cycle, nothing that a node reports names or links a seed."""

import logging
from base64 import b64encode, urlsafe_b64encode

import pytest

from conformance.simulation.world import World
from governance.members import auditing
from governance.rules.audit.leaves import Event, Leaf
from seed import Erased, Refused
from seedwire.errors import DeepSeedError
from seedwire.net import rpc
from seedwire.v1.node_pb2 import ReportRequest
from seedwire.v1.wake_pb2 import Inquiry


@pytest.fixture
def world(tmp_path):
    return World(tmp_path, nodes=6)


def spellings(value):
    """Its first 9 bytes: raw, in hex, and in base64 at each alignment."""
    start = value[:9]
    yield from (
        start,
        start.hex().encode(),
        start.hex().upper().encode(),
        repr(start)[2:-1].encode(),
    )
    for skip in range(3):
        yield from (encode(value[skip : skip + 9]) for encode in (b64encode, urlsafe_b64encode))


def live_a_whole_life(world, publish):
    """Returns the seed's id, tag, keys and digests."""
    vault, phrase = world.enrol()
    seed = vault.seal(b"private", label="diary").id
    vault.seal(b"short-lived", retention="2d")
    terms = vault._host.known_deed(bytes.fromhex(seed))
    vault.hold(seed)
    with pytest.raises(Refused):
        vault.wake(seed, phrase)
    world.crash(next(iter(terms.generation.roster.holders)))
    vault.renew(seed, phrase)
    world.advance("25h")
    world.run(10)
    assert vault.status(seed).generation > 0
    request = world.open_gates(vault, seed, phrase)
    assert vault.wake(seed, phrase) == b"private"
    vault.retire_keyring(phrase)
    vault.erase(seed, phrase)
    with pytest.raises(Erased):
        vault.hold(seed)
    publish()
    body = terms.body
    keys = [body.owner_key[1:], body.guard_key[1:], vault._host.keyring.document.finder_key]
    return [terms.seed_id, terms.digest, body.tag, bytes.fromhex(request), *keys]


def test_no_identifier_shows_and_no_value_links_two_records(world, publish, audit, caplog):
    caplog.set_level(logging.DEBUG)
    shown, alerts = [], []

    def route(call):
        try:
            answer = world.deliver(call)
        except DeepSeedError as error:
            shown.append(str(error).encode())
            raise
        if call.method in (rpc.AUDIT, rpc.COSIGN, rpc.CONSISTENCY):
            shown.extend([call.request.SerializeToString(), answer.SerializeToString()])
        return answer

    world.route = route
    for node in world.nodes.values():
        node.core.alerts.listeners.append(alerts.append)
    identifiers = live_a_whole_life(world, publish)
    audit()
    records = []
    for name, node in world.nodes.items():
        core = node.core
        inquiry = Inquiry(node=name, asker_key=core.identity.key.public, issued_ms=core.now().wall)
        report = node.handle(rpc.REPORT, ReportRequest(inquiry=core.sign(inquiry)))
        shown.append(report.SerializeToString())
        records += core.db.rows("SELECT leaf, hashes FROM audit_log")
        shown += core.db.column("SELECT value FROM settings WHERE typeof(value) = 'blob'")
    shown += [each.text.encode() for each in auditing.confidences(world.seat("pc"))[0]]
    assert alerts
    assert caplog.text
    shown += [caplog.text.encode(), *(alert.SerializeToString() for alert in alerts)]
    everything = b"".join([*shown, *map(b"".join, records)])
    assert [form for each in identifiers for form in spellings(each) if form in everything] == []

    leaves = [Leaf.from_bytes(leaf) for leaf, _ in records]
    lived = "SEAL HOLD RENEW MOVE REQUEST VOTE RELEASE REVOKE RETIRE ERASE COMPOST"
    assert {leaf.event for leaf in leaves} >= {Event[name] for name in lived.split()}
    assert len({leaf.parameters for leaf in leaves}) == 1
    # Class, hour and parameters aside, a leaf is its commitment: no part of one recurs anywhere.
    parts = [leaf.commitment[at : at + 8] for leaf in leaves for at in range(25)]
    assert len(set(parts)) == len(parts)
