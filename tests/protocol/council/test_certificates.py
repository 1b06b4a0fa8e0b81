"""An amendment's class and certificate, as any client or node judges them."""

from contextlib import nullcontext
from itertools import combinations

import pytest

from conformance import founding
from conformance.simulation.world import World
from governance.rules.network import amendments, changes, charter, parameters
from governance.rules.network.directory import Network
from seed import Corrupt, Invalid
from seedwire.crypto import signing
from seedwire.limits import MAX_FACT, MAX_MEMBERS, MAX_NODES, MAX_REASON
from seedwire.v1 import council_pb2 as pb
from seedwire.v1.charter_pb2 import Charter, Directory
from tests.support.acts import assent, certify, digest, draft, node_vote, offered
from tests.support.kit import stranger

MEMBERS = ("cc", "sc", "pc", "co")


@pytest.fixture(scope="module")
def still(tmp_path_factory):
    """No test here changes it."""
    return World(tmp_path_factory.mktemp("still"), nodes=7)


def verify(world, certified, network=None):
    network = network or world.network
    return amendments.verify(certified, network.charters, network.head)


def sound(world, amendment, members=("cc", "sc", "pc")):
    return certify(world, amendment, members, ("node1", "node2", "node3", "node4"))


def class_of(network, *settings, **edits):
    new = charter.check(draft(network, *settings, **edits).charter)
    return changes.needed(changes.between(network.charter, new)).name


def altered(amendment, **fields):
    body = Charter.FromString(amendment.charter)
    for name, value in fields.items():
        setattr(body, name, value)
    amendment.charter = body.SerializeToString()
    return amendment


@pytest.mark.parametrize(
    ("setting", "needed"),
    [
        ("repair_after=12h", "M"),
        ("plurality_floor=0.66", "M"),
        ("token_ttl=20m", "M"),
        ("retention=120d", "M"),
        ("plurality_floor=0.61", "H"),
        ("entropy_floor=0.9", "H"),
        ("retention=1d", "H"),
        ("max_break_glass_activations=3", "H"),
        ("time_lock=100h", "H"),
        ("harm_hold=48h", "H"),
        ("change_delay=2d", "H"),
        ("strict_step=1", "H"),
    ],
)
def test_the_class_follows_from_the_difference(still, setting, needed):
    assert class_of(still.network, setting) == needed
    assert class_of(still.network, setting, "refresh_every=20d") == needed


@pytest.mark.parametrize("setting", ["retention=120d", "token_ttl=20m", "k_anonymity_min=30"])
def test_loosening_retention_or_access_is_class_h_even_within_bounds(tmp_path, setting):
    assert class_of(World(tmp_path, mode="strict").network, setting) == "H"


def test_rosters_and_thresholds_are_class_h_and_are_put_in_words(still):
    member = still.motions.new_member("Ada", "cc").member
    amendment = draft(still.network, add_members=[member], remove_nodes=["node7"], threshold=4)
    enacted = verify(still, sound(still, amendment))
    assert [change.text for change in enacted.changes] == [
        "New seeds are split 4-of-5, and no longer 3-of-5.",
        "Ada joins the council as CC.",
        "The node node7, run by operator7 in jurisdiction7 (regime7), is removed.",
    ]
    assert {change.needs.name for change in enacted.changes} == {"H"}


def test_no_parameter_can_change_unseen():
    fields = {field.name for field in Charter().parameters.DESCRIPTOR.fields}
    assert fields == {each.field for each in parameters.REGISTRY}


@pytest.mark.parametrize("setting", ["repair_after=12h", "time_lock=100h"])
def test_every_combination_of_signers(still, setting):
    amendment = draft(still.network, setting)
    for signers in (each for size in range(5) for each in combinations(MEMBERS, size)):
        is_h = {"sc", "pc"} <= set(signers) and len(signers) >= 3
        enough = is_h if setting.startswith("time_lock") else len(signers) >= 2
        # Twice over: a repeated signature counts once.
        view = still.network.updated(offered(still.network, sound(still, amendment, signers * 2)))
        assert len(view.charters) == 1 + enough, signers


def test_one_person_with_two_roles_counts_once_and_a_removed_member_not_at_all(still):
    both = still.motions.new_member("both", "sc", "pc").member
    first = sound(still, draft(still.network, add_members=[both], remove_members=["sc"]))
    view = still.network.updated(offered(still.network, first))
    second = draft(view, "time_lock=100h")
    for signers in [("cc", "both"), ("cc", "sc", "pc")]:
        with pytest.raises(Corrupt):
            verify(still, sound(still, second, signers), view)
    assert verify(still, sound(still, second, ("cc", "both", "pc")), view).charter.body.version == 3


