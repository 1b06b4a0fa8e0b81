"""`cohort`, `contribute` and `withdraw`."""

import re
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from governance.commands import options
from governance.commands.options import PassphraseFile
from governance.rules.network import programme
from seed.collective.contributing import Value
from seed.commands import circles, shared
from seed.commands.circles import Key, NewKey
from seed.results import PrivacyBudget
from seedwire import documents, durations, files
from seedwire.cli import prompts
from seedwire.cli.output import Report, table
from seedwire.crypto import signing
from seedwire.errors import Invalid
from seedwire.v1.collective_pb2 import Pass, PassFile
from seedwire.v1.programme_pb2 import SHAPE_CATEGORY

cohort = typer.Typer(help="Cohorts, whose sponsors vouch for those who contribute to a topic.")

TopicName = Annotated[str, typer.Argument(metavar="TOPIC")]

_STATES = {
    "sent": "a relay holds it for a while",
    "received": "the collector has signed for it",
    "unconfirmed": "no receipt came, so it may or may not count",
    "withdrawing": "not withdrawn yet: the collector has yet to sign for it",
    "withdrawn": "the collector has signed for it",
    "not_withdrawn": "the epoch closed with no receipt, so it may count",
}


@cohort.command()
def keygen(
    key: NewKey,
    name: Annotated[str, typer.Option(help="The sponsoring organisation.")],
    passphrase_file: PassphraseFile = None,
) -> Report:
    """As a sponsor: make your key. Its public file goes to the council."""
    return circles.make_key(key, name, "", passphrase_file, send_to="the council")


@cohort.command()
def sponsor(
    ctx: typer.Context,
    member: Annotated[str, typer.Argument(help="What the participant's `cohort id` printed.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The new pass.")],
    network: Annotated[Path, typer.Option(help="The network file.")],
    key: Key,
    passphrase_file: PassphraseFile = None,
) -> Report:
    """As a sponsor: vouch for one real person, once."""
    files.check_free(output)
    member_key = bytes.fromhex(member) if re.fullmatch(r"\s*[0-9a-fA-F]{66}\s*", member) else b""
    if not signing.is_signing_key(member_key):
        raise Invalid("that is not a member's id: it is the 66 hex digits of `deepseed cohort id`")
    nodes, signer = options.open_nodes(ctx, network), options.unlock(key, passphrase_file).signing
    nodes.refresh()
    for each in nodes.network.charter.body.programme.cohorts:
        if each.sponsor_key == signer.public:
            signed = signer.sign(Pass(cohort=each.name, member_key=member_key), nodes.network.id)
            documents.write(output, PassFile(sponsorship=signed))
            hint = f"the participant runs: deepseed cohort join {output}"
            return Report({"path": str(output), "cohort": each.name}, f"wrote {output}", hint)
    raise Invalid("this key sponsors no cohort of the network: check --key and --network")


@cohort.command("id")
def member_id(ctx: typer.Context) -> Report:
    """Print the id for a sponsor to vouch for. It is not linked with any seed."""
    member = shared.open_vault(ctx).cohort_id()
    return Report({"member": member}, member, "send it to your cohort's sponsor")


@cohort.command()
def join(ctx: typer.Context, file: Annotated[Path, typer.Argument(help="The pass.")]) -> Report:
    """Take the pass that a sponsor made for you."""
    name = shared.open_vault(ctx).join_cohort(file)
    return Report({"cohort": name}, f"joined {name}", "deepseed cohort topics")


@cohort.command()
def topics(ctx: typer.Context) -> Report:
    """Show what the network gathers."""
    found = shared.open_vault(ctx).programme()
    listed = [
        {"name": t.name, "cells": list(t.cells), "norm": t.norm or None} for t in found.topics
    ]
    return Report({"topics": listed}, programme.describe(found) or "this network gathers nothing")


@cohort.command()
def anchors(ctx: typer.Context) -> Report:
    """Claim this epoch's anchors now, ahead of any contribution."""
    epoch = shared.open_vault(ctx).unlistening().fetch_anchors()
    return Report({"epoch": epoch}, f"this host has the anchors of epoch {epoch}")


