"""The gates on records built by hand, for the edges that a whole network is slow to reach."""

from dataclasses import replace

import pytest

from governance.rules.network.charter import Charter
from governance.rules.seeds import circles, gates, guards, votes
from governance.rules.timekeeping import Moment
from seedwire.crypto import signing
from seedwire.crypto.signing import Verified
from seedwire.limits import MAX_GUARD_STATEMENTS
from seedwire.v1 import charter_pb2 as pb
from seedwire.v1.circle_pb2 import CIRCLE_HEIRS, CIRCLE_KIN, Person, Plan
from seedwire.v1.holding_pb2 import CastVote, Guard, Holding, UsedToken
from seedwire.v1.signed_pb2 import Signed
from seedwire.v1.wake_pb2 import VERDICT_APPROVE, VERDICT_ATTEST, VERDICT_DECLINE, Consent, Vote

PARAMETERS = pb.Parameters(
    time_lock_ms=100,
    wake_window_ms=1000,
    harm_hold_ms=5000,
    delegation_cooldown_ms=500,
    attestation_ttl_ms=50,
    clock_tolerance_ms=10,
    token_ttl_ms=20,
    entropy_floor=0.9,
)
COUNCIL = {b"cc": pb.ROLE_CC, b"sc": pb.ROLE_SC, b"pc": pb.ROLE_PC, b"co": pb.ROLE_CO}
MEMBERS = [pb.Member(signing_key=key, roles=[role]) for key, role in COUNCIL.items()]
MEMBERS.append(pb.Member(signing_key=b"co2", roles=[pb.ROLE_CO]))
NODES = [pb.Node(name=name, regime=name) for name in "vwxyz"]
CHARTER = Charter(pb.Charter(parameters=PARAMETERS, members=MEMBERS, nodes=NODES), b"")
PLAN = Plan(
    threshold=2, people=[Person(signing_key=key) for key in (b"a", b"b")], inactivity_ms=300
).SerializeToString()


def cast(*keys, verdict=VERDICT_APPROVE, expires=10**6):
    return [CastVote(vote=Vote(voter_key=k, verdict=verdict, expires_ms=expires)) for k in keys]


def requested(circle=None, **wake):
    """A record with one request, which relies on a circle that the deed named, or on none."""
    holding = Holding(guards=[Guard()])
    request = holding.wakes.add(**wake).request
    if circle:
        request.circle, request.plan.value = circle, PLAN
        named = circles.commitment(circle, b"", signing.sha256(PLAN))
        holding.circles.add(circle=circle, commitment=named, approved_at=0)
    return holding


def case(holding, at=600):
    conditions = gates.Conditions(set("vwxyz"), clock_trusted=True, current=True, paused=False)
    return gates.Case(CHARTER, holding, Moment(at, at), conditions, next(iter(holding.wakes), None))


def is_open(gate, holding, at=600):
    return gates.GATES[gate](case(holding, at))


def test_a_node_that_has_only_just_started_sees_no_hold():
    assert is_open("harm", requested(), at=0)


def test_one_guard_of_two_is_enough_to_revoke_or_to_be_spent():
    holding = requested()
    new = holding.guards.add(epoch=1, named_at=600)
    assert is_open("consent", holding) and is_open("harm", holding)
    new.statements = MAX_GUARD_STATEMENTS
    assert not is_open("consent", holding) and not is_open("harm", holding)
    new.CopyFrom(Guard(epoch=1, named_at=600, revocations=[b"not listed"]))
    assert not is_open("consent", holding)


def test_only_the_newest_of_several_settled_guards_is_in_office():
    named = [Guard(epoch=epoch) for epoch in range(3)]
    assert guards.in_office(named, time_lock=100, odometer=100) == named[2:]


@pytest.mark.parametrize(("circle", "unlocks"), [(None, 110), (CIRCLE_HEIRS, 450)])
def test_only_the_heirs_lock_waits_for_the_owners_silence(circle, unlocks):
    holding = requested(circle, seen_at=10)
    holding.alive_at = 50
    assert [is_open("time_lock", holding, unlocks + step) for step in (-1, 0)] == [False, True]


@pytest.mark.parametrize(
    ("joined", "heirs", "expected"),
    [(True, [b"a", b"b"], True), (False, [b"a", b"b"], False), (True, [b"a"], False)],
)
def test_heirs_must_have_joined_and_must_still_agree(joined, heirs, expected):
    holding = requested(CIRCLE_HEIRS, joined=joined, votes=cast(*heirs))
    assert is_open("consent", holding, at=0) == expected


