"""`council propose`, `rollback` and `changelog`."""

from pathlib import Path
from typing import Annotated

import typer

from governance.commands import options
from governance.commands.council import foresight, founding
from governance.commands.options import KeyOption, NetworkOption, PassphraseFile
from governance.members import drafting, motions, outlook, programme_file, weighing, wording
from governance.members.member import MemberSession
from governance.members.programme_file import ProgrammeOption
from governance.rules.network import changes, charter, weaknesses
from governance.rules.network.approvals import Class
from seedwire import durations
from seedwire.cli.output import Report, say
from seedwire.errors import Invalid, Unavailable
from seedwire.v1.council_pb2 import Amendment, Motion
from seedwire.words import as_words

commands = typer.Typer()

Rationale = Annotated[
    str, typer.Option("--rationale", "--reason", help="Why. It is kept for good.")
]
Notice = Annotated[
    str, typer.Option(help="What participants are told, in plain words. Class H needs one.")
]
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Show the difference and its class, and propose nothing.")
]


def current_session(
    ctx: typer.Context, network: Path, key: Path, passphrase: Path | None
) -> MemberSession:
    member = options.open_session(ctx, network, key, passphrase)
    if not member.nodes.refresh():
        raise Unavailable("no node answered, so the active charter is not known. Try again")
    return member


def _check_given(amendment: Amendment, rationale: str, needed: Class) -> None:
    """Name every missing option at once, where the rules would name the first missing text."""
    texts = {"--rationale": rationale, "--rollback-plan": amendment.rollback_plan}
    if needed is Class.H:
        texts["--notice"] = amendment.notice
    if missing := [f"{option} TEXT" for option, text in texts.items() if not text.strip()]:
        raise Invalid(f"an amendment of Class {needed.name} also needs {' '.join(missing)}")


def table(member: MemberSession, amendment: Amendment, rationale: str, dry_run: bool) -> Report:
    network = member.nodes.network
    new = charter.check(amendment.charter)
    difference = changes.between(network.charter, new)
    if not difference:
        raise Invalid("the amendment changes nothing: pass --set, --add or another change")
    needed, texts = changes.needed(difference), [change.text for change in difference]
    effects = weighing.in_words(network.charter, new)
    if why := weaknesses.objection(network.charter, new):
        raise Invalid(why)
    agenda = motions.read(member)
    consequences = outlook.if_carried(Motion(amendment=amendment), agenda)
    if new.states_regimes and not network.charter.states_regimes:
        if behind := sorted(network.charter.nodes.keys() - agenda.upgraded):
            raise Unavailable(
                "0.1.0 cannot read a charter that states regimes, and these nodes run it or do not "
                f"answer: {', '.join(behind)}. Try again once they are upgraded and running"
            )
        consequences.append("Hosts that still run 0.1.0 stop following the charter.")
    data = {
        "version": new.body.version,
        "class": needed.name,
        "changes": texts,
        "effects": effects,
        "consequences": consequences,
    }
    delay = durations.show(network.parameters.change_delay_ms)
    lines = [*texts, *effects, f"It takes {wording.needs(needed)}, and then a delay of {delay}."]
    if dry_run:
        return Report(data, [*lines, *consequences])
    _check_given(amendment, rationale, needed)
    foresight.announce(consequences)
    motion, nodes = motions.move(member, rationale, amendment=amendment)
    words = as_words(bytes.fromhex(motion))
    return Report(
        {"motion": motion, "words": words, "nodes": nodes, **data},
        [*lines, f"motion {motion[:12]}  {words}"],
        f"other members now run: deepseed council approve {motion[:12]}",
    )


@commands.command()
def propose(
    ctx: typer.Context,
    network: NetworkOption,
    key: KeyOption,
    rationale: Rationale = "",
    rollback_plan: Annotated[str, typer.Option(help="How it is undone if it goes wrong.")] = "",
    notice: Notice = "",
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="PARAMETER=VALUE", help="Repeatable.")
    ] = None,
    add: Annotated[
        list[Path] | None, typer.Option(help="The public file of a member or a node. Repeatable.")
    ] = None,
    remove_member: Annotated[list[str] | None, typer.Option(metavar="NAME")] = None,
    remove_node: Annotated[list[str] | None, typer.Option(metavar="NAME")] = None,
    regimes: founding.Regimes = None,
    threshold: Annotated[int | None, typer.Option(help="t, for new seeds.")] = None,
    holders: Annotated[int | None, typer.Option(help="n, for new seeds.")] = None,
    collective: ProgrammeOption = None,
    dry_run: DryRun = False,
    passphrase_file: PassphraseFile = None,
) -> Report:
    """Propose an amendment to the charter, and approve it. Its class follows from what it changes."""
    members, nodes = founding.read_public(add or [])
    edits = drafting.Edits(
        settings=settings or (),
        add_members=members,
        regimes=regimes or (),
        remove_members=remove_member or (),
        add_nodes=nodes,
        remove_nodes=remove_node or (),
        threshold=threshold,
        holders=holders,
        programme=programme_file.read(collective) if collective else None,
    )
    member = current_session(ctx, network, key, passphrase_file)
    draft = drafting.draft(member.nodes.network, edits, rollback_plan=rollback_plan, notice=notice)
    return table(member, draft, rationale, dry_run)


@commands.command()
def rollback(
    ctx: typer.Context,
    network: NetworkOption,
    key: KeyOption,
    rationale: Rationale = "",
    notice: Notice = "",
    dry_run: DryRun = False,
    passphrase_file: PassphraseFile = None,
) -> Report:
    """Propose to undo the last amendment. That is an amendment too, with its class and its delay."""
    member = current_session(ctx, network, key, passphrase_file)
    return table(member, drafting.rollback(member.nodes.network, notice=notice), rationale, dry_run)


@commands.command()
def changelog(ctx: typer.Context, network: NetworkOption) -> Report:
    """Show every amendment that has taken effect, each verified from the first charter on."""
    nodes = options.open_nodes(ctx, network)
    if not nodes.refresh():
        say("no node answered: this is the changelog in the network file")
    enacted = nodes.network.amendments
    return Report(
        {"amendments": [wording.enacted_fields(each) for each in enacted]},
        [line for each in enacted for line in wording.enacted_lines(each)][:-1],
        "" if enacted else "the charter has never been amended",
    )
