"""One person's device and service: `panic` and `erase --all` on the one reach the other."""

import errno

import pytest

from conformance.simulation.world import Wire
from seed import Dormant, Erased, Unavailable, Vaults
from seed.holders import profile
from seed.home import next_check
from seed.keys import profile as signed
from seedwire import documents, files
from seedwire.durations import DAY, MINUTE
from seedwire.net import rpc
from seedwire.net.channels import Outdated
from tests.support import kit
from tests.support.evidence import readable, texts
from tests.support.profiles import Someone

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def service(ada):
    vault = ada.attach("service")
    vault.memory.remember("Lives by the sea")
    return vault


def is_live(vault):
    """After a use of the memory, as a program with no sync code makes it."""
    try:
        vault.memory.recall("sea")
    except (Dormant, Erased):
        assert not list(vault._host.home.glob("memory/*.key"))
        return False
    return True


def refuse(*_, **__):
    raise OSError(errno.EROFS, "read-only")


def interrupt():
    raise KeyboardInterrupt


def kinds(vault):
    return {each.kind for each in vault.events()}


def test_panic_darkens_a_service_within_a_minute_and_binds_once(world, ada, service):
    assert ada.vault.panic().effective
    order = ada.at("node1").order(0)
    world.advance("30s")
    assert not is_live(service)
    [seed] = service.list()
    assert (seed.state, seed.gates["harm"], seed.resting) == ("placed", False, True)
    assert "ordered_dark" in kinds(service) - kinds(ada.vault)
    assert ada.at("node1").order(0) == order  # obeying issues no further order
    for vault in (service, ada.vault):
        vault.memory.start()
        world.advance("2d")
        vault.sync()
        assert is_live(vault)
    ada.vault.panic()
    service.sync()
    assert not is_live(service)


def test_signals_order_the_other_hosts_dark_unless_they_are_only_observed(world, ada, service):
    for is_observed in (True, False):
        ada.vault.observe_signals(is_observed)
        for _ in range(3):
            ada.vault.signal("coercion")
        world.advance("30s")
        assert is_live(service) == is_observed


def test_the_key_is_gone_before_any_node_is_called(world, ada):
    ada.vault.memory.remember("Lives by the sea")
    keys = []

    def route(call):
        keys.append(list(ada.host.home.glob("memory/*.key")))
        return world.deliver(call)

    world.route = route
    ada.vault.panic()
    assert keys and not any(keys)


@pytest.mark.parametrize("reached", ["node0", "node2"])
def test_a_panic_that_too_few_nodes_hear_is_owed_and_binds_once(world, ada, service, reached):
    service.panic()  # so that the order owed must outrank one that it has not seen
    service.memory.start()
    world.advance("1m")
    kit.cut(world, lambda call: call.caller is None and call.callee > reached)
    with pytest.warns(UserWarning, match="other hosts may not have gone dark"):
        assert not ada.vault.panic().effective
    assert "undelivered" in kinds(ada.vault)
    kit.heal(world)
    world.advance("1m")
    assert is_live(service) == (reached == "node0")
    if reached != "node0":
        service.memory.start()
    assert world.open(ada.host.home).sync() == 0
    world.advance("1m")
    assert is_live(service) == (reached != "node0")


def test_an_order_does_not_bind_what_was_begun_after_it(world, ada, service):
    service.memory.seal()
    ada.vault.panic()
    service.memory.start()
    newcomer = ada.attach("newcomer")
    world.advance("10m")
    kit.offline(world)
    offline = ada.attach("offline")
    for vault in (newcomer, offline):
        vault.memory.remember("Lives by the sea")
    kit.heal(world)
    world.advance("1m")
    assert all(map(is_live, (service, newcomer, offline)))


FIRST_USES = {
    "remember": lambda memory: memory.remember("Lives by the sea"),
    "recall": lambda memory: memory.recall("sea"),
    "checkpoint": lambda memory: memory.checkpoint(),
    "start": lambda memory: memory.start(),
    "tether": lambda memory: memory.configure(tether=True),
}


@pytest.mark.parametrize("is_configured", [False, True])
@pytest.mark.parametrize("use", FIRST_USES)
def test_every_first_use_outlasts_an_earlier_order(world, ada, use, is_configured):
    laptop = ada.attach("laptop")
    laptop.sync()
    if is_configured:
        laptop.memory.configure(idle="30d")
    ada.vault.panic()
    FIRST_USES[use](laptop.memory)
    world.advance("1m")
    assert is_live(laptop)


def test_a_checkpoint_obeys_an_order_as_any_use_does(world, ada, service):
    ada.vault.panic()
    world.advance("30s")
    with pytest.raises(Dormant):
        service.memory.checkpoint()


