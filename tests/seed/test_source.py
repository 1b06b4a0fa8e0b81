import mmap
import os
import stat
from pathlib import Path

import pytest

from seed.files import inputs, removal
from seed.files.archive import MAX_DEPTH
from seed.files.removal import Kept, Source, Why, explain
from seedwire.errors import Invalid


def snapshot(path):
    """The source, once it has been read as a seal reads it."""
    given = inputs.of(path, Path("/no/home"), remove=True)
    list(given.read(None))
    return given.source


def remove(read, why=Why.CHANGED):
    kept = read.remove()
    assert all(each.why is why for each in kept)
    return [each.path for each in kept]


@pytest.fixture
def root(tmp_path):
    root = tmp_path / "root"
    (root / "inner/empty").mkdir(parents=True)
    (root / "inner/note").write_text("note")
    (root / "top").write_text("top")
    return root


def test_an_unchanged_folder_goes_whole(root):
    (root / "hard").hardlink_to(root / "top")
    (root / "inner").chmod(0o500)
    assert remove(snapshot(root)) == []
    assert not root.exists()


def test_a_single_file_goes_unless_it_changed(root):
    before = snapshot(root / "top")
    (root / "top").write_text("longer")
    assert remove(before) == [root / "top"]
    assert remove(snapshot(root / "top")) == []
    assert list(root.iterdir()) == [root / "inner"]


def test_a_relative_path_survives_a_change_of_folder(root, monkeypatch):
    monkeypatch.chdir(root / "inner")
    before = snapshot(Path())
    monkeypatch.chdir(root)
    assert remove(before) == []
    assert list(root.iterdir()) == [root / "top"]


def test_new_and_changed_entries_stay(root):
    before = snapshot(root)
    (root / "inner/note").write_text("a later note")
    (root / "inner/new").mkdir()
    (root / "inner").chmod(0o500)
    assert remove(before) == [root / "inner/new", root / "inner/note"]
    assert sorted(path.name for path in root.rglob("*")) == ["inner", "new", "note"]
    assert stat.S_IMODE((root / "inner").stat().st_mode) == 0o500


def test_an_edit_that_restores_size_and_mtime_is_noticed(root):
    file = root / "top"
    before, old = snapshot(file), file.stat()
    file.write_text("TOP")
    os.utime(file, ns=(old.st_atime_ns, old.st_mtime_ns))
    assert remove(before) == [file]


def test_a_symlink_goes_but_not_what_it_points_to(root):
    (root / "inner/link").symlink_to(root)
    assert remove(snapshot(root / "inner")) == []
    assert list(root.iterdir()) == [root / "top"]


def test_a_folder_swapped_for_a_symlink_is_not_followed(root, tmp_path):
    before = snapshot(root)
    moved = (root / "inner").rename(tmp_path / "moved")
    (root / "inner").symlink_to(moved)
    assert remove(before) == [root / "inner"]
    assert (moved / "note").exists()


def test_what_is_already_gone_is_not_reported(root):
    before = snapshot(root)
    (root / "top").unlink()
    assert remove(before) == remove(before) == []


def test_what_cannot_be_deleted_is_reported(root, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError

    with monkeypatch.context() as patch:
        patch.setattr(os, "unlink", refuse)
        assert remove(snapshot(root), Why.UNDELETABLE) == [root / "inner/note", root / "top"]


@pytest.mark.parametrize("name", ["absent", "link", "pipe", "deep"])
def test_an_unfit_source_is_refused(root, name):
    (root / "link").symlink_to("inner")
    os.mkfifo(root / "pipe")
    root.joinpath("deep", *"d" * (MAX_DEPTH + 1)).mkdir(parents=True)
    with pytest.raises(Invalid, match=f"root/{name}"):
        Source(root / name)


@pytest.mark.parametrize("named", ["top", "."])
def test_a_write_through_a_memory_map_is_noticed(root, named):
    with (root / "top").open("r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        mapped[:] = b"old"  # only a page's first write moves the file's times
        before = snapshot(root / named)
        mapped[:] = b"new"
        assert remove(before) == [root / "top"]
    assert (root / "top").read_text() == "new"


def test_what_was_never_read_stays(root):
    (root / "link").symlink_to("top")
    assert remove(Source(root)) == [root / "inner/note", root / "link", root / "top"]


def test_a_file_that_is_saved_while_it_is_compared_stays(root, monkeypatch):
    before, digest = snapshot(root / "top"), removal._digest

    def slow(*arguments):
        found = digest(*arguments)
        (root / "inner/note").replace(root / "top")
        return found

    monkeypatch.setattr(removal, "_digest", slow)
    assert remove(before) == [root / "top"]


def test_a_hard_link_outside_is_reported(root, tmp_path):
    (root / "twin").hardlink_to(root / "top")
    (tmp_path / "outside").hardlink_to(root / "top")
    inode = (root / "top").stat().st_ino
    kept = snapshot(root).remove()
    assert kept == [Kept(root / "twin", Why.OTHER_LINKS, inode)]
    assert not root.exists()
    assert f"twin (inode {inode})" in explain(kept)[0]


def test_a_warning_names_only_the_first_few():
    (message,) = explain([Kept(Path(f"file{n}"), Why.CHANGED) for n in range(25)])
    assert message.endswith("file8, file9, and 15 more")
