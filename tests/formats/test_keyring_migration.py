"""A home of the first release has the note and the heirs' names in the clear, until it is opened."""

import errno
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from conformance.simulation.world import Wire
from governance.rules.seeds import deed
from seed import Vault
from seed.circles.inherit import Heir
from seed.custody import settings
from seed.holders.survey import Survey
from seed.home.stored_keyring import StoredKeyring
from seed.keys import personal
from seed.keys.keyring import Keyring
from seedwire import documents, files
from seedwire.v1.circle_pb2 import CIRCLE_HEIRS
from seedwire.v1.files_pb2 import KeyringFile
from seedwire.v1.heirs_pb2 import HeirCardFile, HeirsBox
from tests.formats.test_stored import Stored
from tests.protocol.circles.test_dark_host import NOTE, opened_by, readable
from tests.support import people

FIXTURE = Path(__file__).parent / "fixtures" / "custody-1"
RELEASED = documents.read(FIXTURE / "keyring.json", KeyringFile)


@pytest.fixture
def stored(tmp_path):
    return Stored(FIXTURE, tmp_path)


@pytest.fixture
def path(tmp_path):
    """A released keyring with a note, kin and heirs, as a home's own."""
    (tmp_path / "home").mkdir()
    return Path(shutil.copyfile(FIXTURE / "keyring.json", tmp_path / "home" / "keyring.json"))


def assert_hidden(home):
    seen = readable(home)
    assert RELEASED.finder_key in seen
    for secret in NOTE.encode(), RELEASED.heirs_key, b'"near"', b'"far"':
        assert secret not in seen


def assert_seals_for_ombuds_and_heirs(stored, vault):
    seed_id = vault.seal(b"new").id
    asked = vault.request_wake(seed_id, stored.phrase)
    assert stored.seat("co").find(asked.id).contact_note == NOTE
    card = documents.read(FIXTURE / "heirs.json", HeirCardFile)
    with Heir.at_work(card, stored.keys["near"], stored.clock, Wire(stored)) as heir:
        assert heir.find(seed_id).letter.names == ["near", "far"]
        asked = heir.request(heir.find(seed_id))
    stored.advance("61d")
    with Heir.at_work(card, stored.keys["far"], stored.clock, Wire(stored)) as heir:
        asked = heir.request(heir.find(seed_id))
    assert stored.seat("co").find(asked.id).contact_note == NOTE


def test_opening_a_home_hides_them_and_overwrites_the_old_file(tmp_path):
    home = shutil.copytree(FIXTURE / "home", tmp_path / "home")
    shutil.copy(home / "keyring.json", home / ".deepseed-killed.partial")
    with (home / "keyring.json").open("rb") as old:
        Vault(home).close()
        assert set(old.read()) == {0}
    assert_hidden(home)


def test_a_migrated_home_seals_for_the_cards_that_heirs_already_have(stored):
    assert_seals_for_ombuds_and_heirs(stored, stored.vault)


def test_an_exported_keyring_is_hidden_when_it_is_attached(stored, tmp_path):
    with pytest.warns(UserWarning, match="shows your contact note"):
        stored.attach(tmp_path / "service", FIXTURE / "keyring.json")
    assert_hidden(tmp_path / "service")
    assert_seals_for_ombuds_and_heirs(stored, stored.open(tmp_path / "service"))


def test_a_migrated_host_cannot_open_the_heirs_boxes_that_it_sealed_before(stored):
    host, seed_id = stored.vault._host, bytes.fromhex(stored.ids["bequest"])
    wrapped = host.known_deed(seed_id).body.heirs_box
    assert NOTE.encode() in opened_by(RELEASED, seed_id, wrapped)
    assert opened_by(host.keyring.document, seed_id, wrapped) is None


def test_new_heirs_of_an_old_seed_get_its_note_and_the_host_no_salt(stored, tmp_path):
    keys, paths = people.make(tmp_path, new="")
    card, host = tmp_path / "card", stored.vault._host
    stored.vault.sync()
    stored.vault.appoint_heirs(paths, stored.phrase, threshold=1, inactivity="30d", card=card)
    survey = Survey(host, bytes.fromhex(stored.ids["bequest"]))
    plain = opened_by(settings.wanted(host), survey.seed_id, survey.box_of(CIRCLE_HEIRS, b""))
    card = documents.read(card, HeirCardFile)
    with Heir.at_work(card, keys["new"], stored.clock, Wire(stored)) as heir:
        note = heir.find(stored.ids["bequest"]).letter.note
    assert note.text == NOTE.encode()
    assert deed.commit_to_note(note) == survey.terms.body.contact_commitment
    assert HeirsBox.FromString(plain).letter
    assert note.salt not in plain


