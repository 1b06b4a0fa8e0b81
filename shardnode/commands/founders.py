"""`prepare` and `join`: for a person who both sits on the council and runs a node."""

import ipaddress
import re
import unicodedata
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from governance.client import network_file
from governance.commands import keygen
from governance.commands.council import founding
from governance.commands.options import PassphraseFile
from governance.commands.saved import save_defaults
from governance.members import wording
from governance.members.keys import MemberKey
from governance.rules.network.charter import Charter
from seedwire import documents, files
from seedwire.cli.output import Report, say, table
from seedwire.errors import Invalid
from seedwire.limits import MAX_NAME
from seedwire.v1.charter_pb2 import Card, Member, Node
from seedwire.v1.files_pb2 import MemberKeyFile, NetworkFile, NodeFile
from seedwire.words import as_words
from shardnode.commands import node as node_commands
from shardnode.process import config
from shardnode.storage.identity import FILE, Identity

_NODE, _KEY, _NETWORK = Path("data"), Path("me.key"), "network.json"
_EU = "at be bg cy cz de dk ee es fi fr gr hr hu ie it lt lu lv mt nl pl pt ro se si sk"
_OTHER_CODES = {"gb": "uk", "el": "gr"}  # or one country would count as two


def prepare(
    name: Annotated[str, typer.Option(help="Your name in the charter.")],
    role: founding.Roles,
    country: Annotated[str, typer.Option(help="Where you live, in two letters, such as de.")],
    address: Annotated[
        str, typer.Option(help="HOST:PORT of your node. It uses the next port up too.")
    ],
    node_country: Annotated[
        str | None, typer.Option(help="Where the node stands, if that is elsewhere.")
    ] = None,
    passphrase_file: PassphraseFile = None,
) -> Report:
    """Make your node and your member's key in this folder, and one file to send."""
    home, place = _country(country), _country(node_country or country)
    made = MemberKey.generate(name.strip(), founding.roles_named(role), _regime(home))
    entry = Node(
        name=_node_name(made.member, place),
        operator=made.member.name.casefold(),
        jurisdiction=place,
        regime=_regime(place),
    )
    identity = Identity.create(entry, address, node_commands.next_port(address))
    public = Path(f"{identity.name}.public.json")
    for path in (_NODE / FILE, _NODE / config.FILE, _KEY, public):
        if path.parent.exists():
            files.check_free(path)
    documents.write(_KEY, made.locked(keygen.new_passphrase(passphrase_file)))
    node_commands.publish(_NODE, identity)
    files.write(_NODE / config.FILE, _settings(identity.card).encode())
    both = NodeFile(node=identity.public.node, card=identity.public.card, member=made.member)
    documents.write(public, both)
    return Report(
        {"node": identity.name, "key_file": str(_KEY), "public_file": str(public)},
        [
            f"made your key {_KEY}, and the node {identity.name} in {_NODE}",
            f"your key's words, which other members ask for: {wording.key_words(made.member)}",
        ],
        f"send only {public} to the founder, and back up {_KEY} and {_NODE / FILE}",
    )


def join(
    ctx: typer.Context,
    network: Annotated[Path, typer.Argument(help="The network file that you were sent.")],
    run: Annotated[
        bool, typer.Option(help="--no-run is for a node that a service or another machine runs.")
    ] = True,
) -> Report:
    """Where you ran `prepare`: check that the charter lists you, and run your node."""
    if not (_KEY.is_file() and (_NODE / FILE).is_file()):
        raise Invalid("run this in the folder in which you ran `deepseed prepare`")
    document, kept = documents.read(network, NetworkFile), _NODE / _NETWORK
    view = network_file.announce(network_file.unpack(document))
    if kept.exists() and network_file.read(kept).id != view.id:
        raise Invalid(
            f"{kept} is another network's. If the node has never run, delete that file. "
            "Otherwise run `deepseed prepare` in a new folder"
        )
    entry = node_commands.identity_in(_NODE).document.node
    _check_listed(view.charter, documents.read(_KEY, MemberKeyFile).member, entry)
    documents.write(kept, document, replace=True)
    paths = {"network": str(network.resolve()), "key": str(_KEY.resolve())}
    save_defaults(ctx.obj.home, paths)
    words = as_words(view.id)
    lines = [
        *table(founding.roster(view.charter)),
        f"the charter lists you and your node. Compare its words with the others, by voice: {words}",
    ]
    if not run:
        report = {"network": view.id.hex(), "words": words, "name": entry.name}
        return Report(report, lines, f"deepseed node run {_NODE}")
    for line in lines:
        say(line)
    return node_commands.serve(_NODE, config.load(_NODE))


def _check_listed(charter: Charter, member: Member, node: Node) -> None:
    listed = charter.members.get(member.signing_key, Member())
    missing = {
        "your key": listed.box_key != member.box_key,
        "your node": charter.nodes.get(node.name) != node,
    }
    if lacking := [what for what, is_missing in missing.items() if is_missing]:
        raise Invalid(
            f"this charter does not list {' or '.join(lacking)}: send your public file again, "
            "and ask for a new network file"
        )


def _country(typed: str) -> str:
    code = typed.strip().lower()
    if not re.fullmatch("[a-z]{2}", code) or code == "eu":
        raise Invalid("give a country as its two letters, such as br, de or uk")
    return _OTHER_CODES.get(code, code)


def _regime(country: str) -> str:
    return "eu" if country in _EU.split() else country


def _node_name(member: Member, country: str) -> str:
    """A name is never bound twice, so a few digits of the key tell a person's nodes apart."""
    plain = unicodedata.normalize("NFKD", member.name.lower()).encode("ascii", "ignore").decode()
    start = "-".join(re.findall("[a-z0-9]+", plain))[: MAX_NAME - 5] or country
    return f"{start}-{member.signing_key[-2:].hex()}"


def _settings(card: Card) -> str:
    """Behind a router, the published address is none of this machine's, so it binds them all."""
    host, _, port = card.address.rpartition(":")
    lines, is_local = [f'network = "{_NETWORK}"'], host.lower() == "localhost"
    with suppress(ValueError):
        is_local = ipaddress.ip_address(host.strip("[]")).is_loopback
    if not is_local:
        every, own = ("[::]", "[::1]") if host.startswith("[") else ("0.0.0.0", "127.0.0.1")  # noqa: S104
        lines += [
            f'listen = "{every}:{port}"',
            f'peer_listen = "{every}:{int(port) + 1}"',
            f'reach = "{own}:{port}"',
        ]
    return "\n".join(lines) + "\n"
