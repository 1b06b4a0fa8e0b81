"""Pauses, break-glass, moves, reports, reviews and withdrawals."""

from dataclasses import replace
from typing import Annotated, Any

import typer

from governance.commands import options
from governance.commands.council import foresight
from governance.commands.options import KeyOption, NetworkOption, PassphraseFile
from governance.members import motions as member_motions
from governance.members import outlook, wording
from governance.members.member import MemberSession
from governance.rules.council import motions, sentinel
from governance.rules.council.effects import State
from governance.rules.network import approvals
from seedwire import durations
from seedwire.cli.output import Report
from seedwire.errors import Invalid, Refused
from seedwire.v1 import council_pb2 as pb
from seedwire.v1.charter_pb2 import ROLE_CO, ROLE_SC
from seedwire.words import as_words

commands = typer.Typer()

Motion = Annotated[str, typer.Argument(help="Its id, the start of its id, or its words in quotes.")]
Reason = Annotated[
    str, typer.Option(help="Members and operators can read it: name no participant.")
]


def _move(member: MemberSession, reason: str, *, alone: bool = False, **business: Any) -> Report:
    body = pb.Motion(**business)
    if body.HasField("review") or body.HasField("withdrawal"):
        foresight.announce(outlook.if_carried(body, member_motions.read(member)))
    motion, nodes = member_motions.move(member, reason, **business)
    words = as_words(bytes.fromhex(motion))
    needed = None if alone else motions.needs(body)
    return Report(
        {"motion": motion, "words": words, "class": needed and needed.name, "nodes": nodes},
        [wording.asks(body), f"motion {motion[:12]}  {words}"],
        f"it takes {wording.needs(needed)}: deepseed council approve {motion[:12]}"
        if needed
        else "",
    )


def _one_of(typed: str, known: dict[str, Any], what: str) -> Any:
    name = typed.strip().lower().replace("stabilize", "stabilise")
    if name not in known:
        raise Invalid(f"{what} is one of {', '.join(known)}")
    return known[name]


@commands.command()
def pause(
    ctx: typer.Context,
    network: NetworkOption,
    key: KeyOption,
    reason: Reason = member_motions.NO_REASON,
    role: Annotated[str | None, typer.Option(help="co or sc, if you hold both.")] = None,
    passphrase_file: PassphraseFile = None,
) -> Report:
    """As CO or SC: stop every release and amendment, at once and for a day."""
    member = options.open_session(ctx, network, key, passphrase_file)
    chosen = ROLE_CO if member.is_ombud else ROLE_SC
    if role is not None:
        chosen = _one_of(role, approvals.ROLES, "a role")
    return _move(member, reason, pause=pb.Pause(role=chosen))


@commands.command("renew")
def renew_pause(
    ctx: typer.Context,
    pause: Motion,
    network: NetworkOption,
    key: KeyOption,
    reason: Reason,
    passphrase_file: PassphraseFile = None,
) -> Report:
    """Move that a pause lasts a day longer. It takes Class H."""
    member = options.open_session(ctx, network, key, passphrase_file)
    tabled = member_motions.find(member, pause)
    if tabled.kind != "pause":
        raise Invalid("only a pause can be renewed: see `deepseed council pending`")
    return _move(member, reason, pause_renewal=pb.PauseRenewal(pause=tabled.motion.digest))


@commands.command("break-glass")
def break_glass(
    ctx: typer.Context,
    action: Annotated[str, typer.Argument(help=", ".join(wording.MEASURES))],
    network: NetworkOption,
    key: KeyOption,
    emergency: Annotated[str, typer.Option(help=", ".join(wording.EMERGENCIES))],
    reason: Reason,
    node: Annotated[
        list[str] | None, typer.Option(help="To rotate (default: all) or to empty. Repeatable.")
    ] = None,
    ttl: Annotated[str | None, typer.Option(help="Default, and at most: break_glass_ttl.")] = None,
    passphrase_file: PassphraseFile = None,
) -> Report:
    """Move an emergency action. It takes Class H, and then two people who activate it."""
    capability = pb.BreakGlass(
        measure=_one_of(action, wording.MEASURES, "the action"),
        emergency=_one_of(emergency, wording.EMERGENCIES, "the emergency class"),
        nodes=[ascii(name)[1:-1] for name in node or ()],
    )
    member = options.open_session(ctx, network, key, passphrase_file)
    member.nodes.refresh()
    longest = member.nodes.network.parameters.break_glass_ttl_ms
    capability.ttl_ms = longest if ttl is None else durations.parse(ttl)
    return _move(member, reason, break_glass=capability)


