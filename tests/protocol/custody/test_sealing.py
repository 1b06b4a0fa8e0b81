"""Going dark, the outbox, and what a node checks before it acknowledges."""

import pytest

from conformance.simulation.world import World
from governance.rules.seeds import deed
from seedwire import documents
from seedwire.crypto import sharing
from seedwire.crypto.scalar import Scalar
from seedwire.crypto.secret import Secret
from seedwire.crypto.signing import SigningKey
from seedwire.durations import DAY, HOUR
from seedwire.errors import Corrupt, Invalid, Refused, Unavailable
from seedwire.limits import MIB
from seedwire.net import rpc
from seedwire.v1.files_pb2 import FrozenKeysFile
from seedwire.v1.node_pb2 import STANDING_UNSPECIFIED
from seedwire.v1.seed_pb2 import Deed, Descriptor
from tests.support.kit import DATA, Seed, altered, ask, cut, flipped, heal, lie, offline, raw_signed


@pytest.fixture
def unsent(world):
    return Seed(world, deliver=False)


def refuses(seed, request, error):
    node = seed.holders[0]
    with pytest.raises(error):
        ask(seed.world, node, rpc.DEPOSIT, request)
    assert seed.view(node).standing == STANDING_UNSPECIFIED
    assert not seed.world.disks[node].fragment_files()


def test_a_seed_sealed_offline_waits_in_the_outbox_and_opens_nothing(world):
    offline(world)
    seed = Seed(world)
    assert seed.status().state == "dark"
    with pytest.raises(Unavailable):
        seed.vault.wake(seed.id, seed.phrase)
    box = seed.host.root(seed.phrase).open(seed.deed).box
    stored = b"".join(path.read_bytes() for path in seed.host.home.rglob("*") if path.is_file())
    assert not any(secret in stored for secret in (DATA, box.secret, box.owner_seed))
    assert seed.vault.sync() == 1
    heal(world)
    assert seed.vault.sync() == 0
    assert seed.wake() == DATA


@pytest.mark.parametrize(
    ("down", "state", "entropy"), [(0, "placed", 1), (2, "degraded", 0.683), (3, "dark", 0.431)]
)
def test_state_spread_and_removal_follow_the_acknowledgements(
    world, tmp_path, down, state, entropy
):
    vault, _ = world.enrol()
    (source := tmp_path / "source").write_bytes(DATA)
    cut(world, lambda call: call.method == rpc.DEPOSIT and int(call.callee[4:]) <= down)
    sealed = vault.seal(source, remove=True)
    world.settle()
    assert (sealed.state, source.exists()) == (state, state == "dark")
    assert vault.status(sealed.id).live_entropy == entropy


def test_a_false_acknowledgement_does_not_count(world):
    def forge(response):
        response.acknowledgement.CopyFrom(borrowed.setdefault("first", response.acknowledgement))

    borrowed = {}
    vault, _ = world.enrol()
    lie(world, list(world.nodes), rpc.DEPOSIT, forge)
    assert vault.seal(DATA).state == "dark"


def test_what_was_acknowledged_survives_a_power_cut_everywhere(world):
    vault, phrase = world.enrol()
    seed_id = vault.seal(DATA).id
    world.crash(*world.disks)
    world.start(*world.disks)
    assert vault.status(seed_id).state == "placed"
    world.open_gates(vault, seed_id, phrase)
    assert vault.wake(seed_id, phrase) == DATA


def test_a_repeated_delivery_is_acknowledged_and_stored_once(unsent):
    node = unsent.holders[0]
    request = unsent.forged_deposit(node)
    first, second = (ask(unsent.world, node, rpc.DEPOSIT, request) for _ in range(2))
    assert first.acknowledgement.body
    assert first == second
    assert len(unsent.world.disks[node].fragment_files()) == 1


@pytest.mark.parametrize("lock", [0, 72 * HOUR - 1, 2**63, 2**64 - 1])
def test_the_node_refuses_a_zero_short_negative_or_overflowing_lock(unsent, lock):
    refuses(unsent, unsent.forged_deposit(unsent.holders[0], time_lock_ms=lock), Invalid)


def test_the_node_refuses_unsound_terms(unsent):
    body, node = unsent.deed.body, unsent.holders[0]
    for fields in [
        {"threshold": 2, "commitments": body.commitments[:2]},
        {"holders": [*body.holders[:4], body.holders[1]]},
        {"holders": [*body.holders[:4], "elsewhere"]},
        {"retention_ms": 0},
        {"guard_key": bytes(33)},
        {"guard_epoch": 256},
        {"owner_box": body.owner_box + b"x"},
        {"padding": Deed(owner_box=bytes(7 * MIB)).SerializeToString()},
    ]:
        refuses(unsent, unsent.forged_deposit(node, **fields), Invalid)


