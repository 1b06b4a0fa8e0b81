"""`erase_all` leaves nothing to read or to wake, and says `final` only then."""

import pytest

from seed import Erased, Invalid, Unavailable
from seed.home.catalogue import Catalogue
from seed.memory.store.life_cycle import Store
from seedwire.net import rpc
from seedwire.v1.node_pb2 import STANDING_ERASED, StatusRequest
from tests.seed.memory.spiking import spike
from tests.support import people
from tests.support.evidence import readable, store_key, texts
from tests.support.kit import heal, offline


def test_live_memory_and_its_checkpoints_go_for_every_process(world, enrolled):
    vault, phrase, home = enrolled
    other, key = world.open(home), store_key(home / "memory")
    checkpoint = other.memory.checkpoint().id
    certificates = vault.erase_all(phrase)
    assert checkpoint in [each.id for each in certificates]
    assert all(each.final for each in certificates)
    assert b"Quoxal" not in readable(home) and key not in readable(home)
    assert not list(home.glob("outbox/*")) and not list(home.glob("memory/*.db*"))
    overview = other.memory.status()
    assert (overview.state, overview.copies) == ("erased", ())
    with pytest.raises(Erased, match="memory start"):
        other.memory.remember("An agent that has not noticed")
    other.memory.start()
    assert texts(other.memory.items()) == []


def test_one_that_is_interrupted_leaves_no_seed_that_exists_nowhere(enrolled, monkeypatch):
    vault, phrase, _ = enrolled

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Catalogue, "queue", interrupt)
        with pytest.raises(KeyboardInterrupt):
            vault.erase_all(phrase)
    spike(vault)  # whose holds would wait for such a seed for ever
    assert vault.sync() == 0


def test_memory_whose_erasure_is_only_queued_is_not_called_placed(enrolled, monkeypatch):
    vault, phrase, _ = enrolled
    vault.memory.seal()

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Catalogue, "mark_gone", interrupt)
        with pytest.raises(KeyboardInterrupt):
            vault.erase_all(phrase)
    assert vault.memory.status().state == "erased"
    with pytest.raises(Erased):
        vault.memory.seal()


@pytest.mark.filterwarnings("ignore:not yet effective")
def test_a_spike_sends_an_erasure_that_waits_since_it_holds_no_such_seed(world):
    vault, phrase = world.enrol()
    seed_id = vault.seal(b"notes").id
    offline(world)
    assert not vault.erase(seed_id, phrase).effective
    heal(world)
    spike(vault)
    views = [
        node.handle(rpc.STATUS, StatusRequest(seed_id=bytes.fromhex(seed_id)))
        for node in world.nodes.values()
    ]
    assert {view.standing for view in views} == {STANDING_ERASED}


def test_a_wrong_phrase_erases_nothing(world, enrolled):
    vault, _, _ = enrolled
    with pytest.raises(Invalid):
        vault.erase_all(world.enrol()[1])
    assert texts(vault.memory.items()) == ["Met Quoxal"]


def test_nothing_about_the_person_stays_in_the_home(world):
    vault, phrase = world.enrol(contact_note="ring the front desk")
    _, paths = people.make(world.folder, near="eu", far="us")
    vault.appoint_kin(paths, phrase, threshold=2)
    vault.appoint_heirs(paths, phrase, threshold=2, inactivity="60d", card=world.folder / "heirs")
    vault.memory.remember("Met Quoxal")
    vault.invite(vault.seal(b"notes").id)
    vault.signal("coercion")
    vault.erase_all(phrase)
    left = {field.name for field, _ in vault._host.keyring.document.ListFields()}
    assert left == {
        "box_key",
        "finder_key",
        "guard_root",
        "office",
        "rest_on_spike",
        "settings_sequence",
    }
    assert vault.posture().signals == 0 and not list(vault._host.recipients.glob("*"))


@pytest.mark.filterwarnings("ignore:not yet effective")
def test_with_no_node_up_the_host_is_cleared_and_the_result_is_not_done(world, enrolled):
    vault, phrase, home = enrolled
    notes = vault.seal(b"notes").id
    offline(world)
    with pytest.raises(Unavailable, match="erase again"):
        vault.erase_all(phrase)
    assert b"Quoxal" not in readable(home) and not list(home.glob("outbox/*"))
    heal(world)
    certificates = vault.erase_all(phrase)
    assert notes in [each.id for each in certificates if each.final]


@pytest.mark.filterwarnings("ignore:live memory needs attention")
@pytest.mark.parametrize("lost", ["*.db", "*.key", "state.json"])
def test_a_store_with_a_file_missing_is_erased_too(enrolled, lost):
    vault, phrase, home = enrolled
    key = store_key(home / "memory")
    vault.close()
    next(home.glob(f"memory/{lost}")).unlink()
    assert all(each.final for each in vault.erase_all(phrase))
    assert key not in readable(home) and not list(home.glob("outbox/*"))
    assert vault.memory.status().state == "erased"


def test_it_is_not_done_while_the_disk_keeps_the_key(enrolled, monkeypatch):
    def read_only(_):
        raise Unavailable("Read-only file system")

    vault, phrase, _ = enrolled
    notes = vault.seal(b"notes").id
    for name in ("go_dark", "destroy"):
        monkeypatch.setattr(Store, name, read_only)
    with pytest.raises(Unavailable, match="still holds data"):
        vault.erase_all(phrase)
    assert vault.status(notes).state == "erased"
