"""`wake`: request, open, and the steps that wake a seed onto a host without the phrase."""

import base64
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from seed.commands import shared
from seed.commands.shared import PhraseFile, SeedId
from seed.commands.vault import CommandVault
from seed.custody.request import invitation_words
from seedwire import documents, files
from seedwire.cli.output import Report, progress, say, table
from seedwire.errors import Invalid
from seedwire.limits import MAX_DOCUMENT
from seedwire.v1.files_pb2 import InvitationFile
from seedwire.words import typed_words

wake = typer.Typer(help="Bring a seed back.")

NewFile = Annotated[Path, typer.Option("--output", "-o", help="A new file.")]
TicketOption = Annotated[
    Path | None, typer.Option("--ticket", help="The participant's answer, in place of the phrase.")
]


def read_authority(
    vault: CommandVault, seed_id: str, phrase_file: Path | None, ticket: Path | None
) -> tuple[str | None, str | None]:
    """The phrase, or the text of a ticket. A host that has offered to receive the seed needs neither."""
    if ticket is None and phrase_file is None and vault.has_offered(seed_id):
        return None, None
    if ticket is None:
        return shared.read_phrase(phrase_file), None
    if phrase_file is not None:
        raise Invalid("pass either --phrase-file or --ticket")
    return None, files.read_text(ticket, MAX_DOCUMENT, "ticket")


@wake.command()
def request(
    ctx: typer.Context,
    seed_id: SeedId,
    kin: Annotated[
        bool, typer.Option("--kin", help="Let your kin stand in for the council.")
    ] = False,
    alone: Annotated[
        bool, typer.Option("--alone", help="Leave out the other seeds of your dormant memory.")
    ] = False,
    phrase_file: PhraseFile = None,
) -> Report:
    """Start the time-lock, and put the request before the council."""
    made = shared.open_vault(ctx).request_wake(
        seed_id, shared.read_phrase(phrase_file), kin=kin, alone=alone
    )
    fields = asdict(made)
    who = "send your kin the id below; they" if kin else "the council"
    say(f'{who} will see it as "{made.words}"; the time-lock ends at {made.unlocks_at}')
    if made.also:
        say("it covers these seeds too. If the council sees several requests, these are theirs:")
        for line in table([(seed[:12], words) for seed, words in made.also.items()]):
            say(line)
        seed_id = made.seed[:12]
    return Report({"request": fields.pop("id"), **fields}, made.id, f"deepseed status {seed_id}")


@wake.command("open")
def open_seed(
    ctx: typer.Context,
    seed_id: SeedId,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A new file or folder. Default: stdout.")
    ] = None,
    phrase_file: PhraseFile = None,
    ticket: TicketOption = None,
) -> Report:
    """Consent, and reconstitute the seed."""
    to_stdout = output is None or str(output) == "-"
    if output is not None and not to_stdout:
        files.check_free(output)
    elif sys.stdout.isatty() and not ctx.obj.json:
        raise Invalid("a seed is not written to a terminal: pass -o PATH, or use a pipe")
    vault = shared.open_vault(ctx)
    phrase, answer = read_authority(vault, seed_id, phrase_file, ticket)
    with progress() as bar:
        if output is not None and not to_stdout:
            woken = vault.wake(seed_id, phrase, into=output, ticket=answer, progress=bar)
            say(f"wrote {output}")
            return Report({"path": str(output), "faulty": woken.faulty})
        fields: dict[str, Any] = {}
        with vault.opening(seed_id, phrase, answer) as opened:
            if not ctx.obj.json:
                opened.pour(sys.stdout.buffer, bar)
            elif opened.size <= MAX_DOCUMENT:
                fields["base64"] = base64.b64encode(opened.read(bar)).decode()
            else:
                raise Invalid("the seed is too large to put in JSON: pass -o PATH")
    return Report({**fields, "faulty": sorted(opened.faulty)})


@wake.command()
def offer(ctx: typer.Context, seed_id: SeedId) -> Report:
    """On a host: offer to receive a seed. It prints eight words, for the participant."""
    made = shared.open_vault(ctx).offer_wake(seed_id)
    hint = "show these words to the participant, who gives them to `deepseed wake accept`"
    return Report(asdict(made), made.words, hint)


@wake.command()
def offers(ctx: typer.Context) -> Report:
    """On the participant's device: list the offers that wait for an answer."""
    found = shared.open_vault(ctx).offers()
    rows = [(each.id[:12], each.words, f"until {each.lapses_at}") for each in found]
    hint = "a thief of a keyring can make one too: accept only words that your service itself shows"
    return Report(
        {"offers": [asdict(each) for each in found]},
        table(rows) if found else "no offer waits",
        hint if found else "",
    )


@wake.command()
def accept(
    ctx: typer.Context,
    words: Annotated[list[str], typer.Argument(help="The eight words that the service shows.")],
    phrase_file: PhraseFile = None,
) -> Report:
    """On the participant's device: let the host that shows these words open the seed."""
    typed, vault = typed_words(" ".join(words)), shared.open_vault(ctx)
    for each in vault.offers():  # before the phrase is asked for, so that the person can stop
        if each.words == typed:
            say(f"this lets the host that shows these words read seed {each.id[:12]}")
    taken = vault.accept_offer(typed, shared.read_phrase(phrase_file))
    short = taken.id[:12]
    hint = f"on the host, soon: deepseed wake open {short}, or deepseed memory wake {short}"
    return Report(asdict(taken), f"accepted the offer for seed {short}", hint)


@wake.command()
def invite(ctx: typer.Context, seed_id: SeedId, output: NewFile) -> Report:
    """On a host: as `offer`, but in a file, which the participant answers with `wake consent`."""
    files.check_free(output)
    text = shared.open_vault(ctx).invite(seed_id)
    files.write(output, text.encode())
    words = invitation_words(documents.loads(text, InvitationFile, "the invitation"))
    hint = f"send {output} to the participant, and tell them these words by another way"
    return Report({"path": str(output), "words": words}, words, hint)


@wake.command()
def consent(
    ctx: typer.Context, invitation: Path, output: NewFile, phrase_file: PhraseFile = None
) -> Report:
    """On the participant's device: answer a host's invitation with a ticket."""
    files.check_free(output)
    vault, invited = shared.open_vault(ctx), documents.read(invitation, InvitationFile)
    words = invitation_words(invited)
    say(f'this lets the host that showed "{words}" read seed {invited.seed_id.hex()[:12]}')
    ticket = vault.consent(documents.dumps(invited), shared.read_phrase(phrase_file))
    files.write(output, ticket.encode())
    hint = f"on the host, soon: deepseed wake open {invited.seed_id.hex()[:12]} --ticket {output}"
    return Report({"path": str(output), "words": words}, f"wrote {output}", hint)
