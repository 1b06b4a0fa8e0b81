import os
import stat
from pathlib import Path

import pytest

from seed.folder import MAX_DEPTH
from seed.source import remove, snapshot
from seedwire.errors import Invalid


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
    while file.stat().st_ctime_ns == old.st_ctime_ns:  # the kernel's clock moves in ticks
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
        assert remove(snapshot(root)) == [root / "inner/note", root / "top"]


@pytest.mark.parametrize("name", ["absent", "link", "pipe", "deep"])
def test_an_unfit_source_is_refused(root, name):
    (root / "link").symlink_to("inner")
    os.mkfifo(root / "pipe")
    root.joinpath("deep", *"d" * (MAX_DEPTH + 1)).mkdir(parents=True)
    with pytest.raises(Invalid, match=f"root/{name}"):
        snapshot(root / name)
