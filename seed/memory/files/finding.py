"""Which files of a folder or an archive an import looks at."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

from seed.memory.files import archives
from seed.memory.files.inputs import Input, Skip, Unreadable
from seedwire.errors import Invalid

FOLDER_DEPTH = 16
ARCHIVE_DEPTH = 3
FILES = 100_000
UNKNOWN = "not in a format that is recognised"

_UPLOAD = "it came with an export, but is no conversation: if you wrote it, import it by its name"
_HIDDEN = re.compile(r"(?:^|/)(?:\.(?!\.?/)|__MACOSX/)")
_TOOL_OUTPUT = re.compile(r"(?:^|/)tool-(?:results|outputs)/")
_INSTALLED = re.compile(r"(?:^|/)(?:node_modules|site-packages|plugins/(?:cache|marketplaces))/")
_CONVERSATIONS = re.compile(r"conversations(?:-\d+)?\.json")
_ONLY_IN_EXPORTS = ("chat.html", "user.json", "users.json", "export_manifest.json")
_UPLOADED = re.compile(r"file[-_]\w|user-\w+/|[0-9a-f]{8}-[0-9a-f-]{27}/(?!.*\.jsonl$)")
_UPLOADED_TO_GEMINI = re.compile(r"-[0-9a-f]{16}(?:\.\w+)?$")
_GEMINI_ACTIVITY = re.compile(rb'"(?:header|products)"\s*:[\s\[]*"[^"]{0,80}(?:Gemini|Bard)')
_OFFICE = (".docx", ".xlsx", ".pptx", ".odt", ".ods", ".odp", ".pages", ".epub")  # each is a ZIP
_EXPORTS = (".json", ".jsonl", ".ndjson", ".af", ".zip")
_DOCUMENTS = (".md", ".markdown", ".txt", ".eo", ".ea")


def _file(path: Path, name: str) -> Input:
    status = path.stat()
    return Input(name, status.st_size, status.st_mtime, lambda: path.open("rb"))


def _walk(root: Path, skip: Skip) -> Iterator[Input]:
    folders, seen = [root], 0
    for folder in folders:
        try:
            if len(folder.parts) - len(root.parts) > FOLDER_DEPTH:
                raise OSError(0, f"over {FOLDER_DEPTH} folders deep")
            for path in sorted(folder.iterdir()):
                name, seen = path.relative_to(root).as_posix(), seen + 1
                if seen > FILES:
                    raise Invalid(f"{root} holds over {FILES:,} files: name a folder inside it")
                if path.name.startswith("."):
                    skip(name, "hidden")
                elif path.is_symlink() or not (path.is_dir() or path.is_file()):
                    skip(name, "a link or a special file, which is not followed")
                elif path.is_dir():
                    folders.append(path)
                else:
                    yield _file(path, name)
        except OSError as error:
            if folder == root:
                raise
            skip(folder.relative_to(root).as_posix(), f"a folder left unread: {error.strerror}")


def _is_gemini_activity(file: Input) -> bool:
    """Its name is in the language of the account, so only its content tells."""
    with suppress(Unreadable):  # whoever reads it says why
        if file.name.endswith(".json") and not _UPLOADED_TO_GEMINI.search(file.name):
            return bool(_GEMINI_ACTIVITY.search(file.head(4096)))
    return False


def _uploads(files: list[Input], *, archived: bool) -> Iterator[str]:
    """The files that were uploaded to a chat, which an export puts beside its conversations."""
    names = {file.name for file in files}
    exports = {
        folder: archived or any(str(folder / mark) in names for mark in _ONLY_IN_EXPORTS)
        for path in map(PurePosixPath, names)
        if _CONVERSATIONS.fullmatch(path.name)
        for folder in [path.parent]
    }
    activities = {file.name for file in files if _is_gemini_activity(file)}
    takeouts = {PurePosixPath(name).parent for name in activities}
    for name in names if exports or takeouts else ():
        path = PurePosixPath(name)
        is_marked = "Gemini" in path.parent.name or _UPLOADED_TO_GEMINI.search(name)
        if is_marked and path.parent in takeouts and name not in activities:
            yield name
        for folder in exports.keys() & path.parents:
            inside = str(path.relative_to(folder))
            wanted = _CONVERSATIONS.fullmatch(inside) or inside == "memories.json"
            if not wanted and (exports[folder] or _UPLOADED.match(inside)):
                yield name


def _as_document(name: str) -> str:
    """What to say of a word processor's file, or the like. Empty for any other."""
    kind = PurePosixPath(name).suffix.lower()
    advice = "save it as plain text, under a name that ends in .md, and import that"
    return f"it is a {kind} document: {advice}" if kind in _OFFICE else ""


