"""Write the fixture of a new format version: `python -m tests.formats.record FOLDER`.

A fixture that has been released is never written again.
"""

import shutil
import sys
import tempfile
import warnings
from pathlib import Path

from conformance.simulation.world import World
from seedwire import documents
from tests.circles import people

PASSPHRASE = "a fixture, and no secret"


def record(out):
    world = World(Path(tempfile.mkdtemp()))
    vault, phrase = world.enrol(contact_note="ring the front desk")
    (out / "keys").mkdir(parents=True)
    keys, paths = people.make(world.folder, near="eu", far="us")
    vault.appoint_kin(paths, phrase, threshold=2)
    vault.appoint_heirs(paths, phrase, threshold=2, inactivity="60d", card=out / "heirs.json")
    for name, key in (keys | world.council).items():
        documents.write(out / "keys" / f"{name}.key", key.locked(PASSPHRASE))

    waking = vault.seal(b"moved, held, renewed and waking", label="waking").id
    vault.seal(b"for kin and heirs", label="bequest")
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
    vault.close()

    (out / "time").write_text(f"{world.time}\n")
    shutil.copy(world.network_file, out)
    shutil.copytree(vault._host.home, out / "home", ignore=shutil.ignore_patterns("reserve"))
    for name, disk in world.disks.items():
        image = disk.image()
        (out / name / "fragments").mkdir(parents=True)
        for file, data in {**image.files, "state.db": image.database}.items():
            if file != "reserve":
                (out / name / file).write_bytes(data)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    record(Path(sys.argv[1]))
