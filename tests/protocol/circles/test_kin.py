from types import SimpleNamespace

import pytest

from conformance.simulation.world import Wire
from governance.client.nodes import Nodes
from governance.members.kin import Delegate
from seed import Corrupt, Erased, Invalid, Refused, Unavailable
from seed.custody import request
from seed.holders.survey import Survey
from seed.keys import circle_boxes, contact
from seedwire.v1.circle_pb2 import CIRCLE_KIN, Person, Plan
from seedwire.v1.wake_pb2 import VERDICT_APPROVE, VERDICT_ATTEST, VERDICT_DECLINE
from tests.support import people

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def family(world, tmp_path):
    vault, phrase = world.enrol()
    keys, paths = people.make(tmp_path, first="eu", second="us", third="jp")
    return SimpleNamespace(world=world, vault=vault, phrase=phrase, paths=paths, **keys)


@pytest.fixture
def sealed(family):
    assert family.vault.appoint_kin(family.paths, family.phrase, threshold=2) == []
    family.id = family.vault.seal(b"memory").id
    return family


def ask(f, wait="7d"):
    f.request = f.vault.request_wake(f.id, f.phrase, kin=True).id
    f.world.advance(wait)


def kin_agree(f):
    people.vote(f.world, f.request, VERDICT_APPROVE, f.first, f.second)
    people.vote(f.world, f.request, VERDICT_ATTEST, f.third)


def shut(f):
    key = people.owner_key(f.vault, f.id, f.phrase)
    return people.shut_at_nodes(f.world, f.id, people.token(f.world, key, f.request))


def test_kin_wake_a_seed_without_the_council(sealed):
    ask(sealed)
    for key, verdict in [
        (sealed.first, VERDICT_APPROVE),
        (sealed.second, VERDICT_APPROVE),
        (sealed.first, VERDICT_ATTEST),
    ]:
        with pytest.raises(Refused):
            sealed.vault.wake(sealed.id, sealed.phrase)
        nodes = Nodes(sealed.world.network, Wire(sealed.world))
        Delegate(key, nodes, sealed.world.clock).vote(sealed.request, verdict)
    assert sealed.vault.wake(sealed.id, sealed.phrase) == b"memory"


def test_kin_have_no_say_during_the_cooldown(sealed):
    ask(sealed, "6d 23h")
    kin_agree(sealed)
    assert shut(sealed) == ["quorum", "attestation"]
    sealed.world.advance("1h")
    assert shut(sealed) == []


def test_kin_do_not_shorten_the_time_lock(sealed):
    sealed.world.advance("7d")
    ask(sealed, "71h")
    kin_agree(sealed)
    assert shut(sealed) == ["time_lock"]


def test_one_of_the_kin_counts_once(sealed):
    ask(sealed)
    people.vote(sealed.world, sealed.request, VERDICT_APPROVE, sealed.first, sealed.first)
    people.vote(sealed.world, sealed.request, VERDICT_ATTEST, sealed.first)
    assert shut(sealed) == ["quorum"]


def test_one_decline_outweighs_an_attestation(sealed):
    ask(sealed)
    kin_agree(sealed)
    people.vote(sealed.world, sealed.request, VERDICT_APPROVE, sealed.third)
    people.vote(sealed.world, sealed.request, VERDICT_DECLINE, sealed.second)
    assert shut(sealed) == ["attestation"]


def test_kin_cannot_consent_and_so_never_receive_a_share(sealed):
    ask(sealed)
    kin_agree(sealed)
    keys = sealed.first, sealed.second, sealed.third
    tokens = [people.token(sealed.world, key.signing, sealed.request) for key in keys]
    assert people.shut_at_nodes(sealed.world, sealed.id, *tokens) == ["consent"]


def test_kin_cannot_vote_on_a_request_to_the_council(sealed):
    request = sealed.vault.request_wake(sealed.id, sealed.phrase).id
    with pytest.raises(Invalid, match="not signed by a key that may"):
        people.vote(sealed.world, request, VERDICT_APPROVE, sealed.first)


def test_a_stranger_neither_sees_nor_votes(sealed, tmp_path):
    ask(sealed)
    stranger = people.make(tmp_path, stranger="br")[0]["stranger"]
    nodes = Nodes(sealed.world.network, Wire(sealed.world))
    with pytest.raises(Invalid, match="names you as kin"):
        Delegate(stranger, nodes, sealed.world.clock).look_up(sealed.request)
    with pytest.raises(Invalid, match="not signed by a key that may"):
        people.vote(sealed.world, sealed.request, VERDICT_APPROVE, stranger)


def test_a_coercer_cannot_bring_kin_of_their_own(sealed, tmp_path):
    keys, _ = people.make(tmp_path, a="br", b="in")
    plan = Plan(
        people=[Person(signing_key=key.signing.public, regime=name) for name, key in keys.items()],
        threshold=2,
    )
    host = sealed.vault._host
    survey = Survey(host, bytes.fromhex(sealed.id))
    owner = host.root(sealed.phrase).open(survey.terms)
    body = request.new_request(host, survey, contact.read(host.root(sealed.phrase), owner.box))
    body.circle, body.plan.salt = CIRCLE_KIN, circle_boxes.kin_salt(owner.box)
    body.plan.value = plan.SerializeToString()
    with pytest.raises(Unavailable, match="kin are not this seed's"):
        request.submit(host, survey, owner.key, body)