def test_it_takes_a_majority_of_the_parents_nodes_each_once(still):
    amendment = draft(still.network, "time_lock=100h")
    certified = certify(still, amendment, nodes=("node1", "node2", "node3", "node3"))
    subject = digest(still, certified.motion)
    certified.node_votes.append(node_vote(still, "node4", subject, never=True))
    certified.node_votes.append(node_vote(still, "node5", bytes(32)))
    with pytest.raises(Corrupt, match="majority"):
        verify(still, certified)
    certified.node_votes.append(node_vote(still, "node6", subject))
    assert verify(still, certified).voted_by == ["node1", "node2", "node3", "node6"]


def test_only_approvals_of_this_very_motion_count(still):
    certified = sound(still, draft(still.network, "time_lock=100h"), ("cc", "sc"))
    subject = digest(still, certified.motion)
    certified.assents.append(assent(still, "pc", subject, pb.STANCE_DECLINE))
    certified.assents.append(assent(still, "pc", bytes(32)))
    with pytest.raises(Corrupt, match="Class H"):
        verify(still, certified)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"version": 3}, "version"),
        ({"version": 1}, "version"),
        ({"nonce": b"other"}, "never change"),
        ({"admission_digest": bytes(32)}, "never change"),
    ],
)
def test_what_no_amendment_may_change(still, fields, cause):
    with pytest.raises(Invalid, match=cause):
        verify(still, sound(still, altered(draft(still.network, "time_lock=100h"), **fields)))


def test_the_sandbox_mark_never_changes(still):
    more = [still.motions.new_member(f"{role}2", role).member for role in ("sc", "pc", "co")]
    with pytest.raises(Invalid, match="sandbox mark"):
        verify(still, sound(still, altered(draft(still.network, add_members=more), sandbox=False)))


def test_a_real_council_cannot_be_amended_below_two_people_a_role(still):
    with pytest.raises(Invalid, match="one lost key"):
        charter.check(altered(draft(still.network, "time_lock=100h"), sandbox=False).charter)


@pytest.mark.parametrize("field", ["rollback_plan", "notice"])
def test_class_h_needs_a_rollback_plan_and_a_notice(still, field):
    amendment = draft(still.network, "time_lock=100h")
    setattr(amendment, field, " ")
    with pytest.raises(Invalid, match=field.replace("_", " ")):
        verify(still, sound(still, amendment))


def test_a_nodes_name_is_never_rebound(still):
    usurper = founding.new_node(7, "other.invalid:1", "other.invalid:2").public
    at_once = draft(still.network, remove_nodes=["node7"], add_nodes=[usurper])
    with pytest.raises(Invalid, match="never bound again"):
        verify(still, sound(still, at_once))
    removal = sound(still, draft(still.network, remove_nodes=["node7"]))
    view = still.network.updated(offered(still.network, removal))
    for entry in (usurper, still.nodes["node7"].core.identity.public):
        with pytest.raises(Invalid, match="never bound again"):
            verify(still, sound(still, draft(view, add_nodes=[entry])), view)


def test_an_amendment_carries_its_new_nodes_card(still):
    newcomer = founding.new_node(8, "node8.invalid:1", "node8.invalid:2").public
    amendment = draft(still.network, add_nodes=[newcomer])
    assert "node8" in still.network.updated(offered(still.network, sound(still, amendment))).cards
    del amendment.cards[:]
    with pytest.raises(Invalid, match="card"):
        verify(still, sound(still, amendment))


def test_an_amendment_removes_no_more_nodes_than_a_seed_can_spare(tmp_path):
    world = World(tmp_path, nodes=8)
    amendment = draft(world.network, remove_nodes=["node6", "node7", "node8"])
    with pytest.raises(Invalid, match="at most 2 nodes"):
        verify(world, certify(world, amendment, nodes=list(world.nodes)))


def test_only_descendants_of_the_active_charter_are_accepted(still):
    first = still.network
    ours = first.updated(offered(first, sound(still, draft(first, "time_lock=100h"))))
    theirs = first.updated(offered(first, sound(still, draft(first, "time_lock=90h"))))
    theirs = theirs.updated(offered(theirs, sound(still, draft(theirs, "time_lock=80h"))))
    assert len(theirs.charters) == 3
    assert ours.updated(theirs.directory) is ours


