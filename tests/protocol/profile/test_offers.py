"""A wake onto a service through the nodes: the service offers, and the person accepts eight words."""

import asyncio
import json

import pytest

from conformance.simulation.world import Wire
from governance.rules.profile.statements import OF_WAKES, OFFER, TICKET, verify
from seed import AsyncVault, Invalid, Refused, Unavailable
from seed.commands import shared
from seed.commands.vault import CommandVault
from seed.holders import attachment
from seed.holders.offers import LASTS, last_order
from seed.keys import offers as signed
from seedwire.cli.main import run
from seedwire.crypto.boxes import BoxKey
from seedwire.crypto.secret import Secret
from seedwire.net import rpc
from seedwire.v1.files_pb2 import InvitationFile, TicketFile
from seedwire.v1.profile_pb2 import OfferBox
from tests.support import kit

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
DATA = b"Lives by the sea"


@pytest.fixture
def service(ada):
    return ada.attach("service")


@pytest.fixture
def seed(world, ada, service):
    """The service's, with every gate open."""
    sealed = service.seal(DATA).id
    world.open_gates(ada.vault, sealed, ada.phrase)
    return sealed


def events(vault, kind):
    vault.sync()
    return [each for each in vault.events() if each.kind == kind]


def kept(ada, kind):
    return ada.at("node1").of_kind(kind)


def content(ada, seed, **fields):
    key = BoxKey(Secret.random()).public
    sound = OfferBox(
        invitation=InvitationFile(seed_id=bytes.fromhex(seed), recipient_key=key),
        lapses_ms=ada.world.clock.wall() + LASTS,
        last_order=last_order(ada.at("node1")),
    )
    return kit.altered(sound, **fields)


def forge(ada, box, *, key=None, epoch=0, sequence=1):
    """As a thief of the keyring would, from a host of their own."""
    key = key or kit.stranger()
    made = signed.offer(ada.root.keyring(epoch), ada.network, key, sequence, box)
    ada.offer(ada.attachment(epoch, key), made)
    return made


def test_a_service_wakes_with_nothing_but_the_seed_once_its_words_are_accepted(ada, service, seed):
    with pytest.raises(Invalid, match="no offer out"):
        service.wake(seed)
    offer = service.offer_wake(seed[:8])
    with pytest.raises(Refused, match=offer.words) as waiting:
        service.wake(seed)
    assert waiting.value.gates == ["consent"]
    [told] = events(ada.vault, "wake_offered")
    assert told.id == offer.id == seed and offer.words not in told.text
    assert not events(service, "wake_offered") and not events(service, "ready")
    assert ada.vault.offers() == [offer]

    assert ada.vault.accept_offer(offer.words.upper().replace(" ", ", "), ada.phrase) == offer
    assert not events(ada.vault, "wake_offered") and not ada.vault.offers()
    assert [each.id for each in events(service, "ready")] == [seed]
    for statement in (*kept(ada, OFFER), *kept(ada, TICKET)):
        assert bytes.fromhex(seed) not in statement.signed.body
    assert not any(service._host.profile.known().of_kind(kind) for kind in OF_WAKES)

    assert service.wake(seed) == DATA
    assert not kept(ada, TICKET) and not list(service._host.recipients.iterdir())
    for vault in (service, ada.vault):
        vault.sync()
        assert not {"ready", "released", "wake_offered"} & {each.kind for each in vault.events()}
    with pytest.raises(Invalid, match="no offer out"):
        service.wake(seed)


def test_a_memory_wakes_so_too_and_under_asyncio(world, ada, service):
    service.memory.remember("Prefers mornings")
    sealed = service.memory.seal().id
    offer = service.offer_wake(sealed)
    with pytest.raises(Refused):  # an offer opens no gate
        ada.vault.accept_offer(offer.words, ada.phrase)
    world.open_gates(ada.vault, sealed, ada.phrase)

    async def wake(host, device):
        offer = await host.offer_wake(sealed)
        assert await device.offers() == [offer]
        await device.accept_offer(offer.words, ada.phrase)
        await host.memory.wake(sealed)

    asyncio.run(wake(AsyncVault(service), AsyncVault(ada.vault)))
    assert [hit.text for hit in service.memory.recall("mornings")] == ["Prefers mornings"]
    assert not service.status(sealed).resting


