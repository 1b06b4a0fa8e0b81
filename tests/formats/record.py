"""Write the fixture of a new format version: `python -m tests.formats.record FOLDER`.

The folder's name says what to write, such as `custody-N` or `home-N`: the kinds are listed at the end.
A fixture that has been released is never written again.
"""

import shutil
import sys
import tempfile
import warnings
from pathlib import Path

from conformance.simulation.world import World
from governance.rules.seeds import retention, statements
from seed.holders import sending
from seed.results import Outcome
from seedwire import documents
from seedwire.durations import DAY
from seedwire.v1.statement_pb2 import Hold, Renewal
from tests.support import people
from tests.support.crowd import MOOD, REST, Crowd, give, varied
from tests.support.keeper import Keeper, memory_at

PASSPHRASE = "a fixture, and no secret"


def rest_by_a_spike(world, vault, phrase, name):
    host, seed_id = vault._host, bytes.fromhex(name)
    owner = host.root(phrase).open(host.known_deed(seed_id)).key
    renewal = Renewal(seed_id=seed_id, sequence=2, retention_ms=180 * DAY, rests_on_spike=True)
    spike = Hold(seed_id=seed_id, nonce=retention.SPIKE_NONCE)
    for key, body in (owner, renewal), (host.keyring.guard(seed_id), spike):
        sending.send(host, seed_id, statements.sign(key, body, world.network), Outcome)


def custody(out):
    world = World(Path(tempfile.mkdtemp()))
    vault, phrase = world.enrol(contact_note="ring the front desk", rest_on_spike=True)
    out.mkdir()
    keys, paths = people.make(world.folder, near="eu", far="us")
    vault.appoint_kin(paths, phrase, threshold=2)
    vault.appoint_heirs(paths, phrase, threshold=2, inactivity="60d", card=out / "heirs.json")

    waking = vault.seal(b"moved, held, renewed and waking", label="waking").id
    rest_by_a_spike(world, vault, phrase, vault.seal(b"for kin and heirs", label="bequest").id)
    vault.memory.remember("Prefers mornings")
    vault.memory.seal()
    vault.erase(vault.seal(b"gone").id, phrase).save(out / "erasure.json")
    world.motions.amend("time_lock=96h")
    world.advance("30d")
    world.run(20)
    vault.hold(waking).save(out / "hold.json")
    vault.renew(waking, phrase)
    vault.prove(waking).save(out / "dormancy.json")
    request = vault.request_wake(waking, phrase)
    world.advance("96h")
    world.approve(request.id)
    world.advance("10s")
    vault.export_keyring(out / "keyring.json")
    (out / "card.txt").write_text(vault.recovery_card(phrase))

    world.crash(*list(world.nodes))
    (world.folder / "folder/empty").mkdir(parents=True)
    (world.folder / "folder/日記.txt").write_text("in the outbox")
    vault.seal(world.folder / "folder", label="dark")
    vault.revoke(vault.seal(b"", label="empty").id)
    save_home(vault, out / "home")
    save_network(world, keys | world.council, out)


def homes(out):
    """Homes with work that no node has heard of.

    `live` only observes its signals. `dark` has its store in the outbox, still frozen. `spiked`
    had a Harm Spike, which went on to code the store and queue the holds.
    """
    world = World(Path(tempfile.mkdtemp()))
    out.mkdir()
    vaults, placed = {}, {}
    for name in ("live", "dark", "spiked"):
        vault, phrase = world.enrol()
        vaults[name], placed[name] = vault, vault.seal(b"placed earlier", label="placed").id
        (out / f"{name}-card.txt").write_text(vault.recovery_card(phrase))
        vault.memory.remember("Prefers mornings", source="chat", evidence="Mornings, please")
        vault.memory.remember("prefers mornings", source="diary")
        vault.memory.remember("東京に住んでいます", audience=["coach"])
        vault.memory.remember("Has asthma", sensitive=True)
        vault.memory.forget(vault.memory.remember("Forgotten", source="export", ref="1").id)
        with vault.memory.records("chat") as records:
            records.put("thread", "1", b"hello")
    world.advance("1d")
    world.crash(*list(world.nodes))

    live = vaults["live"]
    (world.folder / "日記.txt").write_text("in the outbox")
    live.seal(world.folder / "日記.txt", label="undelivered")
    live.hold(placed["live"])
    live.observe_signals()
    vaults["dark"].memory.go_dark()
    for vault in (live, vaults["spiked"]):
        for number in range(3):
            vault.signal("coercion", id=str(number))

    for name, vault in vaults.items():
        save_home(vault, out / name)
    save_network(world, world.council, out)


