"""`council pending`, `approve`, `attest` and `decline`."""

from typing import Annotated, Any

import typer

from governance.tools import options, seat
from governance.tools.options import KeyOption, NetworkOption, PassphraseFile
from governance.tools.seat import Seat, Waiting
from seedwire import durations
from seedwire.cli.output import Report, table
from seedwire.v1.wake_pb2 import VERDICT_APPROVE, VERDICT_ATTEST, VERDICT_DECLINE, Verdict

commands = typer.Typer()

Request = Annotated[
    str, typer.Argument(help="Its id, the start of its id, or its words in quotes.")
]


def _fields(member: Seat, waiting: Waiting) -> dict[str, Any]:
    now = member.clock.wall()
    fields = {
        "request": waiting.request.hex(),
        "words": waiting.words,
        "path": waiting.path,
        "shut": waiting.shut,
        "unlocks_at": durations.instant(now + waiting.lock_left_ms),
        "closes_at": durations.instant(now + waiting.window_left_ms),
        "approved_by": waiting.approved_by,
        "attested_by": waiting.attested_by,
        "declined_by": waiting.declined_by,
    }
    return fields | {"contact_note": waiting.contact_note} if member.is_ombud else fields


def _lines(member: Seat, waiting: Waiting) -> list[str]:
    lock = (
        f"ends in {durations.show(waiting.lock_left_ms)}" if waiting.lock_left_ms else "has ended"
    )
    rows = [
        ["request", f"{waiting.request.hex()[:12]}  {waiting.words}"],
        ["path", waiting.path],
        ["time-lock", f"{lock}; the request lapses in {durations.show(waiting.window_left_ms)}"],
        ["approved by", ", ".join(waiting.approved_by) or "no one yet"],
        ["attested by", ", ".join(waiting.attested_by) or "no one yet"],
    ]
    if waiting.declined_by:
        rows.append(["declined by", ", ".join(waiting.declined_by)])
    if member.is_ombud and not waiting.is_appointment:
        note = waiting.contact_note
        rows.append(["contact", "DOES NOT OPEN" if note is None else note or "(none was given)"])
    return [*table(rows), ""]


@commands.command()
def pending(
    ctx: typer.Context,
    network: NetworkOption,
    key: KeyOption,
    passphrase_file: PassphraseFile = None,
) -> Report:
    """List the wake requests that are open. No seed's id or label is shown."""
    member = options.open_seat(ctx, network, key, passphrase_file)
    requests = member.pending()
    return Report(
        {"requests": [_fields(member, each) for each in requests]},
        [line for each in requests for line in _lines(member, each)][:-1],
        "deepseed council approve REQUEST" if requests else "nothing waits for you",
    )


def _voting(name: str, verdict: Verdict, done: str, help: str) -> None:
    @commands.command(name, help=help)
    def vote(
        ctx: typer.Context,
        request: Request,
        network: NetworkOption,
        key: KeyOption,
        passphrase_file: PassphraseFile = None,
    ) -> Report:
        member = options.open_seat(ctx, network, key, passphrase_file)
        waiting = member.find(request)
        nodes = seat.cast(member.nodes, member.sign(waiting, verdict))
        fields = {"request": waiting.request.hex(), "words": waiting.words, "nodes": nodes}
        return Report(fields, f'{done} "{waiting.words}" on {len(nodes)} nodes')


_voting("approve", VERDICT_APPROVE, "approved", "Approve a wake request.")
_voting(
    "attest",
    VERDICT_ATTEST,
    "attested",
    "As an Ombud: attest that you reached the participant, and that they act freely.",
)
_voting(
    "decline",
    VERDICT_DECLINE,
    "declined",
    "Take back your votes on a request. An Ombud's decline also keeps it from opening.",
)
