"""What an earlier release stored must open whole. Each folder of `fixtures` is one format version."""

import json
from pathlib import Path

import pytest

from conformance.simulation.world import Wire
from governance.rules.seeds import retention
from seed.circles.inherit import Heir
from seedwire import documents
from seedwire.cli.main import run
from seedwire.v1.heirs_pb2 import HeirCardFile
from seedwire.v1.wake_pb2 import VERDICT_APPROVE, VERDICT_ATTEST
from tests.formats.stored import StoredHome
from tests.support import people

FIXTURES = sorted((Path(__file__).parent / "fixtures").glob("custody-*"))


class Stored(StoredHome):
    def __init__(self, fixture, folder):
        super().__init__(fixture, folder, "home", "card.txt")
        self.ids = self.ids_by_label()


@pytest.fixture(params=FIXTURES, ids=lambda path: path.name)
def stored(request, tmp_path):
    return Stored(request.param, tmp_path)


def test_there_is_a_fixture():
    assert FIXTURES


def test_a_seed_that_moved_wakes_on_its_stored_request_and_charter(stored):
    assert stored.vault.status(stored.ids["waking"]).generation == 1
    assert stored.nodes["node1"].core.network.charter.body.version == 2
    assert (
        stored.vault.wake(stored.ids["waking"], stored.phrase) == b"moved, held, renewed and waking"
    )


def test_the_outbox_is_delivered(stored, tmp_path):
    assert stored.vault.sync() == 0
    stored.let_wake(stored.ids["dark"])
    stored.vault.wake(stored.ids["dark"], stored.phrase, into=tmp_path / "out")
    assert (tmp_path / "out/日記.txt").read_text() == "in the outbox"
    assert (tmp_path / "out/empty").is_dir()


def test_dormant_memory_wakes(stored):
    [seed] = [each for each in stored.vault.list(stored.phrase) if each.content == "memory"]
    stored.let_wake(seed.id)
    stored.vault.memory.wake(seed.id, stored.phrase)
    assert [hit.text for hit in stored.vault.memory.recall("mornings")] == ["Prefers mornings"]


@pytest.mark.filterwarnings("ignore:.*is from an earlier release")
def test_the_exported_keyring_finds_and_holds(stored, tmp_path):
    stored.attach(tmp_path / "host", stored.files / "keyring.json")
    host = stored.open(tmp_path / "host")
    assert sorted(each.state for each in host.list()) == ["erased", "placed", "placed", "placed"]
    assert host.hold(stored.ids["waking"]).complete


def test_an_ombud_reads_the_note_of_a_stored_seed_and_of_a_new_one(stored):
    for seed_id in stored.ids["bequest"], stored.vault.seal(b"new").id:
        request = stored.vault.request_wake(seed_id, stored.phrase)
        assert stored.seat("co").find(request.id).contact_note == "ring the front desk"


@pytest.mark.parametrize("fixture", FIXTURES[1:], ids=lambda path: path.name)
def test_a_spike_still_rests_its_seed(fixture, tmp_path):
    stored = Stored(fixture, tmp_path)
    stored.advance("365d")
    for node in stored.nodes.values():
        holding = node.core.store.load(bytes.fromhex(stored.ids["bequest"])).holding
        assert retention.rests(holding)
        assert len(retention.spikes(holding)) == 1


def test_kin_wake_a_seed(stored):
    seed_id, kin = stored.ids["bequest"], (stored.keys["near"], stored.keys["far"])
    request = stored.vault.request_wake(seed_id, stored.phrase, kin=True)
    stored.advance("96h")
    people.vote(stored, request.id, VERDICT_APPROVE, *kin)
    people.vote(stored, request.id, VERDICT_ATTEST, kin[0])
    assert stored.vault.wake(seed_id, stored.phrase) == b"for kin and heirs"


def test_heirs_open_a_seed(stored, tmp_path):
    seed_id, heirs = (
        stored.ids["bequest"],
        documents.read(stored.files / "heirs.json", HeirCardFile),
    )
    with (
        Heir.at_work(heirs, stored.keys["near"], stored.clock, Wire(stored)) as near,
        Heir.at_work(heirs, stored.keys["far"], stored.clock, Wire(stored)) as far,
    ):
        stored.advance("30d")
        for heir in near, far:
            request = heir.request(heir.find(seed_id))
        stored.advance("96h")
        stored.approve(request.id)
        ticket = far.consent(far.find(seed_id), near.invite(near.find(seed_id)))
        near.open(near.find(seed_id), [ticket], tmp_path / "out")
    assert (tmp_path / "out").read_bytes() == b"for kin and heirs"


@pytest.mark.parametrize("kind", ["erasure", "hold", "dormancy"])
@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.name)
def test_evidence_verifies(fixture, kind, capsys):
    assert (
        run(["verify", f"{fixture}/{kind}.json", "--network", f"{fixture}/network.json", "--json"])
        == 0
    )
    assert json.loads(capsys.readouterr().out)["kind"] == kind
