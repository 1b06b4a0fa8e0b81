"""Setting up a home: `init`, `keyring` and `network`."""

from pathlib import Path
from typing import Annotated

import typer

from seed.commands import circles, note_options, shared
from seed.commands.note_options import AskCodeWord, CodeWordFile
from seed.commands.shared import TETHER, Gap, PhraseFile
from seed.commands.vault import CommandVault
from seed.custody.enrol import read_network
from seed.holders.search import GAP
from seed.keys import recovery_card as cards
from seedwire import files
from seedwire.cli import prompts
from seedwire.cli.output import Report
from seedwire.errors import Invalid

keyring = typer.Typer(help="Hand a host its keyring, without the phrase.")


def init(
    ctx: typer.Context,
    network: Annotated[Path | None, typer.Option(help="The network file.")] = None,
    restore: Annotated[bool, typer.Option("--restore", help="Start again from a phrase.")] = False,
    card: Annotated[
        Path | None,
        typer.Option(help="Also write the recovery card here; with --restore, read it from here."),
    ] = None,
    phrase_file: PhraseFile = None,
    contact_note: Annotated[
        str, typer.Option(help="How an Ombud should reach you. Only Ombuds are shown it.")
    ] = "",
    no_contact_note: Annotated[
        bool, typer.Option("--no-contact-note", help="Enrol with no way for an Ombud to reach you.")
    ] = False,
    code_word: AskCodeWord = False,
    code_word_file: CodeWordFile = None,
    rest_on_spike: Annotated[
        bool | None,
        typer.Option(
            "--rest-on-spike/--no-rest",
            help="By default, memory that goes dark rests until you wake it, and a Harm Spike rests "
            "your other seeds. With --no-rest, they expire unless you renew them.",
            show_default=False,
        ),
    ] = None,
    tether: Annotated[bool | None, typer.Option(help=TETHER, show_default=False)] = None,
    gap: Gap = GAP,
) -> Report:
    """Enrol a participant, and print their recovery card."""
    if restore:
        if code_word or code_word_file or no_contact_note:
            raise Invalid("restore first, and then run `deepseed note change`")
        text = files.read_text(card, prompts.MAX_SECRET_FILE, "recovery card") if card else None
        on_card = cards.words(text) if text and phrase_file is None else ""
        vault = CommandVault.restore(
            ctx.obj.home,
            on_card or shared.read_phrase(phrase_file),
            network=network,
            recovery_card=text,
            contact_note=contact_note or None,
            rest_on_spike=rest_on_spike,
            gap=gap,
        )
        if _wants_tether(tether):
            vault.memory.configure(tether=True)
        count = shared.announced(ctx, vault).count_seeds()
        return Report({"restored": True, "found": count}, f"found {count} seeds", "deepseed list")
    if network is None or phrase_file is not None:
        raise Invalid("a new participant needs --network FILE. To use a phrase, pass --restore")
    if card:
        files.check_free(card)
        if card.resolve().is_relative_to(ctx.obj.home.resolve()):
            raise Invalid("the card must not lie in the home, which is what may be seized")
    if not (contact_note or no_contact_note or read_network(network)[0].charter.body.sandbox):
        contact_note, no_contact_note = note_options.ask_for_note()
    vault, phrase = CommandVault.create(
        ctx.obj.home,
        network=network,
        contact_note=contact_note,
        code_word=note_options.code_word(code_word, code_word_file),
        no_contact_note=no_contact_note,
        rest_on_spike=rest_on_spike is not False,
        tether=_wants_tether(tether),
    )
    printed = shared.announced(ctx, vault).recovery_card(phrase)
    hint = "print or copy this card, and keep it away from this machine. It is shown only once"
    if card:
        try:
            files.write(card, printed.encode())
        except OSError as error:  # the phrase must still reach its owner
            hint = f"{card} was not written ({error.strerror}): {hint}"
    return Report({"phrase": phrase, "card": printed}, printed.splitlines(), hint)


def _wants_tether(given: bool | None) -> bool:
    return prompts.agrees(f"{TETHER} Tether this home?") if given is None else given


@keyring.command()
def export(ctx: typer.Context, file: Path) -> Report:
    """Write the keyring for a host. With it a host can seal, list, hold and revoke, and open nothing."""
    shared.open_vault(ctx).export_keyring(file)
    return Report(
        {"path": str(file)}, f"wrote {file}", f"on the host: deepseed keyring attach {file}"
    )


@keyring.command()
def attach(
    ctx: typer.Context,
    file: Path,
    tether: Annotated[bool, typer.Option("--tether", help=TETHER)] = False,
) -> Report:
    """Set up this home from an exported keyring."""
    shared.announced(ctx, CommandVault.attach(ctx.obj.home, file, tether=tether))
    return Report({"attached": True}, f"attached {ctx.obj.home}", f"delete {file}")


@keyring.command()
def retire(
    ctx: typer.Context,
    heirs_card: Annotated[
        Path | None,
        typer.Option(help="Where to write your heirs' new card, if you have heirs."),
    ] = None,
    phrase_file: PhraseFile = None,
    gap: Gap = GAP,
) -> Report:
    """After a host is stolen: move to a new keyring. The old one has a say for one more time-lock."""
    if heirs_card:
        files.check_free(heirs_card)
    vault, phrase = shared.open_vault(ctx), shared.read_phrase(phrase_file)
    outcomes = vault.retire_keyring(phrase, heirs_card=heirs_card, gap=gap)
    hint = "export the keyring again, and attach it on every host that you still trust"
    card = heirs_card if heirs_card and heirs_card.exists() else None
    return Report(
        {
            "seeds": [shared.outcome_fields(outcome) for outcome in outcomes],
            "heirs_card": str(card) if card else None,
        },
        [shared.outcome_line("new guard for", outcome) for outcome in outcomes],
        f"{hint}; {circles.hand_over(card)}" if card else hint,
    )


@keyring.command()
def cancel_changes(ctx: typer.Context, phrase_file: PhraseFile = None) -> Report:
    """Drop a new contact note, kin or heirs for later seeds that still wait for the cooldown."""
    cancelled = shared.open_vault(ctx).cancel_changes(shared.read_phrase(phrase_file))
    return Report({"cancelled": cancelled}, "cancelled" if cancelled else "no change was waiting")


def network(ctx: typer.Context, file: Path) -> Report:
    """Take newer addresses, and the admission token, from a network file."""
    shared.open_vault(ctx).update_network(file)
    return Report({"updated": True}, "the network is up to date")
