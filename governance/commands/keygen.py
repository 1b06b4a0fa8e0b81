"""Making the key of one person: a council member, one of the kin, or an heir."""

from pathlib import Path

from google.protobuf.message import Message

from governance.members import wording
from governance.members.keys import MemberKey
from seedwire import documents, files
from seedwire.cli import prompts
from seedwire.cli.output import Report
from seedwire.errors import Invalid
from seedwire.v1.files_pb2 import MemberFile


def new_passphrase(passphrase_file: Path | None) -> str:
    passphrase = prompts.secret("passphrase", passphrase_file, "--passphrase-file")
    if passphrase_file is None and prompts.hidden("The same again: ") != passphrase:
        raise Invalid("the two passphrases differ: nothing was written")
    return passphrase


def save(
    made: MemberKey, public: Message, key: Path, passphrase_file: Path | None, send_to: str
) -> Report:
    """Write the key under a passphrase, and its public file beside it."""
    public_file = key.with_name(f"{key.stem}.public.json")
    files.check_free(key)
    files.check_free(public_file)
    documents.write(key, made.locked(new_passphrase(passphrase_file)))
    documents.write(public_file, public)
    lines = [f"wrote {key} and {public_file}"]
    if isinstance(public, MemberFile):
        lines.append(f"its words, which other members ask for: {wording.key_words(public.member)}")
    return Report(
        {"key_file": str(key), "public_file": str(public_file)},
        lines,
        f"send {public_file} to {send_to}, and back up {key}",
    )
