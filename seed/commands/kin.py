"""`kin` and `dissociate`."""

from pathlib import Path
from typing import Annotated

import typer

from governance.commands import options
from governance.commands.options import PassphraseFile
from governance.members.kin import Delegate
from seed.commands import circles, shared
from seed.commands.circles import Key, Name, NewKey, PublicFiles, Threshold
from seed.commands.shared import Gap, PhraseFile
from seed.holders.search import GAP
from seedwire import durations
from seedwire.cli.output import Report
from seedwire.clock import SystemClock
from seedwire.v1.wake_pb2 import VERDICT_APPROVE, VERDICT_ATTEST, VERDICT_DECLINE, Verdict
from seedwire.words import as_words

kin = typer.Typer(help="People you trust, who can stand in for the council at a wake.")


@kin.command()
def keygen(
    key: NewKey,
    name: Name,
    regime: Annotated[str, typer.Option(help="The legal regime that you live under, such as eu.")],
    passphrase_file: PassphraseFile = None,
) -> Report:
    """As one of the kin: make your key."""
    return circles.make_key(key, name, regime, passphrase_file)


@kin.command()
def appoint(
    ctx: typer.Context,
    public_files: PublicFiles,
    threshold: Threshold,
    phrase_file: PhraseFile = None,
) -> Report:
    """As the participant: name your kin, in place of any earlier ones."""
    vault, phrase = shared.open_vault(ctx), shared.read_phrase(phrase_file)
    return circles.appointed_report(
        "kin", vault.appoint_kin(public_files, phrase, threshold=threshold)
    )


@kin.command()
def revoke(ctx: typer.Context, phrase_file: circles.PhraseForHosts = None) -> Report:
    """As the participant: end your kin's say over every seed, at once."""
    phrase = shared.read_phrase(phrase_file) if phrase_file else None
    return circles.outcomes_report("no kin for", shared.open_vault(ctx).revoke_kin(phrase))


def _acting(name: str, verdict: Verdict | None, help: str) -> None:
    @kin.command(name, help=f"As one of the kin: {help}")
    def act(
        ctx: typer.Context,
        request: Annotated[str, typer.Argument(help="The whole id that the participant sent you.")],
        network: Annotated[Path, typer.Option(help="The network file.")],
        key: Key,
        passphrase_file: PassphraseFile = None,
    ) -> Report:
        nodes = options.open_nodes(ctx, network)
        delegate = Delegate(options.unlock(key, passphrase_file), nodes, SystemClock())
        if verdict is not None:
            delegate.vote(request, verdict)
        status = delegate.look_up(request)
        words, shut = as_words(status.request), list(status.shut)
        unlocks_at = durations.instant(SystemClock().wall() + status.lock_left_ms)
        return Report(
            {
                "request": status.request.hex(),
                "words": words,
                "shut": shut,
                "unlocks_at": unlocks_at,
            },
            [words, f"unlocks at {unlocks_at}; shut: {', '.join(shut) or 'nothing'}"],
        )


_acting("show", None, "see a request's words and timers.")
_acting("approve", VERDICT_APPROVE, "approve a request.")
_acting(
    "attest", VERDICT_ATTEST, "attest that you reached the participant, and that they act freely."
)
_acting("decline", VERDICT_DECLINE, "take back your votes, and keep the request from opening.")


def dissociate(ctx: typer.Context, phrase_file: PhraseFile = None, gap: Gap = GAP) -> Report:
    """Drop every link to kin, heirs and other hosts. This home gets a new keyring."""
    outcomes = shared.open_vault(ctx).dissociate(shared.read_phrase(phrase_file), gap=gap)
    hint = "other hosts can still hold and revoke for one time-lock"
    return circles.outcomes_report("told", outcomes, hint)
