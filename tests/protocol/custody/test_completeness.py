from governance.rules.seeds import statements
from governance.rules.seeds.receipts import Tally
from seedwire.v1.seed_pb2 import Drop, Roster

SEED, STATEMENT = bytes(32), bytes([1] * 32)


def test_one_drop_notice_cannot_say_who_the_holders_are(world):
    names = [f"node{number}" for number in range(1, 6)]
    first = Roster(order=bytes(32), threshold=3, holders=names)
    invented = Roster(number=1, order=bytes(32), threshold=3, holders=names[::-1])
    tally = Tally(world.network, SEED, STATEMENT, [first])

    def add(name, body):
        tally.add(statements.sign(world.nodes[name].core.identity.key, body, world.network))

    for name in names[:3]:
        assert tally.holders == names
        add(name, Drop(seed_id=SEED, node=name, successor=invented))
    assert tally.holders == names[::-1]
