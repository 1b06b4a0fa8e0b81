"""What receipts and drop notices add up to, across generations and before an erasure is final."""

import pytest

from conformance.simulation.world import World
from governance.rules.seeds import statements
from governance.rules.seeds.receipts import Count, Tally, confirms
from seedwire.errors import Corrupt
from seedwire.v1.seed_pb2 import Drop, Roster
from seedwire.v1.signed_pb2 import KIND_HOLD
from seedwire.v1.statement_pb2 import Receipt

SEED, STATEMENT = b"s" * 32, b"t" * 32


def names(numbers):
    return [f"node{each}" for each in numbers]


FIRST = Roster(number=0, order=bytes(32), threshold=3, holders=names("12345"))
SECOND = Roster(number=1, order=bytes(32), threshold=3, holders=names("34567"))


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    return World(tmp_path_factory.mktemp("world"), nodes=9)


@pytest.fixture
def tally(network):
    def add_up(*bodies, certified=()):
        made = Tally(network.network, SEED, STATEMENT, certified)
        for body in (body for each in bodies for body in each):
            key = network.nodes[body.node].core.identity.key
            made.add(statements.sign(key, body, network.network))
        return made

    return add_up


def receipts(numbers, *rosters, **fields):
    fields = {"statement": STATEMENT, "rosters": rosters or [FIRST]} | fields
    return [Receipt(seed_id=SEED, node=name, **fields) for name in names(numbers)]


def drops(numbers, successor=SECOND, final_ms=0, others=(FIRST,)):
    return [
        Drop(seed_id=SEED, node=name, successor=successor, final_ms=final_ms, others=others)
        for name in names(numbers)
    ]


def test_three_receipts_of_five_are_just_enough(tally):
    short, enough = tally(receipts("12")).count(), tally(receipts("123")).count()
    assert (short.effective, short.final, enough.effective, enough.final) == (0, 0, 1, 1)
    assert enough == Count(tolerates=0, pending=names("45"), complete=False, final_ms=0)


def test_with_no_receipt_the_certified_holders_are_pending(tally):
    assert tally(certified=[FIRST]).count() == Count(-3, names("12345"), False, None)
    assert tally().count() == Count(-1, [], False, None)


def test_an_erasure_is_final_when_the_third_node_is_done(tally):
    promises = [receipts(node, final_ms=10 * int(node)) for node in "4123"]
    assert tally(*promises).count().final_ms == 30
    assert tally(*promises, receipts("12")).count().final_ms == 30
    assert tally(*promises, receipts("124")).count().final
    assert tally(receipts("124"), *promises).count().final


@pytest.mark.parametrize(("later", "earlier"), [(0, 0), (5, 0), (5, 9)])
def test_only_a_deed_done_replaces_a_promise(later, earlier):
    assert confirms(Receipt(), Receipt(final_ms=9))
    assert not confirms(Receipt(final_ms=later), Receipt(final_ms=earlier))


def test_a_drop_notice_ends_earlier_generations_and_not_the_one_it_names(tally):
    assert tally(drops("345"), certified=[FIRST]).count().tolerates == -3
    assert tally(drops("345"), receipts("567", SECOND), certified=[FIRST]).count().tolerates == 0


def test_a_notice_without_others_waits_for_a_later_generation(tally):
    later = Roster(number=2, order=bytes(32), threshold=3, holders=SECOND.holders)
    said = drops("12", others=()), receipts("567", SECOND)
    assert not tally(*said, drops("567", others=()), certified=[FIRST]).count().effective
    assert tally(*said, drops("567", later, others=()), certified=[FIRST]).count().effective


def test_a_statement_is_complete_without_former_holders(tally):
    count = tally(receipts("34567", FIRST, SECOND), certified=[FIRST, SECOND]).count()
    assert count == Count(tolerates=0, pending=names("12"), complete=True, final_ms=0)


