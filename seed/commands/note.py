"""`note change`."""

from dataclasses import asdict
from typing import Annotated

import typer

from seed.commands import note_options, shared
from seed.commands.note_options import AskCodeWord, CodeWordFile
from seed.commands.shared import PhraseFile
from seedwire.cli.output import Report, table

note = typer.Typer(help="The contact note, by which an Ombud reaches you before a wake.")


@note.command()
def change(
    ctx: typer.Context,
    text: Annotated[str, typer.Argument(help="How an Ombud should reach you from now on.")],
    code_word: AskCodeWord = False,
    code_word_file: CodeWordFile = None,
    phrase_file: PhraseFile = None,
) -> Report:
    """Change the note. For a seed that is already sealed, the council must approve that."""
    vault, phrase = shared.open_vault(ctx), shared.read_phrase(phrase_file)
    word = note_options.code_word(code_word, code_word_file)
    made = vault.change_contact_note(text, phrase, code_word=word)
    lines = ["no seed is sealed yet, so the council has nothing to approve"]
    if made:
        lines = ["each of these seeds keeps its old note until the council approves:"]
        lines += table([[each.id[:12], each.request[:12], each.words] for each in made])
    return Report({"changes": [asdict(each) for each in made]}, lines)