@pytest.mark.parametrize(("circle", "expected"), [(CIRCLE_KIN, True), (CIRCLE_HEIRS, False)])
def test_kin_may_stand_in_for_the_council_and_the_ombud_and_heirs_may_not(circle, expected):
    holding = requested(circle, votes=cast(b"a", b"b"))
    holding.wakes[0].votes.add(
        vote=Vote(voter_key=b"a", verdict=VERDICT_ATTEST, issued_ms=600, expires_ms=601)
    )
    assert (is_open("quorum", holding), is_open("attestation", holding)) == (expected, expected)


def test_kin_have_no_say_under_a_plan_that_the_owner_did_not_name():
    holding = requested(CIRCLE_KIN, votes=cast(b"a", b"b"))
    holding.wakes[0].request.plan.salt = b"other"
    assert not is_open("quorum", holding)
    del holding.circles[:]
    assert not is_open("quorum", holding)


def test_later_kin_have_a_say_only_while_the_councils_approval_stands():
    holding = requested(CIRCLE_KIN, votes=cast(b"a", b"b"))
    entry = holding.circles[0]
    entry.sequence = 1
    assert not is_open("quorum", holding)
    entry.votes.extend(cast(b"cc", b"sc", b"pc", expires=1))
    assert is_open("quorum", holding)
    entry.ClearField("approved_at")  # the cooldown has not begun
    assert not is_open("quorum", holding)


@pytest.mark.parametrize(("dismissed", "expected"), [(CIRCLE_KIN, False), (CIRCLE_HEIRS, True)])
def test_a_dismissal_ends_only_its_own_circle(dismissed, expected):
    holding = requested(CIRCLE_KIN, votes=cast(b"a", b"b"))
    holding.dismissals.add(circle=dismissed, digest=b"dismissal")
    assert is_open("quorum", holding) == expected


def test_a_token_opens_nothing_without_a_request():
    token = Verified(Consent(issued_ms=600, expires_ms=700), Signed(), b"")
    assert not gates.token_opens(case(Holding()), token)


@pytest.mark.parametrize(("issued", "counted"), [(110, {b"cc"}), (111, set())])
def test_a_vote_may_be_ahead_by_the_clock_tolerance_and_no_more(issued, counted):
    vote = Vote(voter_key=b"cc", verdict=VERDICT_APPROVE, issued_ms=issued, expires_ms=200)
    assert votes.count([vote], 100, PARAMETERS).approve == counted


@pytest.mark.parametrize(("verdict", "life"), [(VERDICT_APPROVE, 2070), (VERDICT_ATTEST, 50)])
def test_how_long_a_new_vote_lasts(verdict, life):
    assert votes.new(b"co", b"", verdict, 70, 5, PARAMETERS).expires_ms == 5 + life


@pytest.mark.parametrize(
    ("at_nodes", "blamed"),
    [
        (["", "", "", "harm", "harm"], []),
        (["harm", "harm", "harm", "clock", "clock"], ["harm"]),
        (["", "", "clock", "clock", "harm"], ["harm", "clock"]),
    ],
)
def test_which_gates_keep_a_seed_shut(at_nodes, blamed):
    assert gates.failing([set(each.split()) for each in at_nodes], threshold=3) == blamed


def ready(circle=None):
    """At 600, with every gate open."""
    holding = requested(circle, digest=b"request", votes=cast(b"cc", b"sc", b"pc", b"a", b"b"))
    holding.wakes[0].joined = True
    holding.wakes[0].votes.add(
        vote=Vote(voter_key=b"co", verdict=VERDICT_ATTEST, issued_ms=600, expires_ms=700)
    )
    holding.generation.roster.holders.extend("vwxyz")
    holding.terms.owner_key = b"owner"
    return holding


def token(signer=b"owner", digest=b"token", **fields):
    terms = {"request": b"request", "recipient_key": b"key", "issued_ms": 600, "expires_ms": 700}
    signed = Signed()
    signed.signatures.add(key=signer)
    return Verified(Consent(**terms | fields), signed, digest)