@pytest.mark.parametrize("order", [1, -1])
def test_of_a_nodes_notices_and_receipts_the_strongest_counts(tally, order):
    said = [drops("123", FIRST), drops("123", final_ms=9), drops("123")][::order]
    rest = receipts("12", final_ms=50), receipts("4", SECOND, final_ms=50), receipts("567", SECOND)
    assert tally(*said, *rest).count().final


def test_fewer_than_t_nodes_cannot_say_who_holds_the_seed(tally):
    assert tally(receipts("1"), drops("12")).holders == FIRST.holders
    assert tally(receipts("1"), drops("123")).holders == SECOND.holders


def test_only_receipts_for_this_statement_count(tally):
    with pytest.raises(Corrupt, match="another statement"):
        tally(receipts("1", statement=bytes(32)))
    mislabelled, sound = tally(receipts("12")).facts
    mislabelled.kind = KIND_HOLD
    made = tally()
    made.offer([mislabelled, sound, sound])
    assert made.facts == [sound]


def test_delays_count_from_the_first_receipt(tally):
    early = receipts("12", wall_ms=100), receipts("3", wall_ms=110), receipts("4", wall_ms=111)
    assert (tally(*early).spread_ms(), tally(*early).late(10)) == (None, names("45"))
    assert tally(*early, receipts("5", wall_ms=100)).spread_ms() == 11
    assert tally(receipts("12345", wall_ms=100)).spread_ms() == 0
    assert (tally().spread_ms(), tally().late(10)) == (None, [])


INVENTED = Roster(number=9, order=bytes(32), threshold=3, holders=names("12678"))

THIRD = Roster(number=2, order=bytes(32), threshold=3, holders=names("15789"))


@pytest.mark.parametrize(("liars", "tolerates"), [("1", 1), ("12", 0)])
def test_liars_cannot_hold_a_statement_up_with_an_invented_roster(tally, liars, tolerates):
    honest = receipts(sorted(set("12345") - set(liars)))
    count = tally(receipts(liars, FIRST, INVENTED), honest, certified=[FIRST]).count()
    assert count == Count(tolerates, [], True, 0, disputed=names(liars))


def test_nor_with_a_drop_notice_or_a_chain_of_rosters(tally):
    between = Roster(number=8, order=bytes(32), threshold=3, holders=names("12367"))
    for lies in (drops("1", INVENTED), receipts("1", FIRST, between, INVENTED)):
        count = tally(lies, receipts("12345"), certified=[FIRST]).count()
        assert (count.final, count.disputed) == (True, ["node1"])


def test_one_nodes_word_stands_while_t_holders_may_have_dealt(tally):
    count = tally(receipts("1", FIRST, INVENTED), receipts("23"), certified=[FIRST]).count()
    assert (count.effective, count.disputed, count.pending) == (False, [], names("45678"))


def test_only_those_who_could_have_dealt_a_roster_can_rule_it_out(tally):
    first = receipts("12"), receipts("34", FIRST, SECOND)
    claim = receipts("5", FIRST, SECOND, THIRD)
    count = tally(*first, claim, certified=[FIRST]).count()
    assert (count.effective, count.disputed) == (False, ["node5"])
    count = tally(*first, claim, receipts("6", SECOND), certified=[FIRST]).count()
    assert (count.effective, count.tolerates, count.disputed) == (True, 0, ["node5"])


def test_the_drop_notices_of_holders_that_are_long_gone_rule_an_invented_roster_out(tally):
    later = Roster(number=2, order=bytes(32), threshold=3, holders=names("56789"))
    invented = Roster(number=9, order=bytes(32), threshold=3, holders=names("12349"))
    said = drops("123", later, others=()), receipts("678", later), receipts("9", later, invented)
    assert not tally(*said, certified=[FIRST]).count().effective  # these may be from release 0.1.0
    for notice in said[0]:
        notice.others.append(Roster(number=1, order=bytes(32), threshold=3, holders=FIRST.holders))
    count = tally(*said, certified=[FIRST]).count()
    assert (count.final, count.disputed) == (True, ["node9"])
    said[0][0].others.append(invented)
    assert not tally(*said, certified=[FIRST]).count().effective