def test_the_commands_carry_no_file(world, ada, service, seed, tmp_path, monkeypatch, capsys):
    def deepseed(vault, line, status=0):
        code = run([*line.split(), "--home", str(vault._host.home), "--json"])
        printed = json.loads(capsys.readouterr().out)
        assert code == status, printed
        return printed

    def in_world(home):
        return CommandVault(home, clock=world.clock, transport=Wire(world))

    monkeypatch.setattr(shared, "CommandVault", in_world)
    (tmp_path / "card").write_text(ada.phrase)
    opening = f"wake open {seed[:8]} -o {tmp_path / 'out'}"
    assert "--phrase-file" in deepseed(service, opening, 2)["error"]["message"]
    offer = deepseed(service, f"wake offer {seed[:8]}")
    assert deepseed(service, opening, 3)["error"]["gates"] == ["consent"]
    assert deepseed(ada.vault, "wake offers")["offers"] == [offer]
    deepseed(ada.vault, f"wake accept {offer['words']} --phrase-file {tmp_path / 'card'}")
    deepseed(service, opening)
    assert (tmp_path / "out").read_bytes() == DATA


def test_a_thief_and_two_lying_nodes_neither_get_the_ticket_nor_block_it(world, ada, service, seed):
    thief = ada.attach("thief")
    stolen = thief.offer_wake(seed)
    for wrong, why in [("zoo " * 8, "no offer has these words"), (ada.phrase, "exactly the 8")]:
        with pytest.raises(Invalid, match=why):  # although only one offer waits
            ada.vault.accept_offer(wrong, ada.phrase)
    before = ada.offer()
    offer = service.offer_wake(seed)
    [true] = (
        e for e in kept(ada, OFFER) if e.host == attachment.own_id(service._host.profile.read())
    )
    forge(ada, signed.open_offer(thief._host.keyring, true))  # a copy, which they could withdraw
    world.settle()
    kit.lie(world, ("node1", "node2"), rpc.PROFILE, lambda answer: answer.CopyFrom(before))

    assert len({each.words for each in ada.vault.offers()}) == 3
    assert len(events(ada.vault, "wake_offered")) == 1
    ada.vault.accept_offer(offer.words, ada.phrase)
    with pytest.raises(Refused, match=stolen.words):
        thief.wake(seed)
    assert service.wake(seed) == DATA


def test_the_words_bind_the_seed_the_key_and_the_host():
    def words(seed=b"s", key=b"k", host=b"h"):
        return signed.words(InvitationFile(seed_id=seed, recipient_key=key), host)

    changed = [words(), words(seed=b"x"), words(key=b"x"), words(host=b"x"), words(b"sk", b"")]
    assert len(set(changed)) == len(changed)


def test_offers_that_are_unsound_or_would_never_lapse_are_not_shown(world, ada):
    seed = "ab" * 32
    forge(ada, content(ada, seed, lapses_ms=2**63))
    forge(ada, content(ada, seed[:-2]))
    forge(ada, content(ada, seed, invitation=InvitationFile(seed_id=bytes(32), recipient_key=b"k")))
    forge(ada, content(ada, seed))
    assert len(kept(ada, OFFER)) == 4 and len(ada.vault.offers()) == 1
    world.advance("25h")
    assert not [each for each in ada.vault.events() if each.kind == "wake_offered"]
    assert not ada.vault.offers()