@pytest.mark.parametrize(
    ("call", "error"), [("open", errno.EROFS), ("link", errno.ENOSPC), ("fsync", errno.ENOSPC)]
)
def test_a_disk_that_cannot_be_written_keeps_its_keyring_until_it_can(
    path, monkeypatch, call, error
):
    def refuse(*_, **__):
        raise OSError(error, os.strerror(error))

    with monkeypatch.context() as patch:
        patch.setattr(os, call, refuse)
        held = StoredKeyring(path)
        keyring = held.read()
        assert keyring.has_note
        assert not personal.is_exposed(keyring.document)
        assert held.read() == keyring  # or a seal would think that its terms had changed
    assert documents.read(path, KeyringFile) == RELEASED
    assert held.read() == keyring == StoredKeyring(path).read()
    assert_hidden(path.parent)


def test_a_host_that_cannot_write_its_keyring_still_seals(stored, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "full")

    home = stored.files / "home"
    shutil.copyfile(FIXTURE / "home/keyring.json", home / "keyring.json")
    monkeypatch.setattr(StoredKeyring, "_write", full)
    assert_seals_for_ombuds_and_heirs(stored, stored.open(home))
    assert NOTE in (home / "keyring.json").read_text()


KILLED_AT_A_STEP = """
import os, signal, sys
from pathlib import Path
from seed.home.stored_keyring import StoredKeyring

def counted(call):
    def step(*args, **options):
        global left
        if (left := left - 1) < 0:
            os.kill(os.getpid(), signal.SIGKILL)
        return call(*args, **options)
    return step

for name in "fsync", "link", "replace", "rename", "unlink":
    setattr(os, name, counted(getattr(os, name)))
for left, path in enumerate(sys.argv[1:]):
    if (child := os.fork()) == 0:
        StoredKeyring(Path(path))
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
"""


def test_a_kill_at_any_step_leaves_a_whole_keyring_and_the_next_process_finishes(path, tmp_path):
    paths = [shutil.copytree(path.parent, tmp_path / str(n)) / path.name for n in range(20)]
    olds = [os.open(each, os.O_RDONLY) for each in paths]
    command = [sys.executable, "-c", KILLED_AT_A_STEP, *paths]
    ends = subprocess.run(command, capture_output=True, check=True, text=True).stdout.split()
    assert ends[:6] == [str(-signal.SIGKILL)] * 6
    assert ends[-1] == "0"
    for each, old in zip(paths, olds, strict=True):
        assert StoredKeyring(each).read().bare() == Keyring(RELEASED).bare()
        assert_hidden(each.parent)
        with os.fdopen(old, "rb") as file:
            assert set(file.read()) == {0}


def test_a_migration_does_not_undo_a_change_by_another_process(path, monkeypatch):
    bare, locked = Keyring(RELEASED).bare(), files.locked

    def overtaken(*args, **options):
        monkeypatch.setattr(files, "locked", locked)
        StoredKeyring(path).replace(bare)
        return locked(*args, **options)

    monkeypatch.setattr(files, "locked", overtaken)
    assert StoredKeyring(path).read() == bare


def test_a_reader_whose_file_is_overwritten_reads_the_new_one(path, monkeypatch):
    held, read = StoredKeyring(path), files.read
    bare = held.read().bare()
    StoredKeyring(path).replace(Keyring(RELEASED))

    def overtaken(*_):
        monkeypatch.setattr(files, "read", read)
        with path.open("rb") as file:
            StoredKeyring(path).replace(bare)
            return file.read()

    monkeypatch.setattr(files, "read", overtaken)
    assert held.read() == bare


def test_a_process_does_not_wait_for_another_that_is_migrating(path):
    path.with_suffix(".lock").touch()
    with files.locked(path.with_suffix(".lock")):
        assert StoredKeyring(path).read().has_note
        assert documents.read(path, KeyringFile) == RELEASED


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_a_backup_that_shares_the_file_is_not_destroyed(path, tmp_path, link):
    backup = path.rename(tmp_path / "backup")
    link(backup, path)
    StoredKeyring(path)
    assert_hidden(path.parent)
    assert documents.read(backup, KeyringFile) == RELEASED


def test_root_leaves_another_users_keyring_to_that_user(path, monkeypatch):
    if os.geteuid() == 0:
        os.chown(path, 12345, 12345)
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    assert StoredKeyring(path).read().has_note
    assert list(path.parent.iterdir()) == [path]
    assert documents.read(path, KeyringFile) == RELEASED
    monkeypatch.setattr(os, "geteuid", lambda: path.stat().st_uid)
    StoredKeyring(path)
    assert_hidden(path.parent)
