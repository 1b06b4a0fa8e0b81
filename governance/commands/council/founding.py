"""`council keygen` and `council found`."""

from pathlib import Path
from typing import Annotated

import typer

from governance.client import network_file
from governance.commands import keygen as keygen_commands
from governance.commands.options import NetworkOption, PassphraseFile
from governance.members import drafting, founding, programme_file, wording
from governance.members.keys import MemberKey
from governance.members.programme_file import ProgrammeOption
from governance.rules.network import approvals, parameters, weaknesses
from governance.rules.network.charter import Charter
from seedwire import documents, files
from seedwire.cli.output import Report, table
from seedwire.errors import Invalid
from seedwire.v1.charter_pb2 import Member, Role
from seedwire.v1.files_pb2 import MemberFile, NodeFile
from seedwire.words import as_words

commands = typer.Typer()

Roles = Annotated[list[str], typer.Option(help="cc, sc, pc or co. Repeat it for more than one.")]
Regimes = Annotated[
    list[str] | None,
    typer.Option("--regime", metavar="NAME=REGIME", help="Where a member lives. Repeatable."),
]


def roles_named(typed: list[str]) -> list[Role]:
    if not {each.lower() for each in typed} <= approvals.ROLES.keys():
        raise Invalid("a role is one of cc, sc, pc and co")
    return [approvals.ROLES[each.lower()] for each in typed]


def read_public(paths: list[Path]) -> tuple[list[Member], list[NodeFile]]:
    """The members and the nodes in public files. One from `prepare` has both."""
    entries = [documents.read_either(path, MemberFile, NodeFile) for path in paths]
    nodes = [each for each in entries if isinstance(each, NodeFile)]
    seated = [each for each in entries if isinstance(each, MemberFile | NodeFile)]
    return [each.member for each in seated if each not in nodes or each.HasField("member")], nodes


def roster(charter: Charter) -> list[list[str]]:
    """A row for each member."""
    return [
        [m.name, " ".join(map(approvals.role_name, m.roles)), m.regime, wording.key_words(m)]
        for m in charter.body.members
    ]


@commands.command()
def keygen(
    key: Annotated[Path, typer.Argument(help="The new key file. The public one goes beside it.")],
    name: Annotated[str, typer.Option(help="Your name in the charter.")],
    role: Roles,
    regime: Annotated[
        str, typer.Option(help="The legal regime under which you live, such as eu or br.")
    ] = "",
    passphrase_file: PassphraseFile = None,
) -> Report:
    """Make a member's key, protected by a passphrase."""
    made = MemberKey.generate(name.strip(), roles_named(role), regime.strip().casefold())
    public = MemberFile(member=made.member)
    return keygen_commands.save(made, public, key, passphrase_file, "whoever founds the network")


@commands.command()
def found(
    public_files: Annotated[
        list[Path], typer.Argument(help="The public file of every member and every node.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The new network file.")],
    name: Annotated[str, typer.Option(help="The network's name.")] = "Deep Seed",
    mode: Annotated[str, typer.Option(help="pragmatic or strict.")] = "pragmatic",
    threshold: Annotated[int, typer.Option(help="t: the shares that open a seed.")] = 3,
    holders: Annotated[int, typer.Option(help="n: the nodes that hold each seed.")] = 5,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="PARAMETER=VALUE", help="Repeatable.")
    ] = None,
    regimes: Regimes = None,
    collective: ProgrammeOption = None,
) -> Report:
    """Join the public files into a network's first charter."""
    files.check_free(output)
    members, nodes = read_public(public_files)
    drafting.state_regimes(members, regimes or ())
    document = founding.found(
        name,
        members,
        nodes,
        mode=mode,
        threshold=threshold,
        holders=holders,
        settings=settings or (),
        programme=programme_file.read(collective) if collective else None,
    )
    documents.write(output, document)
    network = network_file.unpack(document)
    survived, words = weaknesses.outages_survived(network.charter), as_words(network.id)
    cautions = founding.cautions(network.charter)
    return Report(
        {"network": document.id, "words": words, "path": str(output), "outages_survived": survived}
        | {"cautions": cautions},
        [
            f"founded {name}, {threshold}-of-{holders} on {len(network.cards)} nodes: {words}",
            f"a seed can still wake after any {survived} of its holders fail",
            *(f"caution: {each}" for each in cautions),
        ],
        f"send {output} to everyone. Each runs `deepseed join {output.name}`, or after `node init`, "
        f"`deepseed node run DIR --network {output.name}`",
    )


@commands.command()
def show(network: NetworkOption) -> Report:
    """Show the charter in a network file, so that everyone can check it before they use it."""
    view = network_file.announce(network_file.read(network))
    body = view.charter.body
    members = roster(view.charter)
    places = ("name", "operator", "jurisdiction", "regime")
    nodes = [
        {field: getattr(node, field) for field in places}
        | {"address": view.cards[node.name].address}
        for node in body.nodes
    ]
    values = {each.name: each.show(each.of(body.parameters)) for each in parameters.REGISTRY}
    return Report(
        {
            "network": view.id.hex(),
            "words": as_words(view.id),
            "name": body.name,
            "version": body.version,
            "sandbox": body.sandbox,
            "threshold": body.threshold,
            "holders": body.holders,
            "members": [
                {"name": name, "roles": roles.split(), "regime": regime}
                for name, roles, regime, _ in members
            ],
            "nodes": nodes,
            "parameters": values,
        },
        [
            f"{body.name}, version {body.version}, {body.threshold}-of-{body.holders}",
            as_words(view.id),
            "",
            *table(members),
            "",
            *table([list(node.values()) for node in nodes]),
            "",
            *table([list(pair) for pair in values.items()]),
            *(f"ALERT  {why}" for why in weaknesses.of(view.charter).values()),
        ],
    )
