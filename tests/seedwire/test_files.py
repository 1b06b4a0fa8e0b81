import errno
import fcntl
import os
import signal
import stat
import sys
from contextlib import closing
from pathlib import Path

import pytest

from seedwire import files
from seedwire.errors import Invalid
from shardnode.storage.disk import FolderDisk

FULL_SYNC = 51
SECRET = b"a key of some length"


def failing(number):
    def fail(*_, **__):
        raise OSError(number, os.strerror(number))

    return fail


def fork(act):
    if child := os.fork():
        return child
    try:
        act()
        os._exit(0)
    finally:
        os._exit(1)


def status_of(child):
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def as_ordinary_user(folder, act):
    """Run `act` in `folder`, in a child that is bound by modes, as root is not."""

    def bound():
        os.chdir(folder)
        if os.getuid() == 0:
            for path in [folder, *folder.rglob("*")]:
                os.lchown(path, 65534, 65534)
            os.setuid(65534)
        act()

    assert status_of(fork(bound)) == 0


def is_free(path):
    with files.locked(path, wait=False) as free:
        return free


@pytest.fixture
def no_unnamed_files(monkeypatch):
    monkeypatch.delattr(os, "O_TMPFILE", raising=False)


@pytest.fixture
def full_sync(monkeypatch):
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", FULL_SYNC, raising=False)


def test_the_drive_is_flushed_where_fsync_does_not(tmp_path, monkeypatch, full_sync):
    flushed = set()
    monkeypatch.setattr(fcntl, "fcntl", lambda fd, call: flushed.add((os.fstat(fd).st_ino, call)))
    monkeypatch.setattr(os, "fsync", failing(errno.EIO))
    files.write(tmp_path / "file", b"data")
    disk = FolderDisk(tmp_path)
    disk.sync("slots")
    synced = tmp_path, tmp_path / "file", tmp_path / "slots"
    assert flushed == {(path.stat().st_ino, FULL_SYNC) for path in synced}
    with closing(disk.database()) as database:
        for name in ("fullfsync", "checkpoint_fullfsync"):
            assert database.execute(f"PRAGMA {name}").fetchone() == (1,)


def test_only_a_disk_without_that_flush_gets_a_plain_sync(tmp_path, monkeypatch, full_sync):
    plain = []
    monkeypatch.setattr(os, "fsync", plain.append)
    monkeypatch.setattr(fcntl, "fcntl", failing(errno.ENOTSUP))
    files.sync_folder(tmp_path)
    monkeypatch.setattr(fcntl, "fcntl", failing(errno.EIO))
    with pytest.raises(OSError, match=os.strerror(errno.EIO)):
        files.sync_folder(tmp_path)
    assert len(plain) == 1


def test_a_folder_may_refuse_a_sync_but_a_file_may_not(tmp_path, monkeypatch):
    monkeypatch.delattr(fcntl, "F_FULLFSYNC", raising=False)
    monkeypatch.setattr(os, "fsync", failing(errno.EINVAL))
    files.sync_folder(tmp_path)
    with pytest.raises(OSError, match=os.strerror(errno.EINVAL)):
        files.write(tmp_path / "file", b"data")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("unnamed", [True, False])
@pytest.mark.parametrize("number", [errno.ENOTSUP, errno.EPERM])
def test_a_disk_without_links_is_written_to(tmp_path, monkeypatch, request, number, unnamed):
    if not unnamed:
        request.getfixturevalue("no_unnamed_files")
    monkeypatch.setattr(os, "link", failing(number))
    files.write(tmp_path / "file", b"data")
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("file", b"data")]


@pytest.mark.parametrize("unnamed", [True, False])
def test_a_name_that_was_taken_meanwhile_is_not_replaced(tmp_path, request, unnamed):
    if not unnamed:
        request.getfixturevalue("no_unnamed_files")
    with pytest.raises(Invalid, match="already exists"), files.creating(tmp_path / "file"):
        (tmp_path / "file").write_text("theirs")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["theirs"]