def test_the_changelog_cannot_be_altered(still):
    view = still.network
    for hours in (100, 110):
        view = view.updated(offered(view, sound(still, draft(view, f"time_lock={hours}h"))))
    assert Network.verify(view.directory).head == view.head
    # Even the same signers, enacting the same charter, cannot swap the rationale under a later one.
    forged = Directory.FromString(view.directory.SerializeToString())
    forged.amendments[0].CopyFrom(sound(still, draft(still.network, "time_lock=100h")))
    with pytest.raises(Corrupt, match="version 3"):
        Network.verify(forged)
    forged.amendments[0].motion.body = forged.amendments[0].motion.body.replace(
        b"reason", b"raisin"
    )
    with pytest.raises(Corrupt, match="version 2"):
        Network.verify(forged)


def newcomers(count):
    return [
        founding.new_node(n, f"node{n}.invalid:1", f"node{n}.invalid:2").public
        for n in range(10, 10 + count)
    ]


def test_an_amendment_adds_at_most_seven_nodes(still):
    nodes = newcomers(8)
    assert verify(still, sound(still, draft(still.network, add_nodes=nodes[:7])))
    with pytest.raises(Invalid, match="at most 7 nodes"):
        verify(still, sound(still, draft(still.network, add_nodes=nodes)))


def test_each_new_node_has_exactly_one_card(still):
    amendment = draft(still.network, add_nodes=newcomers(2))
    amendment.cards.append(amendment.cards[0])
    for _ in range(2):
        with pytest.raises(Invalid, match="card of each"):
            verify(still, sound(still, amendment))
        del amendment.cards[1]


def test_a_nodes_key_is_never_bound_to_a_new_name(still):
    amendment = draft(still.network)
    body = Charter.FromString(amendment.charter)
    body.nodes[-1].name = "renamed"
    amendment.charter = body.SerializeToString()
    with pytest.raises(Invalid, match="never bound again"):
        verify(still, sound(still, amendment))


def test_seeds_split_under_an_earlier_charter_still_limit_removals(still):
    view = still.network
    assert verify(still, sound(still, draft(view, remove_nodes=["node6", "node7"])))
    view = view.updated(offered(view, sound(still, draft(view, threshold=4))))
    with pytest.raises(Invalid, match="at most 1 nodes"):
        verify(still, sound(still, draft(view, remove_nodes=["node6", "node7"])), view)


def test_an_amendment_changes_something_and_hides_nothing(still):
    with pytest.raises(Invalid, match="changes nothing"):
        verify(still, sound(still, draft(still.network)))
    amendment = draft(still.network, "time_lock=100h")
    amendment.charter = Charter(name="overridden").SerializeToString() + amendment.charter
    with pytest.raises(Invalid, match="repeats no field"):
        verify(still, sound(still, amendment))


@pytest.mark.parametrize(
    ("setting", "notice", "is_taken"),
    [
        ("repair_after=12h", "", True),
        ("repair_after=12h", "x" * (MAX_REASON + 1), False),
        ("time_lock=100h", "", False),
    ],
    ids=["none for M", "too long", "none for H"],
)
def test_only_class_h_needs_a_notice_and_any_notice_is_bounded(still, setting, notice, is_taken):
    amendment = draft(still.network, setting)
    amendment.notice = notice
    with nullcontext() if is_taken else pytest.raises(Invalid, match="notice"):
        assert verify(still, sound(still, amendment))


@pytest.mark.parametrize(("field", "most"), [("assents", MAX_MEMBERS), ("node_votes", MAX_NODES)])
def test_a_certificate_is_no_larger_than_the_largest_rosters(still, field, most):
    certified = sound(still, draft(still.network, "time_lock=100h"))
    signatures = getattr(certified, field)
    signatures.extend([signatures[0]] * (most - len(signatures)))
    assert verify(still, certified)
    signatures.append(signatures[0])
    with pytest.raises(Corrupt, match="too large"):
        verify(still, certified)


def test_a_strangers_assent_is_refused(still):
    key, network = stranger(), still.network
    signed = key.sign(pb.Assent(member_key=key.public, stance=pb.STANCE_APPROVE), network.id)
    with pytest.raises(Corrupt):
        amendments.verify_assent(signed, network.charter, network.id)


@pytest.mark.parametrize(
    ("padding", "cause"),
    [
        (pb.Assent(issued_ms=1).SerializeToString(), "repeats a field"),
        (bytes(MAX_FACT), "too large"),
    ],
    ids=["repeated", "oversized"],
)
def test_a_member_cannot_pad_what_nodes_keep_for_good(still, padding, cause):
    key, network = still.council["cc"].signing, still.network
    signed = assent(still, "cc", bytes(32))
    assert amendments.verify_assent(signed, network.charter, network.id)
    signed.body = padding + signed.body
    framed = signing._framed(pb.Assent, network.id, signed.body)
    signed.signatures[0].value = key.sign_bytes(framed)
    with pytest.raises(Invalid, match=cause):
        amendments.verify_assent(signed, network.charter, network.id)
