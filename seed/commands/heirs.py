"""`heir` and `present`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from governance.client import network_file
from governance.commands import options
from governance.commands.options import PassphraseFile
from seed.circles.inherit import Heir
from seed.commands import circles, shared
from seed.commands.circles import Key, Name, NewKey, PublicFiles, Threshold
from seed.commands.shared import Gap, PhraseFile, SeedId
from seed.custody.request import invitation_words
from seed.holders.search import WIDE_GAP
from seedwire import documents, durations, files
from seedwire.cli.output import Report, progress, say, table
from seedwire.clock import SystemClock
from seedwire.net.channels import Channels
from seedwire.v1.heirs_pb2 import HeirCardFile, HeirInvitationFile, HeirTicketFile

heir = typer.Typer(help="People who can open your seeds once you have long given no sign of life.")

Card = Annotated[Path, typer.Option(help="The heirs' card.")]
Output = Annotated[Path, typer.Option("--output", "-o", help="A new path.")]


def _at_work(ctx: typer.Context, card: Path, key: Path, passphrase_file: Path | None) -> Heir:
    document, channels = documents.read(card, HeirCardFile), Channels()
    ctx.call_on_close(channels.close)
    network_file.announce(network_file.unpack(document.network))
    unlocked = options.unlock(key, passphrase_file)
    return ctx.with_resource(Heir.at_work(document, unlocked, SystemClock(), channels))


@heir.command()
def keygen(key: NewKey, name: Name, passphrase_file: PassphraseFile = None) -> Report:
    """As an heir: make your key."""
    return circles.make_key(key, name, "", passphrase_file)


@heir.command()
def appoint(
    ctx: typer.Context,
    public_files: PublicFiles,
    threshold: Threshold,
    inactivity: Annotated[str, typer.Option(help="How long you must be silent, such as 90d.")],
    card: Annotated[Path, typer.Option(help="Write the heirs' card here.")],
    phrase_file: PhraseFile = None,
) -> Report:
    """As the participant: name your heirs, in place of any earlier ones."""
    vault, phrase = shared.open_vault(ctx), shared.read_phrase(phrase_file)
    made = vault.appoint_heirs(
        public_files, phrase, threshold=threshold, inactivity=inactivity, card=card
    )
    return circles.appointed_report("heirs", made, circles.hand_over(card))


@heir.command()
def revoke(ctx: typer.Context, phrase_file: circles.PhraseForHosts = None) -> Report:
    """As the participant: end your heirs' claim to every seed, at once."""
    phrase = shared.read_phrase(phrase_file) if phrase_file else None
    return circles.outcomes_report("no heirs for", shared.open_vault(ctx).revoke_heirs(phrase))


@heir.command("card")
def write_card(ctx: typer.Context, file: Path, phrase_file: PhraseFile = None) -> Report:
    """As the participant: write the heirs' card again. They need that after `keyring retire`."""
    files.check_free(file)
    shared.open_vault(ctx).write_heirs_card(file, shared.read_phrase(phrase_file))
    return Report({"path": str(file)}, f"wrote {file}", circles.hand_over(file))


def present(ctx: typer.Context) -> Report:
    """Give a sign of life. It stops any succession, and restarts the heirs' wait."""
    hint = "this does not extend retention: `deepseed renew` does both"
    return circles.outcomes_report("present for", shared.open_vault(ctx).present(), hint)


@heir.command("list")
def list_bequests(
    ctx: typer.Context,
    card: Card,
    key: Key,
    passphrase_file: PassphraseFile = None,
    gap: Gap = WIDE_GAP,
) -> Report:
    """As an heir: find the seeds that are left to you."""
    now = SystemClock().wall()
    seeds = [
        {"id": each.survey.seed_id.hex(), "silent_enough_at": durations.instant(now + each.wait)}
        for each in _at_work(ctx, card, key, passphrase_file).bequests(gap)
    ]
    rows = [[each["id"][:12], each["silent_enough_at"]] for each in seeds]
    return Report({"seeds": seeds}, table([["ID", "THE TIME-LOCK CAN START"], *rows]))


@heir.command()
def request(
    ctx: typer.Context,
    seed_id: SeedId,
    card: Card,
    key: Key,
    passphrase_file: PassphraseFile = None,
    new: Annotated[bool, typer.Option("--new", help="Do not join one that is open.")] = False,
    join: Annotated[str | None, typer.Option(help="The id of the request to join.")] = None,
) -> Report:
    """As an heir: open the heirs' request for a seed, or join it."""
    me = _at_work(ctx, card, key, passphrase_file)
    bequest = me.find(seed_id)
    made = me.request(bequest, new=new, join=join)
    fields = asdict(made)
    hint = f'once {bequest.plan.threshold} heirs have done this, ask the council for "{made.words}"'
    return Report({"request": fields.pop("id"), **fields}, made.id, hint)


@heir.command()
def invite(
    ctx: typer.Context,
    seed_id: SeedId,
    output: Output,
    card: Card,
    key: Key,
    passphrase_file: PassphraseFile = None,
) -> Report:
    """As the heir who will open the seed: write the invitation that the others answer."""
    me = _at_work(ctx, card, key, passphrase_file)
    invitation = me.invite(me.find(seed_id))
    documents.write(output, invitation)
    hint = f"send {output} to the other heirs, and tell them these words by another way"
    words = invitation_words(invitation)
    return Report({"path": str(output), "words": words}, words, hint)


@heir.command()
def consent(
    ctx: typer.Context,
    invitation: Path,
    output: Output,
    card: Card,
    key: Key,
    passphrase_file: PassphraseFile = None,
) -> Report:
    """As an heir: answer an invitation with a ticket, which is good for a few minutes."""
    files.check_free(output)
    invited = documents.read(invitation, HeirInvitationFile)
    words = invitation_words(invited)
    say(f'this lets the heir who showed "{words}" read seed {invited.seed_id.hex()[:12]}')
    me = _at_work(ctx, card, key, passphrase_file)
    documents.write(output, me.consent(me.find(invited.seed_id.hex()), invited))
    return Report({"path": str(output), "words": words}, f"wrote {output}", "send it back")


@heir.command("open")
def open_bequest(
    ctx: typer.Context,
    seed_id: SeedId,
    output: Output,
    card: Card,
    key: Key,
    ticket: Annotated[
        list[Path] | None, typer.Option(help="Another heir's answer. Repeatable.")
    ] = None,
    passphrase_file: PassphraseFile = None,
) -> Report:
    """As the inviting heir: open the seed."""
    files.check_free(output)
    tickets = [documents.read(path, HeirTicketFile) for path in ticket or ()]
    me = _at_work(ctx, card, key, passphrase_file)
    with progress() as bar:
        woken = me.open(me.find(seed_id), tickets, output, bar)
    return Report({"path": str(output), "faulty": woken.faulty}, f"wrote {output}")
