"""`council token`: list, add, limit and revoke admission tokens. Each change is an amendment."""

import secrets
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from governance.client import network_file
from governance.commands import options
from governance.commands.council import amendments
from governance.commands.council.amendments import DryRun, Notice, Rationale
from governance.commands.options import KeyOption, NetworkOption, PassphraseFile
from governance.members import drafting
from governance.members.member import MemberSession
from governance.rules.network import admissions, charter
from seedwire import documents
from seedwire.cli.output import Report, say
from seedwire.crypto import signing
from seedwire.errors import Invalid, Refused
from seedwire.v1.charter_pb2 import Admission

commands = typer.Typer(help="The admission tokens, which let hosts store seeds.")

_MOST = 2**32 - 1
Name = Annotated[str, typer.Argument(help="The token's name, which is public.")]
_SEEDS = typer.Option(min=0, max=_MOST, help="The most seeds at each node. 0 is no limit.")
_MIB = typer.Option(min=0, max=_MOST, help="The most MiB at each node. 0 is no limit.")


@commands.callback()
def _pass_on_defaults(ctx: typer.Context) -> None:
    ctx.default_map = {ctx.invoked_subcommand or "": ctx.default_map}


@commands.command("list")
def list_tokens(ctx: typer.Context, network: NetworkOption) -> Report:
    """Show the tokens of the active charter, and their quotas."""
    nodes = options.open_nodes(ctx, network)
    if not nodes.refresh():
        say("no node answered: these are the tokens in the network file")
    tokens = admissions.listed(nodes.network.charter.body).values()
    return Report(
        {"tokens": [{"name": each.name, "seeds": each.seeds, "mib": each.mib} for each in tokens]},
        [f"{each.name}: {admissions.describe(each)}" for each in tokens],
    )


@commands.command()
def add(
    ctx: typer.Context,
    name: Name,
    network: NetworkOption,
    key: KeyOption,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The new network file, which holds the token.")
    ],
    seeds: Annotated[int, _SEEDS] = 10_000,
    mib: Annotated[int, _MIB] = 10_240,
    replaces: Annotated[
        str | None, typer.Option(metavar="NAME", help="Revoke this token in the same amendment.")
    ] = None,
    rationale: Rationale = "",
    notice: Notice = "",
    dry_run: DryRun = False,
    passphrase_file: PassphraseFile = None,
) -> Report:
    """Make a token, and propose to admit it."""
    charter.check_name(name, "token's name")
    member = amendments.current_session(ctx, network, key, passphrase_file)
    view, token = member.nodes.network, secrets.token_bytes(32)
    if name != replaces and name in admissions.listed(view.charter.body):
        raise Invalid(f"a token has that name: choose another, or pass --replaces {name}")
    entry = Admission(name=name, digest=signing.sha256(token), seeds=seeds, mib=mib)
    edits = drafting.Edits(set_tokens=[entry], revoke_tokens=[replaces] if replaces else [])
    if dry_run:
        return _propose(member, edits, rationale, notice, dry_run)
    # First, or the council could come to admit a token that no one has.
    documents.write(output, network_file.pack(view, token))
    try:
        report = _propose(member, edits, rationale, notice, dry_run)
    except (Invalid, Refused):
        output.unlink()
        raise
    then = f"once it is active, run `deepseed council refresh --network {output}`"
    return replace(report, hint=f"{report.hint}; {then} and give that file to the host")


@commands.command()
def limit(
    ctx: typer.Context,
    name: Name,
    network: NetworkOption,
    key: KeyOption,
    seeds: Annotated[int | None, _SEEDS] = None,
    mib: Annotated[int | None, _MIB] = None,
    rationale: Rationale = "",
    notice: Notice = "",
    dry_run: DryRun = False,
    passphrase_file: PassphraseFile = None,
) -> Report:
    """Propose another quota for a token. Seeds that are stored stay, even above it."""
    member = amendments.current_session(ctx, network, key, passphrase_file)
    listed = admissions.listed(member.nodes.network.charter.body)
    if name not in listed:
        raise Invalid(f"the charter has no such token. It lists {', '.join(listed)}")
    old = listed[name]
    entry = Admission(
        name=name,
        digest=old.digest,
        seeds=old.seeds if seeds is None else seeds,
        mib=old.mib if mib is None else mib,
    )
    if entry == old:
        raise Invalid("the token has that quota already: pass another --seeds or --mib")
    return _propose(member, drafting.Edits(set_tokens=[entry]), rationale, notice, dry_run)


@commands.command()
def revoke(
    ctx: typer.Context,
    name: Name,
    network: NetworkOption,
    key: KeyOption,
    rationale: Rationale = "",
    notice: Notice = "",
    dry_run: DryRun = False,
    passphrase_file: PassphraseFile = None,
) -> Report:
    """Propose that a token store no more seeds. Those that it has stored stay, and still wake."""
    member = amendments.current_session(ctx, network, key, passphrase_file)
    return _propose(member, drafting.Edits(revoke_tokens=[name]), rationale, notice, dry_run)


def _propose(
    member: MemberSession, edits: drafting.Edits, rationale: str, notice: str, dry_run: bool
) -> Report:
    plan = "Restore the earlier tokens with `deepseed council rollback`."
    draft = drafting.draft(member.nodes.network, edits, rollback_plan=plan, notice=notice)
    return amendments.table(member, draft, rationale, dry_run)