def test_the_node_clamps_retention(unsent):
    node = unsent.holders[0]
    ask(unsent.world, node, rpc.DEPOSIT, unsent.forged_deposit(node, retention_ms=2**64 - 1))
    assert unsent.view(node).retention_left_ms == 180 * DAY


def test_the_node_checks_token_share_and_pieces(unsent):
    node = unsent.holders[0]
    request = unsent.deposit(node)
    refuses(unsent, altered(request, admission=b"guess"), Refused)
    refuses(unsent, altered(request, envelope=unsent.deposit(unsent.holders[1]).envelope), Corrupt)
    refuses(
        unsent,
        unsent.forged_deposit(node, commitments=sharing.deal(Scalar.random(), 3, 5)[0]),
        Corrupt,
    )
    refuses(unsent, altered(request, pieces=[flipped(request.pieces[0])]), Corrupt)
    refuses(unsent, altered(request, pieces=[]), Unavailable)
    refuses(unsent, altered(request, first_chunk=2**32 - 1), Invalid)
    refuses(unsent, altered(request, descriptor=request.deed), (Corrupt, Invalid))


def test_a_second_deed_cannot_replace_the_first(unsent):
    node = unsent.holders[0]
    rival = unsent.forged_deposit(node, retention_ms=1)
    unsent.vault.sync()
    with pytest.raises(Invalid, match="another deed"):
        ask(unsent.world, node, rpc.DEPOSIT, rival)


def test_a_hold_made_offline_lands_together_with_the_share(unsent):
    offline(unsent.world)
    assert not unsent.vault.hold(unsent.id).effective
    node = unsent.holders[0]
    ask(unsent.world, node, rpc.DEPOSIT, unsent.deposit(node))
    assert unsent.view(node).hold_left_ms == DAY


def darkened(world):
    vault, _ = world.enrol()
    vault.memory.remember("Likes tea")
    return vault, vault._host.outbox.entry(bytes.fromhex(vault.memory.go_dark()))


def test_a_frozen_store_stays_until_every_holder_has_it_and_needs_no_second_copy(world):
    vault, entry = darkened(world)
    world.crash("node1")
    with pytest.warns(UserWarning, match="still degraded"):
        assert vault.sync() == 1
    assert entry.frozen.exists() and not entry.payload.exists()
    world.start("node1")
    assert vault.sync() == 0 and not entry.folder.exists()


@pytest.mark.filterwarnings("ignore:a seed is still")
def test_a_descriptor_cannot_carry_bytes_that_no_quota_counts(world):
    vault, entry = darkened(world)
    raw = entry.seed_id
    key = SigningKey(Secret(documents.read(entry.frozen_keys, FrozenKeysFile).descriptor_seed))
    world.crash("node1")
    vault.sync()
    body = Descriptor.FromString(entry.read().descriptor.body)
    terms, padding = vault._host.known_deed(raw).body, Descriptor(size_box=bytes(MIB))
    assert deed.verify_descriptor(raw_signed(key, body, world.network), terms, world.network)
    inflated = raw_signed(key, body, world.network, padding.SerializeToString())
    with pytest.raises(Corrupt):
        deed.verify_descriptor(inflated, terms, world.network)


def test_seeds_spread_over_a_roster_larger_than_n(tmp_path):
    first = Seed(World(tmp_path, nodes=7))
    seeds = [Seed(first.world, beside=first, deliver=False) for _ in range(20)]
    assert {name for seed in seeds for name in seed.holders} == set(first.world.nodes)
    assert len({seed.deed.body.guard_key for seed in seeds}) == len(seeds)


def test_a_deed_has_exactly_t_commitments(unsent):
    for count in (2, 4):
        body = altered(unsent.deed.body, commitments=sharing.deal(Scalar.random(), count, 5)[0])
        with pytest.raises(Corrupt, match="exactly 3"):
            deed.verify(unsent.owner.sign(body, unsent.world.network.id), unsent.world.network)


def test_the_node_checks_the_placement_itself(unsent):
    request = unsent.deposit(unsent.holders[0])
    listed = unsent.world.nodes[unsent.holders[0]].core.network.charter.nodes
    for name in unsent.holders[:3]:
        listed[name].regime = "one"
    refuses(unsent, request, Invalid)