def test_an_order_binds_a_host_that_had_never_reached_the_nodes(world, ada):
    kit.offline(world)
    late = ada.attach("late")
    late.memory.remember("Lives by the sea")
    kit.heal(world)
    ada.vault.panic()
    world.advance("1h")
    assert not is_live(late)


def test_an_old_order_darkens_a_host_that_was_away_and_spares_a_later_wake(world, ada, service):
    kept = ada.vault.seal(b"notes")
    ada.vault.panic()
    world.advance("2d")
    world.open_gates(ada.vault, kept.id, ada.phrase)
    assert not is_live(service)
    assert [each.gates["harm"] for each in service.list() if each.id != kept.id] == [False]
    assert ada.vault.wake(kept.id, ada.phrase) == b"notes"


def test_a_stolen_keyring_and_two_lying_nodes_cannot_hide_an_order(world, ada, service):
    now = world.clock.wall()
    future = ada.go_dark(number=now + DAY)

    def route(call):
        response = world.deliver(call)
        if call.callee in ("node1", "node2") and call.method == rpc.PROFILE:
            del response.statements[:]
            response.statements.add(signed=future)
            response.wall_ms = 2**62
        elif call.callee in ("node1", "node2") and call.method == rpc.BULLETIN:
            del response.tags[:]
        return response

    world.route = route
    for node in world.nodes:
        ada.offer(ada.go_dark(number=now + MINUTE), future, node=node)  # as high as nodes allow
    service.memory.seal()
    service.memory.start()
    world.advance("1s")
    assert ada.vault.panic().effective
    world.advance("30s")
    assert not is_live(service)


def test_a_retired_keyring_darkens_only_hosts_that_still_have_it(world, ada, service):
    stolen = ada.attach("stolen")
    ada.host.replace_keyring(ada.root.keyring(1))
    ada.publish(ada.office(1))
    ada.vault.memory.remember("Lives by the sea")
    with pytest.warns(UserWarning, match="retired"):
        assert not stolen.panic().effective
    world.advance("30s")
    assert (is_live(ada.vault), is_live(service)) == (True, False)
    service.memory.start()
    world.advance("4d")
    stolen.panic()
    world.advance("30s")
    assert is_live(service)
    ada.vault.panic()
    world.advance("30s")
    assert not is_live(service)


def test_a_home_with_no_token_hears_of_an_order(world, ada, service):
    service._host.admission = b""
    service._host.save_network()
    service.sync()
    ada.vault.panic()
    world.advance("30s")
    assert not is_live(service)


def test_a_disk_that_takes_no_mark_still_obeys_and_only_once(world, ada, service, monkeypatch):
    ada.vault.panic()
    set_time, write = files.set_time, documents.write
    monkeypatch.setattr(
        files, "set_time", lambda p, at: (refuse if p.name == next_check.FILE else set_time)(p, at)
    )
    monkeypatch.setattr(
        documents,
        "write",
        lambda p, *a, **k: (write if "outbox" in p.parts else refuse)(p, *a, **k),
    )
    world.advance("30s")
    assert not is_live(service)
    service.memory.start()
    world.advance("30s")
    assert is_live(service)


def test_an_older_home_gets_its_profile_at_the_first_use_of_the_phrase(world, ada):
    bare = ada.root.keyring(0)
    bare.document.ClearField("office")
    old = ada.attach("old", bare.document)
    with pytest.warns(UserWarning, match="no profile yet"):
        assert not old.panic().effective
    assert len(ada.at("node1").hosts) == 1
    old.list(ada.phrase)
    assert len(ada.at("node1").hosts) == 2
    assert old.panic().effective


def test_hosts_say_how_many_tags_are_used_but_not_at_each_seal(world, ada):
    def marks():
        return [signed.tags_used(ada.host.keyring, each) for each in ada.at("node1").hosts.values()]

    ada.host.catalogue.skip_to(30)
    ada.vault.seal(b"notes")
    assert marks() == [0]
    ada.vault.seal(b"notes")
    assert marks() == [32]


# Erasing.