@cohort.command()
def consents(ctx: typer.Context) -> Report:
    """Show the log of consents to contribute."""
    rows = [
        [token, topic, durations.instant(given), durations.instant(expires)]
        for token, topic, given, expires in shared.open_vault(ctx).consent_log()
    ]
    names = ["token", "topic", "given_at", "expires_at"]
    fields = [dict(zip(names, row, strict=True)) for row in rows]
    return Report({"consents": fields}, table([[name.upper() for name in names], *rows]))


def _spent(budget: PrivacyBudget) -> str:
    return f"ε {budget.spent:.3g} of your {budget.limit:g} for {budget.days} days is spent"


@cohort.command()
def budget(
    ctx: typer.Context,
    limit: Annotated[float | None, typer.Option(help="Set the most ε for 30 days.")] = None,
) -> Report:
    """Show your privacy budget, past which this host contributes nothing."""
    vault = shared.open_vault(ctx)
    shown = vault.privacy_budget() if limit is None else vault.set_privacy_budget(limit)
    frees = [f"some is free again at {shown.frees_at}"] if shown.frees_at else []
    return Report(asdict(shown), [_spent(shown), *frees])


@cohort.command()
def trails(ctx: typer.Context) -> Report:
    """Show whether the collector has your latest contributions and withdrawals."""
    found = shared.open_vault(ctx).unlistening().contributions()
    rows = [[each.topic, str(each.epoch), each.state, _STATES[each.state]] for each in found]
    text = table([["TOPIC", "EPOCH", "STATE", ""], *rows]) if rows else "nothing was contributed"
    return Report({"trails": [asdict(each) for each in found]}, text)


def _numbers(words: list[str]) -> Value:
    parts = [part.rpartition("=") for word in words for part in word.replace(",", " ").split()]
    try:
        numbers = [float(number) for _, _, number in parts]
    except ValueError:
        return ""  # refused, like any other text, with the list of the topic's cells
    names = [name for name, _, _ in parts]
    if any(names) and len(set(names) - {""}) < len(names):
        raise Invalid("give either plain numbers, or each cell once as NAME=NUMBER")
    return dict(zip(names, numbers, strict=True)) if any(names) else numbers


def contribute(
    ctx: typer.Context,
    topic: TopicName,
    value: Annotated[
        list[str], typer.Argument(help="A category, or numbers: 0.2 0.5, or supports=3 changes=1.")
    ],
    yes: Annotated[
        bool, typer.Option("--yes", help="The participant consents: do not ask.")
    ] = False,
) -> Report:
    """Contribute to a topic for this epoch, in place of any earlier contribution."""
    vault = shared.open_vault(ctx).unlistening()
    asked, cost = vault.open_topic(topic)
    given = " ".join(value) if asked.shape == SHAPE_CATEGORY else _numbers(value)
    if not yes:
        question = (
            f"The collector will see this answer to {asked.name}, without your name or address. "
            f"It costs ε {cost:.3g} in this epoch, and {_spent(vault.privacy_budget())}."
        )
        prompts.confirm(question, "yes", "--yes")
    made = vault.contribute(topic, given, consent=vault.consent_to_contribute(topic))
    hint = f"until the epoch closes: deepseed withdraw {made.topic}"
    sent = f"a relay has your answer to {made.topic} for epoch {made.epoch}, and passes it on later"
    return Report(asdict(made), [sent, _spent(made.budget)], hint)


def withdraw(
    ctx: typer.Context,
    topic: TopicName,
    wait: Annotated[
        str, typer.Option(help="How long to wait for the collector's receipt, such as 40m.")
    ] = "5s",
) -> Report:
    """Take back a contribution, before its epoch closes."""
    found = shared.open_vault(ctx).unlistening().withdraw_contribution(topic, wait=wait)
    if found.state == "withdrawn":
        return Report({"withdrawn": True, **asdict(found)}, f"withdrawn: {_STATES[found.state]}")
    hint = f"to wait for it: deepseed withdraw {found.topic} --wait 1h"
    return Report({"withdrawn": False, **asdict(found)}, _STATES[found.state], hint)