def test_a_node_keeps_one_offer_for_each_host_in_office_and_one_ticket_for_each_offer(ada):
    key, box = kit.stranger(), content(ada, "ab" * 32)

    def ticket(offer, sequence):
        digest, recipient = verify(offer, ada.network).digest, box.invitation.recipient_key
        return signed.ticket(ada.root, ada.network, digest, sequence, recipient, TicketFile())

    unattached = signed.offer(ada.root.keyring(0), ada.network, key, 1, box)
    assert "attached" in ada.offer(unattached).refusal and not kept(ada, OFFER)
    first = forge(ada, box, key=key)
    ada.offer(ticket(first, 1), last := ticket(first, 2))
    assert [each.signed for each in kept(ada, TICKET)] == [last]
    second = forge(ada, box, key=key, sequence=2)
    assert ada.offer(first, last).refusal and not kept(ada, TICKET)
    assert [each.signed for each in kept(ada, OFFER)] == [second]
    assert ada.offer(ada.office(1), second).refusal and not kept(ada, OFFER)


def test_a_retired_keyring_offers_nothing_and_the_new_one_does(world, ada, service, seed):
    offer = service.offer_wake(seed)
    ada.vault.retire_keyring(ada.phrase)
    with pytest.raises(Invalid, match="no offer has"):
        ada.vault.accept_offer(offer.words, ada.phrase)
    with pytest.raises(Refused, match="retired"):
        service.offer_wake(seed)
    renewed = ada.attach("renewed")
    ada.vault.accept_offer(renewed.offer_wake(seed).words, ada.phrase)
    assert renewed.wake(seed) == DATA


@pytest.mark.parametrize("how", ["device", "device offline", "service", "order", "erase all"])
def test_a_spike_or_an_order_cancels_an_offer(world, ada, service, how):
    seed = service.seal(DATA).id
    offer = service.offer_wake(seed)
    assert events(ada.vault, "wake_offered")
    if how == "order":  # and nothing else: no hold, and no revocation
        ada.publish(ada.go_dark())
    elif how == "erase all":
        ada.publish(ada.erase_all())
    else:
        if how == "device offline":
            kit.offline(world)
        (service if how == "service" else ada.vault).panic()
        kit.heal(world)
    assert not ada.vault.offers()
    with pytest.raises(Invalid, match="no offer has"):
        ada.vault.accept_offer(offer.words, ada.phrase)
    assert not events(ada.vault, "wake_offered")
    with pytest.raises(Invalid, match=r"cancelled|no offer out"):
        service.wake(seed)
    world.advance("2h")
    service.sync()
    assert not list(service._host.recipients.iterdir())
    later = service.offer_wake(seed)
    assert ada.vault.offers() == [later]


def test_a_ticket_on_the_nodes_goes_stale_and_answers_one_offer(world, ada, service, seed):
    ada.vault.accept_offer(service.offer_wake(seed).words, ada.phrase)
    world.advance("40m")
    assert not events(service, "ready")
    with pytest.raises(Refused) as stale:
        service.wake(seed)
    assert stale.value.gates == ["consent"]
    before, offer = ada.offer(), service.offer_wake(seed)
    kit.lie(world, world.nodes, rpc.PROFILE, lambda answer: answer.CopyFrom(before))
    with pytest.raises(Invalid, match="replaced"):
        service.wake(seed)
    kit.heal(world)
    ada.vault.accept_offer(offer.words, ada.phrase)
    assert service.wake(seed) == DATA


def test_neither_step_is_called_done_unless_t_nodes_hold_it(world, ada, service, seed):
    def lose_statements():
        kit.cut(
            world,
            lambda call: (
                call.method == rpc.PROFILE and call.request.statements and call.callee > "node2"
            ),
        )

    lose_statements()
    with pytest.raises(Unavailable, match="took the offer"):
        service.offer_wake(seed)
    assert not list(service._host.recipients.iterdir())
    kit.heal(world)
    offer = service.offer_wake(seed)
    lose_statements()
    with pytest.raises(Unavailable, match="took the ticket"):
        ada.vault.accept_offer(offer.words, ada.phrase)
    kit.offline(world)
    with pytest.raises(Unavailable):
        ada.vault.offers()
    kit.heal(world)
    ada.vault.accept_offer(offer.words, ada.phrase)
    assert service.wake(seed) == DATA
