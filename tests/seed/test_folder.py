import errno
import io
import os
import stat
import sys
import tarfile
import tempfile
import tracemalloc
from random import Random

import pytest

from seed.files import archive
from seed.files.archive import pack, unpack
from seedwire.errors import Corrupt, Invalid, Unavailable

END = bytes(1024)


def entry(name, kind=tarfile.REGTYPE, data=b"", **fields):
    info = tarfile.TarInfo(name)
    info.type, info.size, info.mode = kind, len(data), 0o755
    for field, value in fields.items():
        setattr(info, field, value)
    return info.tobuf() + data + bytes(-len(data) % 512)


def link(name, to):
    return entry(name, tarfile.SYMTYPE, linkname=str(to))


ROOT = entry(".", tarfile.DIRTYPE)
READ_ONLY = entry("locked", tarfile.DIRTYPE, mode=0o500) + entry("locked/file") + entry("next")


def describe(path):
    status = path.lstat()
    if path.is_symlink():
        return status.st_mtime_ns, os.readlink(path)  # noqa: PTH115 - Path would normalise it
    inside = {p.name: describe(p) for p in path.iterdir()} if path.is_dir() else path.read_bytes()
    return status.st_mode, status.st_mtime_ns, inside


def failing(number):
    def fail(*_, **__):
        raise OSError(number, os.strerror(number))

    return fail


@pytest.fixture
def source(tmp_path):
    (tmp_path / "source").mkdir()
    return tmp_path / "source"