def write_and_die(path, **options):
    def die():
        os.kill(os.getpid(), signal.SIGKILL)

    def act():
        with files.creating(path, before_publish=die, **options) as file:
            file.write(SECRET)

    assert status_of(fork(act)) == -signal.SIGKILL


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can name a file later")
def test_a_killed_writer_leaves_nothing(tmp_path):
    write_and_die(tmp_path / "out", staging=failing(errno.EIO))
    assert not list(tmp_path.iterdir())


def test_elsewhere_it_has_said_what_it_leaves(tmp_path, monkeypatch, no_unnamed_files):
    def note(path):
        assert not path.exists()
        Path("note").write_text(str(path))

    monkeypatch.chdir(tmp_path)
    write_and_die(Path("out"), staging=note)
    left = Path(Path("note").read_text())
    assert (left.parent, left.read_bytes()) == (tmp_path, SECRET)
    assert stat.S_IMODE(left.stat().st_mode) == 0o600
    files.remove_staging(left)
    files.remove_staging(left)
    assert list(tmp_path.iterdir()) == [tmp_path / "note"]


def test_or_it_leaves_nothing_hidden(tmp_path, no_unnamed_files):
    with pytest.raises(KeyboardInterrupt), files.creating(tmp_path / "out", hide=False):
        raise KeyboardInterrupt
    write_and_die(tmp_path / "out", hide=False)
    assert list(tmp_path.iterdir()) == [tmp_path / "out"]


def test_a_leftover_tree_goes_and_its_links_are_not_followed(tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/file").touch()
    (tree := tmp_path / ".deepseed-1.partial").mkdir()
    (tree / "shut").mkdir()
    (tree / "shut/link").symlink_to("../../mine")
    (tree / "shut").chmod(0)
    tree.chmod(0o500)
    (tmp_path / ".deepseed-2.partial").symlink_to("mine")

    def act():
        for number in (1, 2):
            files.remove_staging(Path(f".deepseed-{number}.partial"))

    as_ordinary_user(tmp_path, act)
    with pytest.raises(Invalid, match="left alone"):
        files.remove_staging(tmp_path / "mine")
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["file", "mine"]


@pytest.fixture
def key(tmp_path):
    (tmp_path / "key").write_bytes(SECRET)
    return tmp_path / "key"


def test_a_read_only_key_is_overwritten_and_removed(key):
    key.chmod(0o400)
    with key.open("rb") as still_open:
        as_ordinary_user(key.parent, lambda: files.shred(Path("key")))
        assert still_open.read() == bytes(len(SECRET))
    assert not key.exists()


def test_a_key_in_a_read_only_folder_is_destroyed(key):
    key.parent.chmod(0o500)
    as_ordinary_user(key.parent, lambda: files.shred(Path("key")))
    assert key.read_bytes() == b""


def test_a_key_goes_from_a_disk_too_full_to_overwrite_it(key, monkeypatch):
    monkeypatch.setattr(files, "sync", failing(errno.ENOSPC))
    files.shred(key)
    assert not key.exists()


def test_a_key_that_cannot_be_destroyed_is_an_error(key, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(OSError, match=os.strerror(errno.EROFS)):
        patch.setattr(Path, "open", failing(errno.EROFS))
        patch.setattr(Path, "unlink", failing(errno.EROFS))
        files.shred(key)


def test_a_child_that_leaves_the_block_releases_nothing(tmp_path):
    lock = files.locked(tmp_path)

    def leave():
        reused = os.open(tmp_path, os.O_RDONLY)
        lock.__exit__(None, None, None)
        os.fstat(reused)

    with lock:
        assert status_of(fork(leave)) == 0
        assert not is_free(tmp_path)
    assert is_free(tmp_path)


def test_a_child_does_not_keep_the_lock_of_a_killed_parent(tmp_path):
    started, running = os.pipe()
    stay, leave = os.pipe()

    def child():
        os.close(leave)
        os.write(running, b".")
        os.read(stay, 1)

    def parent():
        with files.locked(tmp_path):
            fork(child)
            os.read(started, 1)
            os.kill(os.getpid(), signal.SIGKILL)

    try:
        assert status_of(fork(parent)) == -signal.SIGKILL
        assert is_free(tmp_path)
    finally:
        for descriptor in (started, running, stay, leave):
            os.close(descriptor)