def memory(out):
    """A store on day 190, whose items were first said on day 0 and on day 100."""
    keeper = Keeper(Path(tempfile.mkdtemp()))
    store = memory_at(out, keeper)
    store.remember("Prefers mornings", source="a", evidence="Mornings, please")
    keeper.clock.advance(100 * DAY)
    store.remember("東京に住んでいます", source="b", evidence="住まいは東京です")
    keeper.clock.advance(50 * DAY)
    store.remember("prefers mornings", source="c")
    store.remember("東京に住んでいます", source="c")
    keeper.clock.advance(40 * DAY)
    store.maintain()
    store.close()
    (out / "used").unlink(missing_ok=True)


def settings(out):
    """A home in its second epoch, with a note and kin in force, and new heirs who still wait."""
    world = World(Path(tempfile.mkdtemp()))
    vault, phrase = world.enrol(contact_note="ring the front desk")
    out.mkdir()
    _, paths = people.make(world.folder, near="eu", far="us")
    vault.appoint_kin(paths, phrase, threshold=2)
    vault.seal(b"before")
    vault.retire_keyring(phrase)
    vault.appoint_heirs(paths, phrase, threshold=2, inactivity="60d", card=out / "heirs.json")
    (out / "card.txt").write_text(vault.recovery_card(phrase))
    for name in ("keyring.json", "network.json", "profile.json"):
        shutil.copy(vault._host.home / name, out)


def tether(out):
    """A tethered home, once while its memory is live, and once after it went dark offline."""
    world = World(Path(tempfile.mkdtemp()))
    vault, phrase = world.enrol(tether=True)
    out.mkdir()
    vault.memory.remember("Prefers mornings")
    save_home(vault, out / "live")
    vault.memory.go_dark()
    save_home(vault, out / "dark")
    (out / "card.txt").write_text(vault.recovery_card(phrase))
    save_network(world, world.council, out)


def collective(out):
    """One epoch is released. In the next, the collector has the home's trail, or a relay has."""
    crowd = Crowd(Path(tempfile.mkdtemp()), MOOD, REST)
    crowd.live_a_day(mood=varied)
    out.mkdir()
    (out / "count").write_text(f"{crowd.close()['mood'].figures[0].value}\n")
    vault, phrase = crowd.participant(with_phrase=True)
    give(vault, "mood", "calm")
    crowd.pass_on()
    give(vault, "rest", [5, 5])
    (out / "card.txt").write_text(vault.recovery_card(phrase))
    save_home(vault, out / "home")
    save_network(crowd.world, {"cc": crowd.world.council["cc"]}, out)


def save_home(vault, out):
    vault.close()
    shutil.copytree(vault._host.home, out, ignore=shutil.ignore_patterns("reserve"))


def save_network(world, keys, out):
    (out / "keys").mkdir()
    for name, key in keys.items():
        documents.write(out / "keys" / f"{name}.key", key.locked(PASSPHRASE))
    (out / "time").write_text(f"{world.time}\n")
    shutil.copy(world.network_file, out)
    for name, disk in world.disks.items():
        image = disk.image()
        (out / name / "fragments").mkdir(parents=True)
        for file, data in {**image.files, "state.db": image.database}.items():
            if file != "reserve":
                (out / name / file).write_bytes(data)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    folder = Path(sys.argv[1])
    writers = {
        "collective": collective,
        "custody": custody,
        "home": homes,
        "memory": memory,
        "settings": settings,
        "tether": tether,
    }
    writers[folder.name.partition("-")[0]](folder)
