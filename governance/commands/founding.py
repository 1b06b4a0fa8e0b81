"""`council keygen` and `council found`."""

from pathlib import Path
from typing import Annotated

import typer

from governance.client import network_file
from governance.commands import keygen as keygen_commands
from governance.commands.options import NetworkOption, PassphraseFile
from governance.members import founding, programme_file
from governance.members.keys import MemberKey
from governance.members.programme_file import ProgrammeOption
from governance.rules.network import approvals, parameters
from seedwire import documents, files
from seedwire.cli.output import Report, table
from seedwire.errors import Invalid
from seedwire.v1.files_pb2 import MemberFile, NodeFile
from seedwire.words import as_words

commands = typer.Typer()


@commands.command()
def keygen(
    key: Annotated[Path, typer.Argument(help="The new key file. The public one goes beside it.")],
    name: Annotated[str, typer.Option(help="Your name in the charter.")],
    role: Annotated[list[str], typer.Option(help="cc, sc, pc or co. Repeat it for more than one.")],
    passphrase_file: PassphraseFile = None,
) -> Report:
    """Make a member's key, protected by a passphrase."""
    if not {each.lower() for each in role} <= approvals.ROLES.keys():
        raise Invalid("a role is one of cc, sc, pc and co")
    made = MemberKey.generate(name.strip(), [approvals.ROLES[each.lower()] for each in role])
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
    collective: ProgrammeOption = None,
) -> Report:
    """Join the public files into a network's first charter."""
    files.check_free(output)
    entries = [documents.read_either(path, MemberFile, NodeFile) for path in public_files]
    document = founding.found(
        name,
        [each.member for each in entries if isinstance(each, MemberFile)],
        [each for each in entries if isinstance(each, NodeFile)],
        mode=mode,
        threshold=threshold,
        holders=holders,
        settings=settings or (),
        programme=programme_file.read(collective) if collective else None,
    )
    documents.write(output, document)
    network = network_file.unpack(document)
    survived, words = founding.outages_survived(network), as_words(network.id)
    return Report(
        {"network": document.id, "words": words, "path": str(output), "outages_survived": survived},
        [
            f"founded {name}, {threshold}-of-{holders} on {len(network.cards)} nodes: {words}",
            f"a seed can still wake after any {survived} of its holders fail",
        ],
        f"each operator now runs: deepseed node run DIR --network {output}",
    )


@commands.command()
def show(network: NetworkOption) -> Report:
    """Show the charter in a network file, so that everyone can check it before they use it."""
    view = network_file.announce(network_file.read(network))
    body = view.charter.body
    members = {m.name: [approvals.role_name(role) for role in m.roles] for m in body.members}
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
            "members": [{"name": name, "roles": roles} for name, roles in members.items()],
            "nodes": nodes,
            "parameters": values,
        },
        [
            f"{body.name}, version {body.version}, {body.threshold}-of-{body.holders}",
            as_words(view.id),
            "",
            *table([[name, " ".join(roles)] for name, roles in members.items()]),
            "",
            *table([list(node.values()) for node in nodes]),
            "",
            *table([list(pair) for pair in values.items()]),
        ],
    )
