"""A participant's proof of their own event."""

import json

import pytest

from governance.rules.audit import leaves
from governance.rules.audit.leaves import Event
from seed import Corrupt, Invalid, Unavailable
from seedwire import documents
from seedwire.cli.main import run
from seedwire.net import rpc
from seedwire.v1.audit_pb2 import EventProofFile, InclusionRequest, StubsRequest
from shardnode.custody import audit_stubs


@pytest.fixture
def sealed(world):
    vault, phrase = world.enrol()
    return vault, phrase, vault.seal(b"x").id


def parsed(proof):
    return documents.loads(proof.document, EventProofFile, "the proof")


def verify(world, document, capsys):
    path = world.folder / "proof.json"
    documents.write(path, document, replace=True)
    status = run(["verify", str(path), "--network", str(world.network_file), "--json"])
    return status, json.loads(capsys.readouterr().out)


def test_a_proof_waits_for_a_checkpoint_and_then_verifies_offline(world, sealed, publish, capsys):
    vault, _, seed = sealed
    vault.revoke(seed)
    with pytest.raises(Unavailable, match="no witnessed checkpoint yet"):
        vault.prove_event(seed, "revoke")
    publish()
    proof = vault.prove_event(seed[:8], "revoke")
    assert (proof.event, proof.hour, len(proof.nodes)) == ("revoke", "2027-01-15T08:00:00Z", 5)
    status, report = verify(world, parsed(proof), capsys)
    assert (status, report["id"], report["event"]) == (0, seed, "revoke")


def test_an_erasure_can_be_proved_and_destroys_the_earlier_salts(world, sealed, publish):
    vault, phrase, seed = sealed
    vault.hold(seed)
    vault.erase(seed, phrase)
    publish()
    assert len(vault.prove_event(seed, "erase").nodes) == 5
    with pytest.raises(Invalid, match="no node has such"):
        vault.prove_event(seed, "hold")


def test_compost_can_be_proved(world, publish):
    vault, _ = world.enrol()
    seed = vault.seal(b"x", retention="2d").id
    world.advance("3d")
    publish()
    assert len(vault.prove_event(seed, "compost").nodes) == 5


def test_a_node_that_heard_it_from_a_peer_proves_it_too(world, sealed, publish):
    vault, _, seed = sealed
    world.crash("node5")
    vault.hold(seed)
    world.start("node5")
    publish()
    assert "node5" in vault.prove_event(seed, "hold").nodes


def test_earlier_events_of_a_kind(world, sealed, publish):
    vault, _, seed = sealed
    for _ in range(3):
        vault.hold(seed)
        publish()
    hours = [vault.prove_event(seed, "hold", earlier=n).hour[11:13] for n in range(3)]
    assert hours == ["10", "09", "08"]
    for event, earlier in (("hold", 3), ("hold", -1), ("vote", 0), ("", 0)):
        with pytest.raises(Invalid):
            vault.prove_event(seed, event, earlier=earlier)


def test_a_seed_that_rests_for_years_keeps_the_stubs_of_its_last_refreshes_only(
    world, publish, monkeypatch
):
    monkeypatch.setattr(audit_stubs, "MOST_RECURRING", 2)
    vault, _ = world.enrol()
    seed, hours = vault.seal(b"x", rest=True).id, []
    for _ in range(3):
        world.advance("31d")
        world.run(2)
        publish()
        hours.append(vault.prove_event(seed, "move").hour)
    assert len(set(hours)) == 3
    assert vault.prove_event(seed, "move", earlier=1).hour == hours[1]
    assert vault.prove_event(seed, "seal").nodes
    with pytest.raises(Invalid):
        vault.prove_event(seed, "move", earlier=2)


def test_no_one_else_gets_the_salt(world, sealed, publish):
    vault, _, seed = sealed
    traffic = []

    def route(call):
        answer = world.deliver(call)
        traffic.extend([call.request.SerializeToString(), answer.SerializeToString()])
        return answer

    world.route = route
    vault.revoke(seed)
    publish()
    with pytest.raises(Invalid, match="no node has such"):
        world.enrol()[0].prove_event(seed, "revoke")
    salts = {entry.stub.salt for entry in parsed(vault.prove_event(seed, "revoke")).entries}
    everything = b"".join([*traffic, *(disk.image().database for disk in world.disks.values())])
    assert len(salts) == 5
    assert not any(salt in everything for salt in salts)
    request = StubsRequest(seed_id=bytes.fromhex(seed), event=Event.REVOKE)
    [box] = world.nodes["node1"].handle(rpc.STUBS, request).boxes
    assert sum(box in message for message in traffic) == 2  # the two answers above: no gossip


def test_a_retired_keyring_gets_no_later_salt(world, sealed, publish):
    vault, phrase, seed = sealed
    stolen = vault._host.keyring.guard(bytes.fromhex(seed))
    vault.retire_keyring(phrase)
    vault.hold(seed)
    publish()
    request = StubsRequest(seed_id=bytes.fromhex(seed), event=Event.HOLD)
    with pytest.raises(Corrupt):
        stolen.unseal(world.nodes["node1"].handle(rpc.STUBS, request).boxes[0])
    assert vault.prove_event(seed, "hold").nodes
    with pytest.raises(Invalid, match="needs the phrase"):
        vault.prove_event(seed, "seal")
    assert vault.prove_event(seed, "seal", phrase=phrase).nodes


def test_a_path_is_given_only_to_one_who_knows_the_leaf(world, publish):
    publish()
    for index in (0, 2**64 - 1):
        answer = world.nodes["node1"].handle(rpc.INCLUSION, InclusionRequest(index=index))
        assert answer.ByteSize() == 0


def flip(message, field, at=-1):
    value = bytearray(getattr(message, field))
    value[at] ^= 1
    setattr(message, field, bytes(value))


def drop_cosignatures(entry):
    entry.checkpoint = "".join(entry.checkpoint.splitlines(keepends=True)[:-2])


FORGERIES = {
    "seed": lambda proof: flip(proof, "seed_id"),
    "network": lambda proof: flip(proof, "network"),
    "salt": lambda proof: flip(proof.entries[0].stub, "salt"),
    "subject": lambda proof: flip(proof.entries[0].stub, "subject"),
    "class": lambda proof: flip(proof.entries[0].stub, "leaf", 1),
    "hour": lambda proof: flip(proof.entries[0].stub, "leaf", 5),
    "index": lambda proof: setattr(proof.entries[0].stub, "index", 9),
    "path": lambda proof: flip(proof.entries[0], "path"),
    "witnesses": lambda proof: drop_cosignatures(proof.entries[0]),
    "empty": lambda proof: proof.ClearField("entries"),
    "twice": lambda proof: proof.entries[1].CopyFrom(proof.entries[0]),
}


@pytest.mark.parametrize("forgery", FORGERIES)
def test_an_altered_proof_fails(world, sealed, publish, capsys, forgery):
    vault, _, seed = sealed
    vault.hold(seed)
    publish()
    proof = parsed(vault.prove_event(seed, "hold"))
    FORGERIES[forgery](proof)
    status, report = verify(world, proof, capsys)
    assert (status, report["error"]["code"]) == (5, "corrupt")


def test_entries_of_two_events_are_not_one_proof(world, sealed, publish):
    vault, _, seed = sealed
    vault.hold(seed)
    publish()
    proof = parsed(vault.prove_event(seed, "hold"))
    proof.entries[1].CopyFrom(parsed(vault.prove_event(seed, "seal")).entries[1])
    with pytest.raises(Corrupt, match="different events"):
        leaves.verify_proof(proof, world.network)
