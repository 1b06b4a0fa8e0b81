"""The bulletin: what nodes list, and how one home or a whole service reads it."""

from concurrent.futures import Future

import pytest

from conformance.simulation.world import Wire
from governance.rules.profile.bulletin import tag
from seed import Dormant, Refused, Vault, Vaults
from seed.memory_link import listener
from seedwire.net import rpc
from seedwire.v1.profile_pb2 import BulletinRequest
from shardnode.peers import bulletin
from tests.support import kit
from tests.support.profiles import Someone

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def read(world, cursor=b""):
    request = BulletinRequest(admission=world.admission, cursor=cursor)
    return kit.ask(world, "node1", rpc.BULLETIN, request)


def watch(world):
    """The calls that hosts make from now on."""
    calls = []

    def route(call):
        calls.extend([call] if call.caller is None else [])
        return world.deliver(call)

    world.route = route
    return calls


def test_a_node_lists_orders_since_a_cursor_under_a_fresh_salt(world, ada, monkeypatch):
    with pytest.raises(Refused):
        kit.ask(world, "node1", rpc.BULLETIN, BulletinRequest())
    first = read(world)
    ada.offer(ada.attachment())
    assert first.gap and not read(world, first.cursor).tags
    ada.offer(ada.go_dark())
    world.crash("node1")
    world.start("node1")
    one, other = read(world, first.cursor), read(world, first.cursor)
    assert not one.gap and one.tags == [tag(one.salt, ada.key)] != other.tags
    assert one.cursor != other.cursor and not read(world, one.cursor).tags
    assert read(world, kit.flipped(one.cursor)).gap
    monkeypatch.setattr(bulletin, "MAX_BULLETIN_TAGS", 0)
    assert read(world, first.cursor).gap and not read(world, one.cursor).gap
    world.advance("25h")
    assert read(world, one.cursor).gap


def test_a_memory_in_use_names_nobody_and_says_when_too_few_answer(world, ada):
    ada.vault.memory.remember("Lives by the sea")
    world.advance("30s")
    ada.vault.memory.recall("sea")
    calls = watch(world)
    for _ in range(4):
        world.advance("15s")
        ada.vault.memory.recall("sea")
        world.open(ada.host.home).memory.recall("sea")  # another process shares the reading
    assert [call.method for call in calls] == [rpc.BULLETIN] * 10
    world.crash("node1", "node2", "node3")
    world.advance("30s")
    assert ada.vault.memory.recall("sea")
    assert any("too few nodes answer" in each.text for each in ada.vault.events())
    world.start("node1")
    world.advance("30s")
    ada.vault.memory.recall("sea")
    assert not any("too few nodes answer" in each.text for each in ada.vault.events())


def test_a_memory_goes_on_while_the_nodes_hang(world, ada, monkeypatch):
    ada.vault.memory.remember("Lives by the sea")
    monkeypatch.setattr(listener, "WITHIN", 0.01)
    monkeypatch.setattr(Wire, "call", lambda *_: Future())  # which no one ever finishes
    world.time += 60_000
    assert ada.vault.memory.recall("sea")


def test_a_gap_forces_a_direct_check_but_one_node_cannot_force_many(world, ada):
    service = ada.attach("service")
    service.memory.remember("Lives by the sea")
    service.sync()
    ada.vault.panic()
    asked = []

    def route(call):
        response = world.deliver(call)
        if call.method == rpc.BULLETIN:
            del response.tags[:]
            response.gap = call.callee == "node1"
        asked.append(call.method)
        return response

    world.route = route
    world.advance("30s")
    with pytest.raises(Dormant):
        service.memory.recall("sea")
    service.memory.start()
    asked.clear()
    world.advance("30s")
    service.memory.recall("sea")
    assert rpc.BULLETIN in asked and rpc.PROFILE not in asked


@pytest.fixture
def people(world):
    return [Someone(world) for _ in range(3)]


def serve(world):
    return Vaults(world.folder / "root", clock=world.clock, transport=Wire(world))


@pytest.fixture
def vaults(world, people):
    made = serve(world)
    for number, each in enumerate(people):
        made.attach(str(number), each.exported()).memory.remember("Lives by the sea")
    made.sync()
    return made


def is_dark(vaults, name):
    return not list(vaults.home(name).glob("memory/*.key"))


def test_an_idle_round_makes_one_call_a_node_names_nobody_and_opens_no_vault(
    world, vaults, monkeypatch
):
    vaults.sync()
    world.advance("30s")
    calls = watch(world)
    monkeypatch.delattr(Vault, "__init__")
    assert serve(world).sync() == 0
    assert [(call.callee, call.method) for call in calls] == [
        (n, rpc.BULLETIN) for n in world.nodes
    ]
    assert {field.name for field, _ in calls[0].request.ListFields()} == {"admission", "cursor"}


def test_a_round_asks_only_about_those_who_have_news(world, people, vaults):
    people[1].vault.panic()
    calls = watch(world)
    assert vaults.sync() == 0
    assert [is_dark(vaults, name) for name in "012"] == [False, True, False]
    assert {call.request.profile for call in calls if call.method == rpc.PROFILE} == {people[1].key}


def test_one_participants_call_reads_the_bulletin_for_all(world, people, vaults):
    people[1].vault.panic()
    world.advance("30s")
    calls = watch(world)
    vaults["0"].memory.recall("sea")
    vaults["2"].memory.recall("sea")
    with pytest.raises(Dormant):
        serve(world)["1"].memory.recall("sea")
    assert sum(call.method == rpc.BULLETIN for call in calls) == len(world.nodes)


def test_the_services_thread_erases_a_participant_whom_nobody_is_using(world, people, vaults):
    assert not people[2].vault.erase_all(people[2].phrase).final
    world.advance("20s")
    vaults._rounds.listen()
    assert [is_dark(vaults, name) for name in "012"] == [False, False, True]
    assert people[2].vault.erase_all(people[2].phrase).final


def test_an_idle_home_is_opened_when_it_has_work_or_its_time_has_come(world, vaults):
    vaults["0"].memory.configure(idle="5m")
    vaults.sync()
    kit.offline(world)
    sealed = serve(world)["1"].seal(b"notes")
    kit.heal(world)
    vaults.sync()
    assert vaults["1"].status(sealed.id).state == "placed"
    assert not is_dark(vaults, "0")
    world.advance("5m")
    vaults.sync()
    assert is_dark(vaults, "0")