def test_revoking_kin_is_immediate_and_needs_no_phrase(sealed):
    ask(sealed)
    kin_agree(sealed)
    [outcome] = sealed.vault.revoke_kin()
    assert outcome.complete
    assert {"quorum", "consent"} <= set(shut(sealed))
    for seed_id in sealed.id, sealed.vault.seal(b"later").id:
        with pytest.raises(Invalid, match="no kin"):
            sealed.vault.request_wake(seed_id, sealed.phrase, kin=True)
    sealed.world.open_gates(sealed.vault, sealed.id, sealed.phrase)
    assert sealed.vault.wake(sealed.id, sealed.phrase) == b"memory"


def test_a_revocation_of_kin_made_offline_is_delivered_later(sealed):
    ask(sealed)
    kin_agree(sealed)
    names = list(sealed.world.nodes)
    sealed.world.crash(*names)
    assert not sealed.vault.revoke_kin()[0].effective
    sealed.world.start(*names)
    assert sealed.vault.sync() == 0
    assert "consent" in shut(sealed)


def test_erasure_beats_kin(sealed):
    ask(sealed)
    kin_agree(sealed)
    token = people.token(
        sealed.world, people.owner_key(sealed.vault, sealed.id, sealed.phrase), sealed.request
    )
    assert sealed.vault.erase(sealed.id, sealed.phrase).final
    with pytest.raises(Erased):
        people.shut_at_nodes(sealed.world, sealed.id, token)


def test_kin_added_after_sealing_need_class_h_and_then_the_cooldown(family):
    f = family
    f.id = f.vault.seal(b"memory").id
    [appointed] = f.vault.appoint_kin(f.paths, f.phrase, threshold=2)
    [waiting] = f.world.seat("sc").pending()
    assert (waiting.path, waiting.words) == ("appointment of kin", appointed.words)
    f.world.vote(appointed.request, VERDICT_APPROVE, "sc", "pc")
    ask(f, "8d")
    kin_agree(f)
    assert shut(f) == ["quorum", "attestation"]
    f.vault.revoke(f.id)

    f.world.vote(appointed.request, VERDICT_APPROVE, "cc")
    ask(f, "6d 23h")
    kin_agree(f)
    assert shut(f) == ["quorum", "attestation"]
    f.world.advance("1h")
    assert f.vault.wake(f.id, f.phrase) == b"memory"
    assert f.world.seat("sc").pending() == []


def test_kin_can_be_named_again_after_a_revocation_and_outlast_their_approvals(sealed):
    f = sealed
    f.vault.revoke_kin()
    [appointed] = f.vault.appoint_kin(f.paths, f.phrase, threshold=2)
    f.world.vote(appointed.request, VERDICT_APPROVE, "cc", "sc", "pc")
    f.world.advance("100d")
    ask(f)
    kin_agree(f)
    assert f.vault.wake(f.id, f.phrase) == b"memory"


@pytest.mark.parametrize(
    ("regimes", "threshold", "cause"),
    [
        (["eu", "eu", "us"], 2, "one legal regime"),
        (["eu", "us"], 1, "one legal regime"),
        (["eu", "us"], 3, "threshold"),
        (["eu", "us"], -1, "threshold"),
        (["eu", ""], 2, "needs a legal regime"),
        (["eu", "EU"], 2, "lower case"),
        (list("abcdefgh"), 2, "at most 7"),
    ],
)
def test_an_unsound_plan_is_refused(family, tmp_path, regimes, threshold, cause):
    _, paths = people.make(tmp_path, **{f"p{i}": regime for i, regime in enumerate(regimes)})
    with pytest.raises(Invalid, match=cause):
        family.vault.appoint_kin(paths, family.phrase, threshold=threshold)


def test_one_person_cannot_be_named_twice(family):
    with pytest.raises(Invalid, match="key of their own"):
        family.vault.appoint_kin([*family.paths, family.paths[0]], family.phrase, threshold=3)


def test_the_largest_plan_label_and_note_fit_the_owner_box(world, tmp_path):
    vault, phrase = world.enrol(contact_note="n" * 400)
    _, paths = people.make(tmp_path, **{f"p{i}": str(i) * 64 for i in range(7)})
    vault.appoint_kin(paths, phrase, threshold=7)
    assert vault.seal(b"", label="l" * 256).state == "placed"


def test_neither_the_host_nor_a_deed_shows_the_kin(family):
    host = family.vault._host
    plain = host.known_deed(bytes.fromhex(family.vault.seal(b"").id))
    family.vault.appoint_kin(family.paths, family.phrase, threshold=2)
    deeds = [host.known_deed(bytes.fromhex(family.vault.seal(b"").id)) for _ in range(2)]
    assert {len(deed.signed.body) for deed in deeds} == {len(plain.signed.body)}
    assert deeds[0].body.kin_commitment != deeds[1].body.kin_commitment
    kept = host.keyring.document.SerializeToString() + deeds[0].signed.body
    assert family.first.signing.public[1:] not in kept


def test_another_phrase_cannot_read_the_plan(sealed):
    other, phrase = sealed.world.enrol()
    with pytest.raises(Corrupt):
        other._host.root(phrase).unwrap_kin(sealed.vault._host.keyring.document.kin_box)