def test_without_a_request_four_gates_are_shut():
    holding = ready()
    assert gates.shut_for_release(case(holding), token()) == []
    del holding.wakes[:]
    expected = ["quorum", "time_lock", "attestation", "consent"]
    assert gates.shut(case(holding)) == gates.shut_for_release(case(holding), token()) == expected


@pytest.mark.parametrize(
    ("change", "gate"),
    [
        ({"paused": True}, "pause"),
        ({"live": set("vw")}, "entropy"),
        ({"clock_trusted": False}, "clock"),
        ({"current": False}, "clock"),
    ],
)
def test_each_condition_shuts_its_own_gate(change, gate):
    sound = case(ready())
    changed = replace(sound, conditions=replace(sound.conditions, **change))
    assert gates.shut_for_release(changed, token()) == [gate]


def test_a_hold_ends_to_the_millisecond():
    holding = ready()
    holding.hold_at = 7
    assert [is_open("harm", holding, at) for at in (5006, 5007, 5008)] == [False, True, True]


@pytest.mark.parametrize(
    ("stalled_at", "at", "closes"),
    [(None, 600, 1130), (500, 600, 1230), (0, 600, 1630), (0, 50, 1130)],
)
def test_a_stall_moves_the_windows_end_only_after_the_lock(stalled_at, at, closes):
    holding = requested(stalled_ms=30, stalled_at=stalled_at)
    assert case(holding, at).closes_at(holding.wakes[0]) == closes


def test_the_window_closes_to_the_millisecond():
    assert [is_open("time_lock", requested(), at) for at in (1099, 1100)] == [True, False]


def test_a_decline_outweighs_an_attestation_only_from_a_witness():
    holding = ready()
    holding.wakes[0].votes.extend(cast(b"stranger", verdict=VERDICT_DECLINE))
    assert gates.shut(case(holding)) == []
    holding.wakes[0].votes.extend(cast(b"co2", verdict=VERDICT_DECLINE))
    assert gates.shut(case(holding)) == ["attestation"]


def test_a_dismissal_revokes_the_requests_that_rely_on_the_circle():
    holding = ready(CIRCLE_KIN)
    holding.dismissals.add(circle=CIRCLE_KIN, digest=b"dismissal")
    assert gates.shut(case(holding)) == ["consent"]


@pytest.mark.parametrize(
    ("given", "opens"),
    [
        (None, False),
        (token(b"a"), False),
        (token(request=b"another"), False),
        (token(expires_ms=600), False),
        (token(issued_ms=580), False),
        (token(issued_ms=581), True),
        (token(digest=b"second"), False),
        (token(digest=b"second", recipient_key=b"fresh"), True),
    ],
)
def test_which_tokens_open_after_a_first_was_used(given, opens):
    holding = ready()
    holding.wakes[0].tokens.append(UsedToken(token=b"token", recipient=signing.sha256(b"key")))
    assert gates.shut_for_release(case(holding), given) == ([] if opens else ["consent"])


@pytest.mark.parametrize(
    ("first", "second", "opens"),
    [
        (b"a", token(b"b"), True),
        (b"a", token(b"a"), False),
        (b"a", token(b"b", recipient_key=b"another"), False),
        (b"a", token(b"b", expires_ms=600), False),
        (b"owner", token(b"b"), False),
    ],
)
def test_a_threshold_of_heirs_must_name_one_recipient(first, second, opens):
    shut = gates.shut_for_release(case(ready(CIRCLE_HEIRS)), token(first), [second])
    assert shut == ([] if opens else ["consent"])


def test_a_retired_guard_leaves_office_after_exactly_one_time_lock():
    old, new = Guard(epoch=0), Guard(epoch=1, named_at=50)
    assert guards.in_office([old, new], time_lock=100, odometer=149) == [old, new]
    assert guards.in_office([old, new], time_lock=100, odometer=150) == [new]


@pytest.mark.parametrize(("verdict", "ends"), [(VERDICT_APPROVE, 200), (VERDICT_ATTEST, 50)])
def test_a_vote_counts_only_for_its_verdict_and_until_it_expires(verdict, ends):
    vote = Vote(voter_key=b"co", verdict=verdict, expires_ms=200)
    last, over = (votes.count([vote], wall, PARAMETERS) for wall in (ends - 1, ends))
    assert (b"co" in last.approve) != (b"co" in last.attest)
    assert over == votes.Ballot(set(), set(), set(), set())