@pytest.fixture
def target(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out/target"


@pytest.mark.parametrize("chunk_size", [7, 512, 1 << 20])
def test_a_folder_comes_back_exactly(source, target, chunk_size):
    names = ["记忆.txt", "ذاكرة", "🌱", "new\nline", "back\\slash", " ", "...", "x" * 255, "a=b"]
    if sys.platform == "linux":
        names.append(os.fsdecode(b"latin-\xe9\xff"))
    deep = source / ("d" * 200) / "память"
    deep.mkdir(parents=True)
    for index, name in enumerate(names):
        (deep / name).write_bytes(Random(index).randbytes(256 * index))
        (source / name).symlink_to(deep / name)
    (source / "empty").mkdir(mode=0o751)
    (source / "dangling").symlink_to("../nowhere//./")
    (source / "to-folder").symlink_to(deep)
    for name, mtime in [("old", -1_500_000_001), ("tiny", 1), ("whole", 10**18)]:
        (source / name).touch(mode=0o400)
        os.utime(source / name, ns=(0, mtime))
    (source / "hard").hardlink_to(source / "old")
    deep.chmod(0o500)
    source.chmod(0o550)
    data = b"".join(pack(source))
    unpack([b"", *(data[i : i + chunk_size] for i in range(0, len(data), chunk_size))], target)
    assert describe(target) == describe(source)
    assert list(target.parent.iterdir()) == [target]
    assert b"".join(pack(target)) == data


def test_tar_reads_the_stream_and_finds_no_owner(source):
    (source / "é").write_bytes(b"hello")
    (source / "é").chmod(0o6755)
    with tarfile.open(fileobj=io.BytesIO(b"".join(pack(source)))) as archive:
        assert archive.getnames() == [".", "é"]
        assert archive.extractfile("é").read() == b"hello"
        assert archive.getmember("é").mode == 0o755
        assert {(m.uid, m.gid, m.uname, m.gname) for m in archive} == {(0, 0, "", "")}


def test_setuid_is_never_restored(target):
    unpack([ROOT, entry("file", mode=0o6755), END], target)
    assert stat.S_IMODE((target / "file").stat().st_mode) == 0o755


def test_a_root_that_is_a_symlink_is_followed(source, target, tmp_path):
    (tmp_path / "link").symlink_to(source)
    unpack(pack(tmp_path / "link"), target)
    assert describe(target) == describe(source)


def test_whatever_packs_unpacks_however_deep(source, target):
    deepest = source.joinpath(*"d" * archive.MAX_DEPTH)
    deepest.mkdir(parents=True)
    unpack(pack(source), target)
    (deepest / "d").mkdir()
    with pytest.raises(Invalid, match="levels deep"):
        list(pack(source))
    nested = [entry("d/" * depth, tarfile.DIRTYPE) for depth in range(1, archive.MAX_DEPTH + 2)]
    with pytest.raises(Corrupt):
        unpack([ROOT, *nested, END], target.with_name("deeper"))


def test_memory_does_not_grow_with_bytes(source, target):
    with (source / "large").open("wb") as file:
        file.truncate(32 << 20)
    tracemalloc.start()
    try:
        unpack(pack(source), target)
        assert tracemalloc.get_traced_memory()[1] < 6 << 20
    finally:
        tracemalloc.stop()
    assert (target / "large").stat().st_size == 32 << 20


def test_a_pipe_is_named(source):
    os.mkfifo(source / "pi\npe")
    with pytest.raises(Invalid, match=r"source/pi\\npe"):
        list(pack(source))


def test_a_missing_root_is_named(source):
    with pytest.raises(Invalid, match="source/absent"):
        list(pack(source / "absent"))


def test_an_unreadable_file_is_named(source, monkeypatch):
    (source / "private").touch()
    # A mode would not stop root, and CI often runs as root.
    with monkeypatch.context() as patch, pytest.raises(Invalid, match="source/private"):
        patch.setattr(os, "read", failing(errno.EACCES))
        list(pack(source))


@pytest.mark.parametrize("size", [0, 9, 11])
def test_a_file_that_changes_size_is_named(source, size):
    (source / "log").write_bytes(bytes(10))
    stream = pack(source)
    next(stream), next(stream)
    os.truncate(source / "log", size)
    with pytest.raises(Invalid, match="source/log changed size"):
        list(stream)


HOSTILE = {
    "parent": lambda outside: entry("../escaped"),
    "parent folder": lambda outside: entry("..", tarfile.DIRTYPE) + entry("../escaped"),
    "absolute": lambda outside: entry(f"{outside}/escaped"),
    "no name": lambda outside: entry(""),
    "null in name": lambda outside: entry("a", pax_headers={"path": "a\0b"}),
    "through a symlink": lambda outside: link("a", outside) + entry("a/escaped"),
    "onto a symlink": lambda outside: link("a", outside / "kept") + entry("a", data=b"new"),
    "onto a dangling symlink": lambda outside: link("a", outside / "new") + entry("a"),
    "folder onto a symlink": lambda outside: link("a", outside) + entry("a", tarfile.DIRTYPE),
    "empty symlink": lambda outside: link("a", ""),
    "null in symlink": lambda outside: link("a", "é\0"),
    "duplicate": lambda outside: entry("a") * 2,
    "second root": lambda outside: ROOT,
    "no parent": lambda outside: entry("a/b"),
    "hard link": lambda outside: entry("a", tarfile.LNKTYPE, linkname=str(outside / "kept")),
    "device": lambda outside: entry("a", tarfile.CHRTYPE),
    "pipe": lambda outside: entry("a", tarfile.FIFOTYPE),
    "sparse": lambda outside: entry("a", tarfile.GNUTYPE_SPARSE),
    "global header": lambda outside: entry("a", tarfile.XGLTYPE),
    "giant header": lambda outside: entry("a", pax_headers={"comment": "x" * archive.MAX_HEADER}),
    "chained headers": lambda outside: entry("x", tarfile.XHDTYPE) * 2 + entry("a"),
    "empty record": lambda outside: entry("x", tarfile.XHDTYPE, b"0 a=b\n") + entry("a"),
    "long record": lambda outside: entry("x", tarfile.XHDTYPE, b"9 a=b\n") + entry("a"),
    "no record": lambda outside: entry("x", tarfile.XHDTYPE, b"junk") + entry("a"),
    "negative size": lambda outside: entry("a", pax_headers={"size": "-1"}),
    "endless time": lambda outside: entry("a", pax_headers={"mtime": "inf"}),
    "folder with data": lambda outside: entry("a", tarfile.DIRTYPE, bytes(512)),
    "bad checksum": lambda outside: b"b" + entry("a")[1:],
    "cut short": lambda outside: entry("a", size=1 << 40),
    "after the end": lambda outside: END + entry("a"),
}


@pytest.mark.parametrize("case", HOSTILE)
def test_a_hostile_stream_leaves_nothing(case, source, target):
    (source / "kept").write_bytes(b"old")
    before = describe(source)
    with pytest.raises(Corrupt):
        unpack([ROOT, READ_ONLY, HOSTILE[case](source), END], target)
    assert describe(source) == before
    assert not list(target.parent.iterdir())


@pytest.mark.parametrize(
    "chunks",
    [[], [END], [entry("."), END], [READ_ONLY, END], [ROOT], [ROOT, END[:512]], [ROOT, END, b"x"]],
)
def test_a_stream_needs_its_root_and_its_end(chunks, target):
    with pytest.raises(Corrupt):
        unpack(chunks, target)
    assert not list(target.parent.iterdir())


def test_a_damaged_stream_is_corrupt_or_stays_inside(target):
    stream = ROOT + entry("é", data=b"data", mtime=1.5) + link("ü", "é") + END
    random = Random(0)
    for number in range(100):
        damaged = bytearray(stream)
        damaged[random.randrange(8) * 512 + random.randrange(32)] = random.randrange(256)
        out = target.with_name(str(number))
        try:
            unpack([bytes(damaged)], out)
        except Corrupt:
            assert not out.exists()
    assert all(path.name.isdigit() for path in target.parent.iterdir())


@pytest.mark.parametrize("error", [Corrupt("the last chunk is false"), KeyboardInterrupt()])
def test_nothing_appears_before_the_last_chunk_is_verified(target, error):
    def chunks():
        yield ROOT + READ_ONLY + END
        yield END
        assert not list(target.parent.iterdir())
        raise error

    with pytest.raises(type(error)) as caught:
        unpack(chunks(), target)
    assert caught.value is error
    assert not list(target.parent.iterdir())


def test_a_target_is_never_replaced(target):
    def chunks():
        yield ROOT + entry("a") + END
        target.mkdir()

    for stream in (chunks(), []):
        with pytest.raises(Invalid, match="already exists"):
            unpack(stream, target)
        assert list(target.parent.rglob("*")) == [target]


@pytest.mark.parametrize("call", ["write", "fsync", "rename"])
@pytest.mark.parametrize(("number", "error"), [(errno.ENOSPC, Unavailable), (errno.EIO, Invalid)])
def test_a_failing_disk_leaves_nothing(target, monkeypatch, call, number, error):
    with monkeypatch.context() as patch, pytest.raises(error, match=os.strerror(number)):
        patch.setattr(os, call, failing(number))
        unpack([ROOT, READ_ONLY, entry("a", data=b"data"), END], target)
    assert not list(target.parent.iterdir())


def test_everything_is_synced_before_it_appears(target, monkeypatch):
    synced = {}
    monkeypatch.setattr(
        os, "fsync", lambda fd: synced.update({os.fstat(fd).st_ino: target.exists()})
    )
    unpack([ROOT, READ_ONLY, END], target)
    inside = {path.stat().st_ino: False for path in [target, *target.rglob("*")]}
    assert synced == {**inside, target.parent.stat().st_ino: True}


def test_the_staging_path_is_told_before_it_exists_and_is_whole_before_it_appears(target):
    told = []

    def staging(path):
        assert not list(target.parent.iterdir())
        told.append(path)

    def before_publish():
        assert list(target.parent.iterdir()) == told
        assert sorted(path.name for path in told[0].rglob("*")) == ["file", "locked", "next"]
        raise Unavailable("not now")

    with pytest.raises(Unavailable, match="not now"):
        unpack([ROOT, READ_ONLY, END], target, staging=staging, before_publish=before_publish)
    assert not list(target.parent.iterdir())


def test_waiting_chunks_are_freed_as_the_folder_grows(source, target, monkeypatch):
    for name in range(32):
        (source / str(name)).write_bytes(bytes(1 << 19))
    spools, used, temporary = [], [], tempfile.TemporaryFile

    def spool(**options):
        spools.append(temporary(**options))
        return spools[-1]

    def measure(_):
        waiting = sum(os.fstat(each.fileno()).st_size for each in spools if not each.closed)
        used.append(waiting + sum(path.stat().st_size for path in target.parent.glob("*/*")))

    monkeypatch.setattr(tempfile, "TemporaryFile", spool)
    monkeypatch.setattr(os, "fsync", measure)
    unpack(pack(source), target)
    assert 16 << 20 <= max(used) < 21 << 20


def test_a_disk_without_modes_takes_a_folder(target, monkeypatch):
    monkeypatch.setattr(os, "fchmod", failing(errno.EPERM))
    unpack([ROOT, entry("a", data=b"data"), END], target)
    assert (target / "a").read_bytes() == b"data"
