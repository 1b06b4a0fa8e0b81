"""All that each node sees while people contribute, and what it could make of that.

A node knows the address of whoever calls it. Here that is the name of the person at work.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass

import pytest

from conformance import founding
from conformance.simulation.world import Wire
from governance.rules.collective import letters, relays
from seed import Unavailable
from seed.collective import book
from seed.collective.line import Line
from seed.commands import shared
from seed.commands.vault import CommandVault
from seed.rounds import Rounds
from seedwire.cli.main import run
from seedwire.crypto import boxes
from seedwire.crypto.secret import Secret
from seedwire.durations import DAY
from seedwire.errors import DeepSeedError, Invalid, Refused
from seedwire.net import rpc
from seedwire.v1 import relay_pb2 as pb
from seedwire.v1.collective_pb2 import Trail
from seedwire.v1.relay_pb2 import AnchorClaim
from shardnode.commands import disclose
from shardnode.relay import letterbox
from tests.support.crowd import COLLECTOR, MOOD, MOODS, RELAY, REST, SLOT, Crowd, give
from tests.support.kit import altered

pytestmark = pytest.mark.filterwarnings("ignore:it is not withdrawn yet")


@dataclass(frozen=True)
class Sight:
    time: int
    address: str | None
    """None if the other end is a node."""
    method: rpc.Method
    request: object
    response: object

    @property
    def letters(self):
        held = [each.letter for each in getattr(self.response, "letters", ())]
        return held + ([self.request.letter] if hasattr(self.request, "letter") else [])

    @property
    def data(self):
        return self.request.SerializeToString() + self.response.SerializeToString()


class Watch:
    def __init__(self, crowd):
        self.crowd, self.person, self.seen = crowd, None, defaultdict(list)
        self.digest = crowd.contributor(relays.of(crowd.world.network)[0]).opening.digest
        crowd.world.route = self._route

    def _route(self, call):
        world = self.crowd.world
        address, response = None if call.caller else self.person, call.method.response()
        try:
            response = world.deliver(call)
        finally:
            for node in {call.caller, call.callee} - {None}:
                self.seen[node].append(
                    Sight(world.time, address, call.method, call.request, response)
                )
        return response

    def readable(self, name):
        """Each letter that a node can open with any key that it has or was ever sent."""
        node, network = self.crowd.world.nodes[name], self.crowd.world.network
        secrets = {getattr(each.request, "issuer_secret", b"") for each in self.seen[name]} - {b""}
        if epoch := node.collector.ledger.unclosed():
            secrets.add(epoch.key.reveal())
        openers = [boxes.BoxKey(boxes.derive(Secret(each), "letters")).open for each in secrets]
        digest = self.digest
        contexts = {
            letters.to_collector(digest): Trail,
            letters.to_issuer(network.id, name): AnchorClaim,
        }
        for sight in list(self.seen[name]):
            for letter in sight.letters:
                for opener in (*openers, node.core.identity.open_envelope):
                    for context, kind in contexts.items():
                        try:
                            body = letters.read(letter, opener, context).content.body
                        except DeepSeedError:
                            continue
                        yield sight, kind.FromString(body)

    def addresses(self, name):
        return {each.address for each in self.seen[name]} - {None}

    def links(self):
        """The nodes that saw both an address and an answer. Timing could then join them."""
        return [
            name
            for name in self.crowd.world.nodes
            if self.addresses(name) and any(isinstance(b, Trail) for _, b in self.readable(name))
        ]


def take_part(crowd, watch, vaults):
    for number, vault in enumerate(vaults):
        watch.person = f"person{number}"
        vault.join_cohort(next(crowd.world.folder.glob(f"pass-{vault.cohort_id()}.json")))
        give(vault, "mood", MOODS[number % len(MOODS)])
        give(vault, "rest", [number, 1])
        if number % 2:
            vault.withdraw_contribution("mood")
        vault.contributions()
        vault.privacy_budget()
        watch.person = None
        crowd.world.advance("5m")
        crowd.step()
    crowd.pass_on()


@pytest.fixture
def crowd(tmp_path):
    return Crowd(tmp_path, MOOD, REST)


def test_no_node_sees_both_an_address_and_an_answer(crowd):
    vaults = [crowd.participant() for _ in range(6)]
    watch = Watch(crowd)
    take_part(crowd, watch, vaults)
    assert watch.links() == []

    # The collector has every answer, and no address, pass or claim at any time.
    read = [body for _, body in watch.readable(COLLECTOR)]
    assert Counter(each.WhichOneof("value") for each in read) == Counter(
        category=6, vector=6, withdrawn=3
    )
    assert watch.addresses(COLLECTOR) == set()
    assert {each.method for each in watch.seen[COLLECTOR]} == {rpc.COLLECT, rpc.HEARTBEAT}
    everything = b"".join(each.data for each in watch.seen[COLLECTOR]) + str(read).encode()
    assert not any(bytes.fromhex(vault.cohort_id()) in everything for vault in vaults)
    assert not any(each.consent_expires_ms for each in read)

    # The relays have every address, and none has that of a person whose pass it sees.
    names = relays.of(crowd.world.network)
    assert set().union(*map(watch.addresses, names)) == {f"person{n}" for n in range(6)}
    members = {bytes.fromhex(vault.cohort_id()): f"person{n}" for n, vault in enumerate(vaults)}
    passes = 0
    for name in names:
        claims = [body.sponsorship.body for _, body in watch.readable(name)]
        named = {person for key, person in members.items() if any(key in each for each in claims)}
        assert named.isdisjoint(watch.addresses(name))
        passes += len(named)
        data = b"".join(each.data for each in watch.seen[name])
        stored = crowd.world.disks[name].image().database
        assert not any(each.anchor_key in data + stored for each in read)
    assert passes == 3 * 6


def test_that_test_fails_if_the_relay_is_bypassed(tmp_path, monkeypatch):
    monkeypatch.setattr(relays, "of", lambda _: [COLLECTOR])
    crowd = Crowd(tmp_path, MOOD, REST)
    vaults = [crowd.participant()]
    watch = Watch(crowd)
    take_part(crowd, watch, vaults)
    assert watch.links() == [COLLECTOR]


def test_that_test_fails_if_a_host_so_much_as_asks_every_node_for_news(crowd):
    vault = crowd.participant()
    watch = Watch(crowd)
    take_part(crowd, watch, [vault])
    watch.person = "person0"
    vault._host.nodes.refresh()
    assert watch.links() == [COLLECTOR]


def test_that_test_fails_if_a_relay_can_open_letters(crowd):
    vaults = [crowd.participant()]
    watch = Watch(crowd)
    take_part(crowd, watch, vaults)
    relay, key = Line(vaults[0]._host).order()[0], crowd.collector.ledger.unclosed().key.reveal()
    leak = pb.WitnessOpeningRequest(issuer_secret=key)
    watch.seen[relay].append(Sight(0, None, rpc.WITNESS_OPENING, leak, pb.WitnessOpeningResponse()))
    assert watch.links() == [relay]


def test_the_collector_takes_nothing_from_a_host(crowd):
    wire = crowd.contributor()
    with pytest.raises(Refused, match="not open here"):
        crowd.post(crowd.anchor(), COLLECTOR, wire=wire, category=1)
    with pytest.raises(Invalid, match="from one relay to another"):
        wire.claim(COLLECTOR, RELAY, crowd.sign(*crowd.anchor()))


def test_trails_and_withdrawals_and_their_replies_have_one_size(crowd):
    vaults = [crowd.participant() for _ in range(2)]
    watch = Watch(crowd)
    take_part(crowd, watch, vaults)
    seen = [each for sights in watch.seen.values() for each in sights]
    assert {len(letter) for each in seen for letter in each.letters} == {letters.SIZE}
    replies = [
        r for each in seen if each.method is rpc.COLLECT for r in each.request.replies.values()
    ]
    assert len(replies) == 2 * 5 and len(set(map(len, replies))) == 1
    posts = [each for each in seen if each.method is rpc.POST]
    assert len({each.request.consent_expires_ms - each.time for each in posts}) == 1
    with pytest.raises(Invalid, match="every letter has"):
        crowd.ask(RELAY, rpc.POST, altered(posts[0].request, letter=posts[0].request.letter + b"."))


def test_the_largest_trail_and_claim_fit_a_letter(tmp_path):
    long = "𐐀" * 62
    cells = [str(n) for n in range(256)]
    topics = [altered(REST, name=f"{long}{n:02}", cells=cells) for n in range(16)]
    crowd = Crowd(tmp_path, *topics, cohort=f"{long}00")
    give(crowd.participant(f"{long}00"), topics[0].name, [-0.01] * 256)
    assert len(crowd.kept(topics[0].name)) == 1


def test_relays_that_are_down_are_replaced_and_the_collector_is_never_called(crowd):
    vault, world = crowd.participant(), crowd.world
    order = Line(vault._host).order()
    world.crash(order[0])
    watch = Watch(crowd)
    watch.person = "person"
    give(vault, "mood", "calm")
    world.crash(*order[1:3])
    give(vault, "rest", [1, 2])
    assert len(crowd.kept("rest")) == 1
    world.crash(order[3])
    with pytest.raises(Unavailable, match="no relay can reach the collector"):
        give(vault, "mood", "glad")
    assert vault.withdraw_contribution("rest").state == "withdrawing"
    assert watch.addresses(COLLECTOR) == set()


def test_no_node_of_the_collectors_operator_or_regime_is_a_relay(tmp_path, monkeypatch):
    def new_node(number, *addresses):
        entry = altered(real(number, *addresses).document.node, signing_key=b"")
        entry.operator = "operator1" if number == 2 else entry.operator
        entry.regime = "regime1" if number == 3 else entry.regime
        return founding.Identity.create(entry, *addresses)

    real = founding.new_node
    monkeypatch.setattr(founding, "new_node", new_node)
    crowd = Crowd(tmp_path, MOOD, REST)
    assert relays.of(crowd.world.network) == ["node4", "node5"]
    vaults = [crowd.participant() for _ in range(3)]
    watch = Watch(crowd)
    take_part(crowd, watch, vaults)
    assert not any(map(watch.addresses, ("node1", "node2", "node3")))
    request = pb.WitnessReleaseRequest(epoch=1, digests=[bytes(32)] * 2)
    with pytest.raises(Refused, match="only of its relays"):
        crowd.world.nodes["node2"].handle(rpc.WITNESS_RELEASE, request, COLLECTOR)


def fetch(crowd, closing=False):
    request = pb.CollectRequest(opening=crowd.opening, closing=closing)
    return crowd.world.nodes[RELAY].handle(rpc.COLLECT, request, COLLECTOR).letters


def test_a_relay_holds_and_shuffles_however_often_the_collector_asks(crowd):
    wire, anchor, world = crowd.contributor(), crowd.anchor(), crowd.world
    crowd.opening, posted, left = wire.opening.digest, [], {}
    for _ in range(40):
        world.time += SLOT // 41
        posted.append(crowd.post(anchor, wire=wire, category=1).ticket)
    while len(left) < 40:
        world.time += SLOT // 10
        for each in fetch(crowd):
            left.setdefault(each.ticket, (world.time - each.age_ms) / SLOT)
    assert set(left.values()) == {2, 3, 4, 5, 6}
    for slot in set(left.values()):
        together = [posted.index(ticket) for ticket in left if left[ticket] == slot]
        assert len(together) < 8 or together != sorted(together)
    assert max(Counter(left.values()).values()) >= 8


def test_a_collector_that_empties_a_relay_early_has_ended_the_epoch_there(crowd):
    wire, anchor = crowd.contributor(), crowd.anchor()
    crowd.opening = wire.opening.digest
    crowd.post(anchor, category=1)
    assert (len(fetch(crowd)), len(fetch(crowd, closing=True))) == (0, 1)
    with pytest.raises(Refused, match="not open here"):
        crowd.post(anchor, wire=wire, category=1)
    crowd.collector._abandon(crowd.collector.ledger.unclosed())
    crowd.pass_on()
    crowd.pass_on()
    assert not crowd.ask(RELAY, rpc.EPOCH, pb.EpochRequest()).HasField("opening")
    [alert] = crowd.world.nodes[COLLECTOR].core.alerts.active()
    assert "began too recently" in alert.message


def test_only_the_collector_gets_the_letters(crowd):
    request = pb.CollectRequest(opening=crowd.contributor().opening.digest, closing=True)
    with pytest.raises(Refused, match="only the collector"):
        crowd.world.nodes[RELAY].handle(rpc.COLLECT, request, "node2")


def test_a_relay_takes_only_so_much_and_only_with_a_token(crowd, monkeypatch):
    wire, anchor = crowd.contributor(), crowd.anchor()
    stranger = type(wire)(wire.network, b"made up", wire.opening, wire.ask)
    for attempt in (
        lambda: crowd.post(anchor, wire=stranger, category=1),
        lambda: crowd.anchor(wire=stranger),
    ):
        with pytest.raises(Refused, match="admission token"):
            attempt()
    monkeypatch.setattr(letterbox, "MAX_LETTERS", 1)
    crowd.post(anchor, category=1)
    with pytest.raises(Unavailable, match="too many letters"):
        crowd.post(anchor, category=1)


def test_held_letters_outlast_a_crash_and_an_outage_makes_no_burst(crowd):
    world, wire = crowd.world, crowd.contributor()
    anchors = [crowd.anchor(wire=wire) for _ in range(12)]
    world.crash(COLLECTOR)
    for anchor in anchors:
        crowd.post(anchor, wire=wire, category=1)
        world.time += 12 * SLOT
    world.crash(RELAY)
    world.start(RELAY, COLLECTOR)
    slots = sorted(each.slot for each in crowd.kept())
    assert len(set(slots)) == 12


def test_the_issuers_that_a_trail_names_say_nothing_but_its_relay(tmp_path):
    crowd, named = Crowd(tmp_path, MOOD, nodes=8), defaultdict(set)
    vaults, watch = [crowd.participant() for _ in range(12)], Watch(crowd)
    for vault in vaults:
        give(vault, "mood", "calm")
    crowd.pass_on()
    relay_of = {
        letter: n
        for n in relays.of(crowd.world.network)
        for s in watch.seen[n]
        for letter in s.letters
    }
    for sight, trail in watch.readable(COLLECTOR):
        named[relay_of[sight.letters[0]]].add(tuple(trail.issuers))
    assert {len(each) for each in named.values()} == {1}


def test_a_collector_that_keeps_a_receipt_back_does_not_make_its_host_call(crowd):
    """Or it would learn whose trail it was from who goes on calling, and when they stop."""
    vault = crowd.participant()
    service = Rounds(crowd.world.folder / "service", crowd.world.clock, Wire(crowd.world))
    give(vault, "mood", "calm")
    vault.withdraw_contribution("mood")
    assert vault.sync() == 0  # which ends `sync --watch`
    crowd.pass_on()
    crowd.pass_on()
    vault._host.time.check_again_in(DAY)
    watch = Watch(crowd)
    watch.person = "person"
    service._sync(vault._host.home, is_check_due=False)
    assert watch.addresses(COLLECTOR) == set()
    assert book.withdrawals(vault._host) == []


@pytest.mark.parametrize(
    "line",
    ["contribute mood calm --yes", "withdraw mood --wait 0s", "cohort trails", "cohort anchors"],
)
def test_these_commands_do_not_listen_for_orders_at_every_node(crowd, monkeypatch, line):
    member, world = crowd.participant(), crowd.world
    give(member, "mood", "glad")
    vault = CommandVault(member._host.home, clock=world.clock, transport=Wire(world))
    ticker = vault._link.listener._ticker
    ticker._is_wanted = True  # as with a real clock and network
    ticker.start()  # as in a home with live memory
    monkeypatch.setattr(shared, "open_vault", lambda _: vault)
    assert run(line.split()) == 0
    ticker._thread.join(2)
    assert not ticker._thread.is_alive()


def test_a_relay_discloses_the_replies_that_outlast_their_epoch(crowd):
    [item] = (each for each in disclose.ITEMS if each.name == "collective_letters")
    crowd.send(crowd.anchor(), category=1)
    crowd.world.advance("24h")
    crowd.close()
    crowd.step()
    assert crowd.world.nodes[RELAY].core.db.value(item.query) == 1