@commands.command()
def activate(
    ctx: typer.Context,
    motion: Motion,
    network: NetworkOption,
    key: KeyOption,
    passphrase_file: PassphraseFile = None,
) -> Report:
    """Give one of the two activations that start an approved break-glass."""
    member = options.open_session(ctx, network, key, passphrase_file)
    tabled = member_motions.find(member, motion)
    if tabled.kind != "break_glass":
        raise Invalid("only a break-glass is activated: see `deepseed council pending`")
    nodes = member_motions.assent(member, tabled, pb.STANCE_ACTIVATE)
    keys = {a.member_key for a in tabled.assents if a.stance == pb.STANCE_ACTIVATE}
    started = len(keys | {member.key.signing.public}) > 1
    return Report(
        {"motion": tabled.id, "words": tabled.words, "started": started, "nodes": nodes},
        f"activated: {wording.asks(tabled.motion.body)}",
        f"afterwards, and within a day: deepseed council review {tabled.id[:12]}"
        if started
        else "it starts when a second member activates it",
    )


@commands.command()
def trace(
    ctx: typer.Context,
    network: NetworkOption,
    key: KeyOption,
    passphrase_file: PassphraseFile = None,
) -> Report:
    """Show every break-glass that was ever used: who signed it, and which nodes carried it out."""
    member = options.open_session(ctx, network, key, passphrase_file)
    idle = (State.OPEN, State.DEADLOCKED, State.ARMED)
    used = [
        m
        for m in member_motions.read(member).motions
        if m.kind == "break_glass" and m.state not in idle
    ]
    return Report(
        {"uses": [wording.fields(each, member.clock.wall()) for each in used]},
        [line for each in used for line in wording.lines(each)][:-1],
        "" if used else "break-glass has never been used",
    )


@commands.command()
def move(
    ctx: typer.Context,
    nodes: Annotated[list[str], typer.Argument(help="The nodes that shards must leave.")],
    network: NetworkOption,
    key: KeyOption,
    reason: Reason,
    passphrase_file: PassphraseFile = None,
) -> Report:
    """Move that shards leave some nodes. It takes Class M."""
    member = options.open_session(ctx, network, key, passphrase_file)
    member.nodes.refresh()
    return _move(member, reason, move=pb.Move(nodes=[ascii(name)[1:-1] for name in nodes]))


@commands.command()
def report(
    ctx: typer.Context,
    trigger: Annotated[str, typer.Argument(help="See `deepseed sentinel table`.")],
    network: NetworkOption,
    key: KeyOption,
    reason: Reason,
    passphrase_file: PassphraseFile = None,
) -> Report:
    """Tell the sentinel of something that you have seen. It acts at once."""
    concern = pb.Concern(trigger=sentinel.named(trigger.strip().lower().replace("-", "_")))
    return _move(options.open_session(ctx, network, key, passphrase_file), reason, concern=concern)


@commands.command()
def review(
    ctx: typer.Context,
    subject: Annotated[str, typer.Argument(help="A motion, or the trigger of an alarm.")],
    network: NetworkOption,
    key: KeyOption,
    findings: Annotated[str, typer.Option("--findings", "--reason", help="What you found.")],
    passphrase_file: PassphraseFile = None,
) -> Report:
    """Move to close a break-glass, a deadlocked or rival motion, or an alarm."""
    member = options.open_session(ctx, network, key, passphrase_file)
    return _move(member, findings, review=member_motions.review_of(member, subject))


@commands.command()
def withdraw(
    ctx: typer.Context,
    motion: Motion,
    network: NetworkOption,
    key: KeyOption,
    reason: Reason = member_motions.NO_REASON,
    passphrase_file: PassphraseFile = None,
) -> Report:
    """Withdraw your own motion, or lift your pause. Another member's motion takes Class H."""
    member = options.open_session(ctx, network, key, passphrase_file)
    tabled = member_motions.find(member, motion)
    withdrawal = pb.Withdrawal(motion=tabled.motion.digest)
    is_own = tabled.motion.signer == member.key.signing.public
    if not (is_own and tabled.kind == "pause"):
        return _move(member, reason, alone=is_own, withdrawal=withdrawal)
    if not outlook.can_lift(tabled):
        raise Refused(
            "the council has extended this pause, and you cannot lift the time that it added: "
            f"it ends in {durations.show(tabled.left_ms)}",
            ["motion"],
        )
    left = outlook.after_lifting(tabled, member_motions.read(member))
    report = _move(member, reason, alone=True, withdrawal=withdrawal)
    lifted = (
        f"lifted, but the network stays paused for {durations.show(left)}" if left else "lifted"
    )
    return replace(report, data=report.data | {"still_paused": left > 0}, text=lifted)
