"""Admission tokens: their quotas, and adding and revoking them."""

import os

import pytest

from governance.client import network_file
from governance.rules.network import charter
from seed import Corrupt, Invalid, Unavailable
from seedwire import documents
from seedwire.crypto import signing
from seedwire.limits import MAX_ADMISSIONS, MIB
from seedwire.v1.charter_pb2 import Admission
from shardnode.custody import admission
from shardnode.storage.space import Quota
from tests.support import acts
from tests.support.acts import DATA, Sleeper
from tests.support.desk import Desk
from tests.support.kit import Seed

pytestmark = pytest.mark.filterwarnings("ignore:the seed is dark")
WHY = "--rationale", "A reason.", "--notice", "Tokens change."


def issue(world, name="clinic", revoke=(), **quota):
    """Admit a new token. Returns its network file."""
    token, path = os.urandom(32), world.folder / f"{name}.json"
    entry = Admission(name=name, digest=signing.sha256(token), **quota)
    world.motions.amend(set_tokens=[entry], revoke_tokens=revoke)
    documents.write(path, network_file.pack(world.network, token))
    return path


def host_with(world, path):
    vault, phrase = world.enrol()
    vault.update_network(path)
    return vault, phrase


def test_a_full_token_stops_no_other_and_erasing_frees_its_room(world):
    vault, phrase = host_with(world, issue(world, seeds=2))
    first, second = vault.seal(DATA), vault.seal(DATA)
    acts.restart(world)
    with pytest.warns(UserWarning, match="token's quota is used up"):
        third = vault.seal(DATA)
    assert [each.state for each in (first, second, third)] == ["placed", "placed", "dark"]
    assert acts.alerts(world) == {"token_quota"}
    assert Sleeper(world).status.state == "placed"
    assert vault.erase(vault.seal(DATA).id, phrase).final  # one that no node has seen
    vault.erase(first.id, phrase)
    world.settle()
    assert not acts.alerts(world)
    assert (vault.sync(), vault.status(third.id).state) == (0, "placed")


def test_a_token_has_a_quota_of_bytes_which_compost_frees(world):
    vault, _ = host_with(world, issue(world, mib=1))
    assert vault.seal(os.urandom(2 * MIB), retention="1h").state == "placed"
    assert vault.seal(os.urandom(2 * MIB)).state == "dark"
    world.advance("2h")
    world.settle()
    assert vault.sync() == 0


@pytest.mark.parametrize("is_counted", [True, False], ids=["new data", "older data"])
def test_erased_and_composted_seeds_free_a_nodes_room(world, is_counted):
    world.quota = Quota(seeds=2, reserve_bytes=world.quota.reserve_bytes)
    vault, phrase = world.enrol()
    vault.erase(vault.seal(DATA).id, phrase)
    composted = vault.seal(DATA, retention="1h").id
    world.advance("2h")
    world.settle()
    vault.erase(composted, phrase)
    for node in () if is_counted else world.nodes.values():
        node.core.db.rows("DELETE FROM settings WHERE name = 'tombstones'")
    acts.restart(world)
    assert [vault.seal(DATA).state for _ in range(3)] == ["placed", "placed", "dark"]
    assert {node.core.store.tombstones() for node in world.nodes.values()} == {2}


def test_live_memory_warns_of_a_revoked_token_and_loses_nothing(world):
    vault, phrase = world.enrol()
    vault.memory.remember("The key is under the mat.")
    fresh = issue(world, revoke=["founding"])
    world.advance("1h")
    with pytest.warns(UserWarning, match="if this memory went dark now.*has revoked"):
        vault.memory.remember("The cat is called Miso.")
    with pytest.warns(UserWarning, match="dark.*revoked"):
        sealed = vault.memory.seal()
    vault.update_network(fresh)
    vault.update_network(world.network_file)  # the old file does not bring its token back
    assert (vault.sync(), vault.status(sealed.id).state) == (0, "placed")
    world.open_gates(vault, sealed.id, phrase)
    vault.memory.wake(sealed.id, phrase)
    assert len(vault.memory.items()) == 2


def test_with_a_revoked_token_seeds_still_wake_and_are_held_and_erased(world, sleeper):
    issue(world, revoke=["founding"])
    vault, unsent = sleeper.vault, sleeper.vault.seal(DATA)
    assert unsent.state == "dark"
    assert sleeper.wakes()
    assert vault.hold(sleeper.id).complete
    assert all(vault.erase(each.id, sleeper.phrase).final for each in (sleeper, unsent))


def test_a_token_makes_only_so_many_tombstones_in_a_day(world, monkeypatch):
    monkeypatch.setattr(admission, "SPARE_RECORDS_A_DAY", 1)
    first, second = (Seed(world, deliver=False) for _ in range(2))
    issue(world, revoke=["founding"])
    first.submit(first.erasure(), "node1", admission=world.admission)
    with pytest.raises(Unavailable, match="today"):
        second.submit(second.erasure(), "node1", admission=world.admission)
    world.advance("1d")
    second.submit(second.erasure(), "node1", admission=world.admission)


def test_a_charter_with_unsound_tokens_is_refused(world):
    founding = signing.sha256(world.admission)
    many = [Admission(name=str(n), digest=os.urandom(32)) for n in range(MAX_ADMISSIONS)]
    for tokens, cause in [
        ([Admission(name="twin", digest=founding)], "twice"),
        ([Admission(name="short", digest=bytes(31))], "malformed"),
        ([Admission(name="", digest=bytes(32))], "name"),
        (many, "at most"),
    ]:
        with pytest.raises((Invalid, Corrupt), match=cause):
            charter.check(acts.draft(world.network, set_tokens=tokens).charter)


def test_the_council_adds_limits_and_revokes_a_token_by_command(world, tmp_path, monkeypatch):
    desk, path = Desk(world, tmp_path, monkeypatch), tmp_path / "clinic.json"
    token, key = ("council", "token"), ("--key", desk.key("cc"))

    def enact(*arguments):
        answer = desk.run(*token, *arguments, *key, *WHY)
        assert answer["class"] == "H"
        world.motions.approve(answer["motion"], "sc", "pc")
        world.motions.wait_out_delay()
        return answer["changes"]

    assert "no token" in desk.invalid(*token, "revoke", "founding", *key, *WHY)
    assert "rationale" in desk.invalid(*token, "add", "clinic", "-o", path, *key)
    assert enact("add", "clinic", "-o", path, "--seeds", "5") == [
        "A new admission token, clinic, may store up to 5 seeds and 10240 MiB at each node."
    ]
    with pytest.raises(Corrupt, match="council refresh"):
        host_with(world, path)
    desk.run("council", "refresh", "--network", path)
    vault, _ = host_with(world, path)
    assert "--replaces" in desk.invalid(*token, "add", "clinic", "-o", "other.json", *key, *WHY)
    enact("limit", "clinic", "--seeds", "1")
    assert enact("revoke", "founding") == [
        "The admission token founding is revoked: its hosts can store no new seeds."
    ]
    assert desk.run(*token, "list")["tokens"] == [{"name": "clinic", "seeds": 1, "mib": 10240}]
    assert [vault.seal(DATA).state for _ in range(2)] == ["placed", "dark"]
    assert len(enact("add", "clinic", "--replaces", "clinic", "-o", "other.json")) == 2
    with pytest.warns(UserWarning, match="revoked"):
        vault.seal(DATA)