def test_after_erase_all_a_service_holds_nothing_and_only_then_is_it_final(world, ada, service):
    delivered = service.seal(b"notes")
    kit.offline(world)
    waiting = service.seal(b"more notes")
    service.signal("coercion")
    kit.heal(world)
    first = ada.vault.erase_all(ada.phrase)
    assert (first.final, len(first.waiting_for), [each.id for each in first]) == (
        False,
        1,
        [delivered.id],
    )
    slipped = service.seal(b"sealed before the service has heard")
    world.advance("30s")
    with pytest.raises(Erased):
        service.memory.recall("sea")
    host = service._host
    assert host.outbox.is_empty and not list(host.home.glob("memory/*.db"))
    assert not any(map(host.catalogue.deed, host.catalogue.seeds()))
    assert service.posture().signals == 0
    assert b"sea" not in readable(host.home / "memory")
    second = ada.vault.erase_all(ada.phrase)
    assert (second.final, second.waiting_for) == (True, [])
    states = {each.id: each.state for each in ada.vault.list()}
    assert waiting.id not in states and set(states.values()) == {"erased"} and slipped.id in states
    service.memory.start()
    service.memory.remember("A new life by the sea")
    world.advance("2d")
    service.sync()
    assert texts(service.memory.items()) == ["A new life by the sea"]
    assert not ada.vault.erase_all(ada.phrase).final


def test_a_host_that_holds_something_again_is_waited_for_again(world, ada, service):
    ada.vault.erase_all(ada.phrase)
    service.memory.start()
    service.memory.remember("Lives by the sea")
    assert not ada.vault.erase_all(ada.phrase).final
    world.advance("30s")
    assert not is_live(service)
    assert ada.vault.erase_all(ada.phrase).final


def test_a_stolen_keyring_cannot_answer_for_a_host(world, ada, service):
    ada.vault.erase_all(ada.phrase)
    ada.publish(ada.attachment(erased=2**60))
    assert len(ada.vault.erase_all(ada.phrase).waiting_for) == 1


def test_a_host_that_is_not_named_goes_dark_and_is_named_next_time(world, ada):
    kit.offline(world)
    unknown = ada.attach("unknown")
    unknown.memory.remember("Lives by the sea")
    kit.heal(world)
    ada.vault.erase_all(ada.phrase)
    world.advance("30s")
    with pytest.raises(Dormant):
        unknown.memory.recall("sea")
    assert not ada.vault.erase_all(ada.phrase).final


def test_a_host_finishes_an_erasure_that_was_cut_short_before_it_answers(world, ada, service):
    ada.vault.erase_all(ada.phrase)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(service._host.outbox, "stop_drafts", interrupt)
        service.sync()
    assert not ada.vault.erase_all(ada.phrase).final
    world.advance("30s")
    kit.offline(world)
    assert world.open(service._host.home).sync() == 1
    assert service._host.outbox.is_empty


def test_erase_all_is_not_final_without_the_profile(world, ada, service):
    lost = iter(range(3))  # the answers that the order is made from, and no later ones
    kit.cut(world, lambda call: call.method == rpc.PROFILE and next(lost, None) is not None)
    with pytest.raises(Unavailable, match="other hosts"):
        ada.vault.erase_all(ada.phrase)


def test_a_full_profile_is_never_final(world, monkeypatch):
    monkeypatch.setattr("governance.rules.profile.fold.MAX_HOSTS", 2)
    ada = Someone(world)
    ada.publish(ada.attachment(left=True))
    with pytest.warns(UserWarning, match="no room"):
        assert not ada.vault.erase_all(ada.phrase).final
    assert profile.fetch(ada.host).profile.is_crowded


def test_nodes_of_the_first_release_take_no_order_and_the_results_say_so(world):
    def route(call):
        if call.method.service == rpc.PROFILE_SERVICE:
            raise Outdated("it runs an older release")
        return world.deliver(call)

    world.route = route
    vault, phrase = world.enrol()
    vault.memory.remember("Lives by the sea")
    with pytest.warns(UserWarning, match="older release"):
        assert not vault.panic().effective
    assert (vault.sync(), vault.events()) == (0, [])
    with pytest.warns(UserWarning, match="erase on each of them"):
        erased = vault.erase_all(phrase)
    assert ([each.final for each in erased], erased.final) == ([True], False)


def test_a_home_that_a_service_has_removed_is_not_waited_for(world, ada):
    vaults = Vaults(world.folder / "root", clock=world.clock, transport=Wire(world))
    vaults.attach("ada", ada.exported()).memory.remember("Lives by the sea")
    vaults.remove("ada")
    assert ada.vault.erase_all(ada.phrase).final


def test_a_process_that_could_not_save_does_not_make_an_erasure_bind_twice(world, ada, service):
    other = world.open(service._host.home)
    with pytest.MonkeyPatch.context() as patch, other._host.profile.editing() as stored:
        stored.obeyed += 1
        patch.setattr(documents, "write", refuse)
    assert other._host.profile.read().obeyed > service._host.profile.read().obeyed
    ada.vault.erase_all(ada.phrase)
    service.memory.start()
    service.memory.remember("Lives by the sea")
    other.memory.start()
    assert texts(other.memory.items()) == ["Lives by the sea"]