def _own(files: list[Input], skip: Skip, *, archived: bool) -> Iterator[Input]:
    """Leave out what was uploaded to a chat, or written by a tool. It may be about anyone."""
    uploads = set(_uploads(files, archived=archived))
    for file in files:
        if _HIDDEN.search(file.name):
            skip(file.name, "hidden")
        elif file.name.count("/") > FOLDER_DEPTH:
            skip(file.name, f"over {FOLDER_DEPTH} folders deep")
        elif _TOOL_OUTPUT.search(file.name):
            skip(file.name, "the output of a tool")
        elif _INSTALLED.search(file.name):
            skip(file.name, "part of an installed program")
        elif file.name in uploads:
            skip(file.name, _UPLOAD)
        elif reason := _as_document(file.name):
            skip(file.name, reason)
        else:
            yield file


def _unpacked(
    file: Input, skip: Skip, stack: ExitStack, allowance: archives.Allowance, depth: int
) -> list[Input]:
    """At `depth` 0 the person named the archive. One that was only found may be an attachment,
    so its notes are not taken for theirs."""
    if depth >= ARCHIVE_DEPTH:
        raise Unreadable(f"it lies {ARCHIVE_DEPTH} archives deep: unpack the outer one")
    prefix, kinds = (f"{file.name}/", _EXPORTS) if depth else ("", _EXPORTS + _DOCUMENTS)
    members = archives.members(file, allowance, stack)
    found = []
    for member in _own(members, lambda name, why: skip(prefix + name, why), archived=True):
        member = replace(member, name=prefix + member.name)
        if not member.name.lower().endswith(kinds):
            skip(member.name, "no export, in an archive that was not named" if depth else UNKNOWN)
            continue
        allowance.unpack(member.size)
        if member.name.lower().endswith(".zip"):
            found += _found_archive(member, skip, stack, allowance, depth + 1)
        else:
            found.append(member)
    return found


def _found_archive(
    file: Input, skip: Skip, stack: ExitStack, allowance: archives.Allowance, depth: int
) -> list[Input]:
    try:
        return _unpacked(file, skip, stack, allowance, depth)
    except Unreadable as error:
        if depth > 1 and min(allowance.unpacked, allowance.index) < 0:
            raise  # the archive around it has spent the same allowance
        skip(file.name, str(error))
        return []


@contextmanager
def found(path: Path | Input, skip: Skip) -> Iterator[tuple[list[Input], bool]]:
    """What a path or an open file holds, and whether it is one plain file."""
    with ExitStack() as stack:
        files, alone = [], False
        try:
            if isinstance(path, Path) and path.is_dir():
                for file in _own(list(_walk(path, skip)), skip, archived=False):
                    if file.name.lower().endswith(".zip"):
                        allowance = archives.Allowance(file.size)
                        files += _found_archive(file, skip, stack, allowance, 1)
                    else:
                        files.append(file)
            elif isinstance(path, Path) and not path.is_file():
                # A pipe could keep the store locked for as long as its writer liked.
                raise Invalid(f"{path} is not a file or a folder. Check the path")
            else:
                file = _file(path, path.name) if isinstance(path, Path) else path
                if reason := _as_document(file.name):
                    raise Unreadable(reason)
                files, alone = [file], file.head(4) != b"PK\x03\x04"
                if not alone:
                    files = _unpacked(file, skip, stack, archives.Allowance(file.size), 0)
        except OSError as error:
            name = path if isinstance(path, Path) else path.name
            raise Invalid(f"cannot read {name}: {error.strerror}. Check the path") from None
        yield files, alone
