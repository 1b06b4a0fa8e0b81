"""One request, one decision for each member and one wake, however many seeds the memory is in."""

import pytest

from governance.members.member import is_coercion_repeated
from seed import Vault
from seed.custody import request as requests
from seed.memory import dormancy
from seedwire.errors import Dormant, Refused
from seedwire.net import rpc
from seedwire.v1.wake_pb2 import VERDICT_ATTEST, VERDICT_DECLINE, VERDICT_LIFT
from tests.support.homes import in_world

FACTS = ["Met Quoxal", "Likes tea", "Owns a kayak"]


@pytest.fixture
def asleep(world):
    vault, phrase = world.enrol(contact_note="Call Ann")
    seeds = []
    for fact in FACTS:
        vault.memory.start()
        vault.memory.remember(fact)
        seeds.append(vault.memory.seal().id)
    return vault, phrase, seeds


def approved(world, vault, seed, phrase):
    made = vault.request_wake(seed, phrase)
    world.advance("3d")
    world.approve(made.id)
    return made.id


def known(vault):
    return {item.text for item in vault.memory.items()}


@pytest.mark.parametrize("is_restored", [False, True])
def test_one_request_and_one_wake_bring_back_every_seed(world, asleep, tmp_path, is_restored):
    vault, phrase, seeds = asleep
    vault.seal(b"not memory")
    if is_restored:
        wire, clock = in_world(world)
        with wire, clock:
            vault = Vault.restore(tmp_path / "new", phrase, network=world.network_file)
    made = vault.request_wake(seeds[1], phrase)
    assert (made.seed, set(made.also)) == (seeds[1], {seeds[0], seeds[2]})
    again = vault.request_wake(seeds[0], phrase)
    assert (again.words, again.also) == (made.words, made.also)
    for member in ("cc", "co"):
        [waiting] = world.seat(member).pending()
        assert (waiting.words, len(waiting.parts)) == (made.words, 3)
    world.advance("3d")
    world.approve(made.id)
    vault.memory.wake(seeds[1], phrase)
    assert known(vault) == set(FACTS)
    assert not any(copy.dormant for copy in vault.memory.status().copies)
    assert world.seat("cc").pending() == []


def test_each_seed_keeps_its_own_gates(world, asleep):
    vault, phrase, seeds = asleep
    approved(world, vault, seeds[2], phrase)
    vault.hold(seeds[0])
    assert world.seat("cc").pending()[0].shut == ["harm"]
    with pytest.warns(UserWarning, match=f"still dormant, in seed {seeds[0][:12]}: shut: harm"):
        vault.memory.wake(seeds[2], phrase)
    assert known(vault) == set(FACTS[1:])


def test_where_nodes_do_not_say_what_a_request_covers_each_is_answered_alone(world, asleep):
    vault, phrase, seeds = asleep
    route = world.route

    def as_released(call):
        answer = route(call)
        if call.method is rpc.PENDING and call.callee in list(world.nodes)[:3]:
            for entry in answer.wakes:
                entry.ClearField("covers")
        return answer

    world.route = as_released
    made = vault.request_wake(seeds[2], phrase)
    shown = {each.words for each in world.seat("cc").pending()}
    assert shown == {made.words, *made.also.values()}
    world.advance("3d")
    world.approve(made.id)
    with pytest.warns(UserWarning, match="still dormant.*quorum"):
        vault.memory.wake(seeds[2], phrase)
    assert known(vault) == {FACTS[2]}


def test_an_ombud_never_attests_anothers_request_with_a_covering_one(world, asleep):
    vault, phrase, seeds = asleep
    stolen = vault.request_wake(seeds[0], phrase, alone=True)
    assert stolen.also == {}
    other, words = world.enrol(contact_note="Call Mal")
    seed, host = bytes.fromhex(other.seal(b"x").id), other._host
    made = requests.request(host, seed, host.root(words), covers=[bytes.fromhex(stolen.id)])
    world.vote(made.id, VERDICT_ATTEST, "co")
    attested = {each.words: each.attested_by for each in world.seat("co").pending()}
    assert attested == {made.words: ["co"], stolen.words: []}


def test_one_decline_binds_every_seed_and_one_vote_lifts_it(world, asleep):
    vault, phrase, seeds = asleep
    made = approved(world, vault, seeds[2], phrase)
    world.vote(made, VERDICT_DECLINE, "co")
    listed = world.seat("cc").listed()
    assert all(each.findings for each in listed[0].parts) and not is_coercion_repeated(listed)
    world.vote(made, VERDICT_LIFT, "co")
    assert not any(each.findings for each in world.seat("cc").listed()[0].parts)


@pytest.mark.parametrize("is_restored", [False, True])
def test_one_revocation_ends_the_whole_request(world, asleep, tmp_path, is_restored):
    vault, phrase, seeds = asleep
    if is_restored:
        wire, clock = in_world(world)
        with wire, clock:
            vault = Vault.restore(tmp_path / "new", phrase, network=world.network_file)
    vault.request_wake(seeds[2], phrase)
    assert vault.revoke(seeds[2]).effective
    assert world.seat("cc").pending() == []


def test_going_dark_between_two_seeds_stops_the_wake(world, asleep, monkeypatch):
    vault, phrase, seeds = asleep
    approved(world, vault, seeds[2], phrase)
    wake_one = dormancy._wake
    monkeypatch.setattr(dormancy, "_wake", lambda *a: (wake_one(*a), vault.memory.go_dark()))
    with pytest.raises(Refused, match="sealed again"):
        vault.memory.wake(seeds[2], phrase)
    assert {seeds[0], seeds[1]} <= {c.seed for c in vault.memory.status().copies if c.dormant}


def test_a_fresh_store_that_holds_nothing_makes_no_seed(world, enrolled):
    vault, phrase, home = enrolled
    seed = vault.memory.seal().id
    vault.memory.start()
    vault.memory.recall("Quoxal", context="asking")
    assert vault.panic().effective
    assert [each.id for each in vault.list(phrase)] == [seed]
    assert not [*home.glob("memory/*.key"), *home.glob("memory/*.db*")]
    with pytest.raises(Dormant, match=seed[:12]):
        vault.memory.items()
    vault.memory.start()
    with vault.memory.records("thread") as records:
        records.delete("chat")  # which must still reach the woken store
    assert vault.memory.seal().id != seed
